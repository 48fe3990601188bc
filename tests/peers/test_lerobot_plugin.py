"""LeRobot's own commands train a small policy on our recording, and evaluate it on our envs."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import manipgym
from support.envs import make

LEROBOT = os.environ.get("MANIPGYM_TEST_LEROBOT")
pytestmark = [pytest.mark.peers, pytest.mark.skipif(not LEROBOT, reason="needs LeRobot's Python")]
ENV = {
    "discover_packages_path": "manipgym.integrations.lerobot",
    "type": "manipgym",
    "task": "libero_goal",
    "task_ids": "[700,1098]",
    "episode_length": 3,
    "observation_height": 64,
    "observation_width": 64,
    "renderer": "cpu",
}
POLICY = {"type": "act", "device": "cpu", "push_to_hub": "false", "dim_model": 32}
POLICY |= {"dim_feedforward": 32, "chunk_size": 2, "n_action_steps": 2}
POLICY |= {"pretrained_backbone_weights": "null"}


def lerobot(command, folder, *words):
    script = Path(__file__).with_name("eval_with_lerobot.py")
    words += (
        *(f"--env.{key}={value}" for key, value in ENV.items()),
        f"--output_dir={folder / command}",
    )
    words += ("--eval.n_episodes=2", "--eval.batch_size=2")
    result = subprocess.run(
        [LEROBOT, script, command, folder / f"{command}.npz", *words],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hub")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    return np.load(folder / f"{command}.npz")


def test_training_and_evaluation(tmp_path):
    manipgym.record("Libero-Goal-v0", tmp_path / "data", episodes=1, task_ids=7, image_size=64)
    words = [f"--policy.{key}={value}" for key, value in POLICY.items()]
    words += ["--dataset.repo_id=local/toy", f"--dataset.root={tmp_path / 'data'}"]
    words += ["--steps=2", "--eval_freq=2", "--batch_size=2", "--num_workers=0"]
    in_training = lerobot("train", tmp_path, *words)
    checkpoint = tmp_path / "train/checkpoints/last/pretrained_model"
    alone = lerobot("eval", tmp_path, f"--policy.path={checkpoint}")
    assert json.loads((tmp_path / "eval/eval_info.json").read_text())["overall"]["n_episodes"] == 2

    env = make("LiberoPlus-Goal-v0", image_size=64, instruction="upstream")
    for task_id in (700, 1098):
        expected, info = env.reset(seed=1000, options={"task_id": task_id, "init_state": 0})
        for seen in (in_training, alone):
            row = seen["policy_task"].tolist().index(info["instruction"])
            np.testing.assert_equal(seen["observation.state"][row], expected["agent_pos"])
            for theirs, ours in (("image", "agentview"), ("image2", "wrist")):
                image = seen[f"observation.images.{theirs}"][row].transpose(1, 2, 0)
                np.testing.assert_equal((255 * image).round(), expected[f"image_{ours}"])
