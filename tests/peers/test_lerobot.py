"""LeRobot's own loader, in the Python that MANIPGYM_TEST_LEROBOT names."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import manipgym
from manipgym.wrappers import RecordEpisodes
from support.envs import make, psnr_db, run_python
from support.families import assert_same, wander

PYTHON = os.environ.get("MANIPGYM_TEST_LEROBOT")
pytestmark = [pytest.mark.peers, pytest.mark.skipif(not PYTHON, reason="MANIPGYM_TEST_LEROBOT")]
FAMILIES = {
    "libero": ("Libero-Goal-v0", "agentview", "observation.images.image", "depth.image"),
    "ebench": ("EBench-MobileManip-v0", "top", "video.top_camera_view", "depth.top_camera_view"),
}


def loaded(roots, cache, backend="pyav"):
    line = [PYTHON, Path(__file__).with_name("read_with_lerobot.py"), backend, *roots]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(cache)}
    result = subprocess.run(line, capture_output=True, text=True, env=os.environ | offline)
    assert result.returncode == 0, result.stderr
    return [dict(np.load(root / "loaded.npz")) for root in roots]


@pytest.mark.parametrize("backend", ["pyav", "torchcodec"])
def test_frames_actions_and_instructions(family, backend, tmp_path):
    env_id, camera, video, depth = FAMILIES[family]
    roots, played = [tmp_path / "lossless", tmp_path / "lossy"], []
    for seed in range(3):  # each adds to the dataset
        env = make(env_id, image_size=(64, 96), depth=True, task_ids=7 + seed % 2)
        with RecordEpisodes(RecordEpisodes(env, roots[0], lossless=True), roots[1]) as env:
            observations, actions = wander(env, 7, seed)
            instruction = env.unwrapped.task_description
        played += [(*pair, instruction) for pair in zip(observations, actions, strict=False)]
    observations, actions, instructions = zip(*played, strict=True)
    frames = np.array([observation[f"image_{camera}"] for observation in observations])
    for items, least_db in zip(loaded(roots, tmp_path, backend), (140, 32), strict=True):
        assert psnr_db((255 * items[video]).round().transpose(0, 2, 3, 1), frames) > least_db
        assert_same(items["action"], np.array(actions))
        assert_same(items["observation.state"], np.array([o["agent_pos"] for o in observations]))
        assert_same(items[depth], np.array([o[f"depth_{camera}"] for o in observations]))
        assert items["task"].tolist() == list(instructions)
        assert len(set(instructions)) == 2
        assert items[f"stats/{video}/mean"].shape == (3, 1, 1)
        np.testing.assert_allclose(items["stats/action/mean"], np.mean(actions, axis=0), atol=1e-6)
        assert video in items["policy_features"]
        assert depth not in items["policy_features"]


def test_datasets_of_killed_writers_and_without_cameras(tmp_path):
    run_python(f"from support.crashes import *; killed_recordings({str(tmp_path / 'killed')!r})")
    roots = sorted((tmp_path / "killed").iterdir(), key=lambda root: int(root.name))
    manipgym.record("Libero-Goal-v0", tmp_path / "state", episodes=1, task_ids=7, obs_type="state")
    *killed, survivor, state = loaded([*roots, tmp_path / "state"], tmp_path)
    assert [len(items["action"]) for items in (*killed, survivor)] == [3] * len(killed) + [8]
    assert state["next.success"][-2:].tolist() == [False, True]
    assert state["observation.environment_state"].shape[1] == 505
