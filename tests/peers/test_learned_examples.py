"""The examples' stored weights, and their training scripts."""

import subprocess
import sys
from pathlib import Path

import pytest

import manipgym
from support.policies import records_in

pytestmark = [pytest.mark.peers, pytest.mark.filterwarnings("ignore:.*are few")]
ROOT = Path(__file__).parents[2]
POLICY = {"policy": "examples.pixel_policy:Policy", "image_size": 64, "videos": 0}


@pytest.fixture(autouse=True)
def in_the_repository(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_the_pixel_policy_succeeds_on_true_frames_and_fails_on_frozen_ones(tmp_path):
    options = POLICY | {"task_ids": "1,2,8", "max_steps": 110, "world_model": "copy-last-frame"}
    manipgym.evaluate("Libero-Goal-v0", out=tmp_path, **options)
    records = records_in(tmp_path)
    assert sum(record["true_is_success"] for record in records) >= 2
    assert not any(record["is_success"] for record in records)


def test_the_video_model_beats_copying_and_its_twin(tmp_path):
    models = "examples.video_model:Model, examples.video_model:WithoutActions"
    options = {
        "rollouts": 6,
        "horizon": 6,
        "image_size": 64,
        "task_ids": "1,7",
        "init_states": "0-19",
    }
    report = manipgym.diagnose("Libero-Goal-v0", models, tmp_path, **options)
    learned, copying, twin = (
        {name: metric["summary"]["value"] for name, metric in model["metrics"].items()}
        for model in report["models"]
    )
    assert learned["ssim_moving"] > copying["ssim_moving"]
    assert learned["counterfactual_divergence"] < twin["counterfactual_divergence"]


def test_each_script_trains(tmp_path):
    for line, weights in (
        (
            f"train_pixel_policy.py --episodes 2 --redrawn --workers 1 --out {tmp_path}",
            "redrawn.npz",
        ),
        (f"train_video_model.py {tmp_path}/moves {tmp_path}/video.npz --episodes 2", "video.npz"),
    ):
        subprocess.run([sys.executable, *f"examples/{line} --updates 60".split()], check=True)
        assert (tmp_path / weights).stat().st_size < 1_500_000
