"""worldproof itself: its evaluator on our export, its generator on our ids, and its models."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import manipgym
from support.families import TASKS
from support.world_models import InLatents

pytestmark = [
    pytest.mark.peers,
    pytest.mark.filterwarnings("ignore:.*(are few|cannot be simulated)"),
]
SMALL = {"rollouts": 4, "horizon": 5, "image_size": 32, "export_worldproof": True}


def worldproof(*arguments):
    line = [Path(sys.executable).with_name("worldproof"), *map(str, arguments)]
    result = subprocess.run(line, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def evaluated(folder):
    worldproof("evaluate", folder, "--json", folder.parent / "theirs.json")
    return {
        metric["name"]: metric
        for metric in json.loads((folder.parent / "theirs.json").read_text())["metrics"]
    }


def test_it_gives_our_whole_frame_figures_for_one_of_its_own_models(family, tmp_path):
    from worldproof import ActionBlindBaseline

    env_id, task_id = TASKS[family]
    report = manipgym.diagnose(
        env_id, ActionBlindBaseline(), tmp_path, task_ids=task_id, stride=2, **SMALL
    )
    theirs = evaluated(tmp_path / "worldproof")
    for name in ("psnr", "ssim"):
        # Its curve is a plain mean, so ours can be had from the rollouts' summaries.
        ours = np.mean([rollout["summary"][name] for rollout in report["rollouts"]])
        assert np.mean(theirs[name]["mean_curve"][1:]) == pytest.approx(ours, abs=1e-6)


def test_it_reads_our_latents(tmp_path):
    model = InLatents(manipgym.diagnostics.CopyLastFrame().predict)
    report = manipgym.diagnose("Libero-Goal-v0", model, tmp_path, task_ids=7, **SMALL)
    ours = np.mean([rollout["summary"]["latent_error"] for rollout in report["rollouts"]])
    theirs = evaluated(tmp_path / "worldproof")["latent_prediction_error"]
    assert np.mean(theirs["mean_curve"][1:]) == pytest.approx(ours, rel=1e-4)


def test_it_generates_from_our_ids(family, tmp_path):
    from worldproof import iter_rollouts

    simulator = f"gym:manipgym:{TASKS[family][0]}"
    worldproof(
        "generate",
        "--sim",
        simulator,
        "--model",
        "copy-last-frame",
        "--out",
        tmp_path,
        "--n",
        2,
        "--horizon",
        2,
    )
    first, _ = iter_rollouts(tmp_path)
    assert first.ground_truth.shape[1] == {"libero": 256, "ebench": 480}[family]
    assert not np.array_equal(first.ground_truth[-1], first.context[-1])
    report = manipgym.diagnose(tmp_path, "stored", tmp_path / "report")
    ours = np.mean([rollout["summary"]["psnr"] for rollout in report["rollouts"]])
    assert np.mean(evaluated(tmp_path)["psnr"]["mean_curve"][1:]) == pytest.approx(ours, abs=1e-6)
