"""`manipgym diagnose`, from ids and from datasets."""

import gc
import json
import re
import shutil
import tracemalloc

import numpy as np
import pytest

import manipgym
from manipgym.commands import main
from manipgym.diagnostics import CopyLastFrame
from manipgym.diagnostics.rollouts import PHASES, Cut
from manipgym.diagnostics.sources import rollouts_of
from manipgym.wrappers import RecordEpisodes
from support.envs import DATA, run_python
from support.families import TASKS, assert_same, small_env, wander
from support.world_models import InLatents, rollouts

pytestmark = pytest.mark.filterwarnings("ignore:.*(are few|stand-ins|cannot be simulated)")
SMALL = {"rollouts": 4, "horizon": 4, "image_size": 32, "renderer": "cpu"}


def test_the_command_writes_both_reports(family, tmp_path, capsys):
    env_id, task_id = TASKS[family]
    options = (
        f"--task-ids {task_id} --rollouts 4 --horizon 4 --stride 3 --image-size 48 --workers 1"
    )
    assert (
        main(["diagnose", env_id, "--model", "Simulator", "--out", str(tmp_path), *options.split()])
        == 0
    )
    output, report = capsys.readouterr(), json.loads((tmp_path / "report.json").read_text())
    assert report["usable_window"]["verdict"] in output.out
    assert any("4 rollouts are few" in text for text in report["warnings"])
    ours, copying = (model["metrics"] for model in report["models"])
    assert ours["ssim"]["curve"]["value"] == [1] * 4 > copying["ssim"]["curve"]["value"]
    assert report["comparison"]["psnr"]["better"] == "Simulator"
    assert_same(
        report["usable_window"]["curve"]["rollouts"], copying["ssim_moving"]["curve"]["rollouts"]
    )
    page = (tmp_path / "report.html").read_text()
    assert set(re.findall(r'(?:src|href)="(\w+:\w+/\w+)', page)) == {
        "data:image/png",
        "data:image/webp",
    }
    earlier = json.loads((DATA / "diagnosis_format_1.json").read_text())
    assert set(earlier) <= set(report)
    assert set(earlier["rollouts"][0]) <= set(report["rollouts"][0])


def test_windows_come_from_all_through_the_episodes(family):
    assert {phase for rollout in rollouts(family) for phase in rollout.facts["phases"]} >= set(
        PHASES[:3]
    )
    assert len({rollout.facts["first_step"] for rollout in rollouts(family)}) == 8


@pytest.mark.slow
def test_dimensions_worst_cases_and_workers(tmp_path):
    settings = SMALL | {"rollouts": 7, "pack": "stand-in", "category": "camera,noise"}
    one, two = (
        manipgym.diagnose("LiberoPlus-Object-v0", "broken", tmp_path, workers=n, **settings)
        for n in (1, 2)
    )
    assert one == two
    assert sorted(one["by_dimension"]) == ["camera", "noise"]
    assert sum(part["rollouts"] for part in one["by_dimension"].values()) == 7
    scores = [rollout["summary"]["ssim_moving"] for rollout in one["rollouts"]]
    assert [scores[number] for number in one["worst_cases"]] == sorted(filter(None, scores))[:4]
    assert one["rollouts"][one["worst_cases"][0]]["breaks"]["robot"] == 1
    assert one["comparison"]["psnr"]["better"] == "copy-last-frame"


def test_names_stay_text_and_latents_are_compared_with_copying(tmp_path):
    model = InLatents()
    model.name = "<script>alert(1)</script>"
    report = manipgym.diagnose("Libero-Goal-v0", model, tmp_path, task_ids=7, **SMALL)
    assert report["comparison"]["latent_error"]["better"] == model.name
    assert "action_recoverability" in report["models"][0]["metrics"]
    assert "<script" not in (tmp_path / "report.html").read_text()


@pytest.fixture
def recording(family, tmp_path):
    with RecordEpisodes(small_env(family), tmp_path / "data", lossless=True) as env:
        return tmp_path / "data", wander(env, 14)


@pytest.mark.parametrize("is_ours", [True, False])
def test_windows_from_a_dataset_line_up(recording, family, is_ours, tmp_path):
    root, (observations, actions) = recording
    if not is_ours:
        shutil.rmtree(root / "manipgym")
    key = {"libero": "image_agentview", "ebench": "image_overlook"}[family]
    frames = np.array([observation[key] for observation in observations])
    camera = "overlook_camera_view" if (family, is_ours) == ("ebench", False) else None
    source = rollouts_of(root, Cut(3, 2, 2, camera, seed=0), {})
    for rollout in map(source, range(3)):
        first, window = rollout.facts["first_step"], rollout.window
        assert_same(
            [window.context.frames[-1], window.frames], [frames[first], frames[first + 2 :: 2][:3]]
        )
        assert_same(window.actions, actions[first : first + 6].reshape(3, 2, -1))
    report = manipgym.diagnose(root, "copy-last-frame", tmp_path, rollouts=2, horizon=3)
    assert ("ssim_robot" in report["models"][0]["metrics"]) == is_ours
    with pytest.raises(ValueError, match="shorter horizon"):
        manipgym.diagnose(root, "copy-last-frame", tmp_path)


@pytest.mark.slow
def test_no_frames_pile_up(tmp_path):
    with RecordEpisodes(small_env("libero", image_size=96), tmp_path / "data") as env:
        wander(env, 20)
    shutil.rmtree(tmp_path / "data/manipgym")
    held = []

    def model(context, actions):
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
        return CopyLastFrame().predict(context, actions)

    tracemalloc.start()
    manipgym.diagnose(tmp_path / "data", model, tmp_path, rollouts=24, horizon=12, against=None)
    tracemalloc.stop()
    assert held[-1] - held[7] < 12 * 96 * 96 * 3  # less than one rollout's frames


def test_the_core_needs_no_torch(tmp_path):
    code = f"""if True:
        import sys
        sys.modules["torch"] = sys.modules["lpips"] = None
        import manipgym
        arguments = "Libero-Goal-v0", "broken", {str(tmp_path)!r}
        manipgym.diagnose(*arguments, task_ids=7, rollouts=1, horizon=2)
        try:
            manipgym.diagnose(*arguments, extras="LPIPS")
        except ValueError as error:
            print(error)
    """
    assert "extra `perceptual`" in run_python(code)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Libero-Goal-v0 --model nowhere:m", "Cannot load the model"),
        ("Libero-Goal-v0 --model broken --horizon 1", "horizon must be 2 or more"),
        ("Libero-Goal-v0 --model broken --camera top", "Unknown camera"),
        ("Libero-Goal-v0 --model broken --image-size 8", "16 or more"),
        ("Libero-Goal-v0 --model broken --extras fid", "Unknown extra"),
        ("no/such --model broken", "no LeRobot dataset"),
        ("Libero-Gaol --model broken", "Unknown id"),
    ],
)
def test_errors(line, message, tmp_path, capsys):
    assert main(["diagnose", *line.split(), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
