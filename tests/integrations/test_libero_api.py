"""What scripts use of `libero` beyond the core: beside the original LIBERO, and on disk."""

import json
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from scipy import ndimage

import manipgym
from manipgym.integrations.libero import OffScreenRenderEnv, benchmark, get_libero_path, utils
from support.envs import DATA, only_on_3_3, psnr_db
from support.shared import CLASSIFICATION, needs_classification

STOVE = "libero_goal/turn_on_the_stove.bddl"


@only_on_3_3
def test_one_script_gives_what_it_gave_on_the_original(tmp_path, record_property):
    script = Path(__file__).parents[2] / "oracle/record_api.py"
    command = ["run", "--as", "libero", "--", sys.executable, script, tmp_path / "ours.npz"]
    subprocess.run([sys.executable, "-m", "manipgym", *command], check=True)
    ours, theirs = np.load(tmp_path / "ours.npz"), np.load(DATA / "original_api.npz")
    assert list(ours) == list(theirs)
    errors = []
    for key, expected in theirs.items():
        found = ours[key]
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype), key
        if key.endswith("/image"):
            assert psnr_db(found, expected) > 37, key
        elif key.endswith("/depth"):
            assert np.median(np.abs(found - expected)) < 1e-4, key
        elif key.endswith("/labels"):  # they differ at edges, and in gaps under a pixel wide
            edges = ndimage.morphological_gradient(expected, (3, 3, 1)).any(axis=-1)
            assert (found == expected)[~edges].mean() > 0.999, key
            assert (found == expected).mean() > 0.97, key
        elif expected.dtype.kind == "f":
            errors.append(np.abs(found - expected).max())
            assert errors[-1] < 1e-5, key
        else:
            assert found.tolist() == expected.tolist(), key
    record_property("largest_error", max(errors))


def test_each_camera_has_its_own_depth_flag():
    env = OffScreenRenderEnv(bddl_file_name=STOVE, camera_depths=[True, False])
    assert [key for key in env.reset() if "depth" in key] == ["agentview_depth"]


def test_an_edited_file_under_a_stock_name_is_what_runs(tmp_path):
    text = Path(get_libero_path("bddl_files"), STOVE).read_text()
    (path := tmp_path / STOVE).parent.mkdir()
    path.write_text(text.replace("Turnon", "Turnoff").replace("Turn on the", "Turn off the"))
    env = OffScreenRenderEnv(bddl_file_name=path, use_camera_obs=False)
    assert env.language_instruction == "turn off the stove"
    assert env.env.parsed_problem["goal_state"] == [["turnoff", "flat_stove_1"]]


def test_what_is_not_offered_is_named():
    env = OffScreenRenderEnv(bddl_file_name=STOVE, use_camera_obs=False)
    with pytest.raises(AttributeError, match=r"no env.render. Use env.sim.render"):
        env.render()
    with pytest.raises(AttributeError, match=r"no env.sim.add_render_context. Use one of .*data"):
        env.sim.add_render_context()
    with pytest.raises(AttributeError, match="kp"):
        env.robots[0].controller.kp = 300
    with pytest.raises(ValueError, match="no body 'teapot'"):
        env.sim.model.body_name2id("teapot")


def classification():
    root = Path(get_libero_path("benchmark_root"))
    return json.loads((root / "benchmark/task_classification.json").read_text())


def test_the_files_on_disk_are_the_suites():
    suite = benchmark.get_benchmark("libero_goal")()
    assert [row["name"] for row in classification()["libero_goal"]] == suite.get_task_names()
    (light,) = manipgym.tasks("LiberoPlus-Goal-v0", category="light")[:1]
    assert "(:goal" in Path(suite.get_task_bddl_file_path(light.task_id)).read_text()
    rows = Path(get_libero_path("init_states"), f"libero_goal/{light.base_name}.pruned_init.npy")
    np.testing.assert_equal(np.load(rows), suite.get_task_init_states(light.task_id))


@needs_classification
def test_the_classification_is_upstreams():
    ours, theirs = classification(), json.loads(CLASSIFICATION.read_text())
    assert ours.keys() == theirs.keys()
    for suite, rows in theirs.items():
        for found, expected in zip(ours[suite], rows, strict=True):
            # The mirror has no levels.
            assert found | {"difficulty_level": 0} == expected | {"difficulty_level": 0}
            assert found["difficulty_level"] in (None, expected["difficulty_level"])


def test_the_video_writer_turns_frames_upright_and_marks_the_end(tmp_path):
    raw = np.zeros((32, 32, 3), np.uint8)
    raw[:16] = 200
    with utils.VideoWriter(tmp_path / "videos", True) as writer:
        for done in (False, True):
            writer.append_vector_obs([{"agentview_image": raw}], [done])
    with av.open(tmp_path / "videos/video.mp4") as film:
        first, last = (frame.to_ndarray(format="rgb24") for frame in film.decode(video=0))
    assert psnr_db(first, raw[::-1]) > 30
    np.testing.assert_allclose(last[4, 4], (0, 90, 0), atol=6)
