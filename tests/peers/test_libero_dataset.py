"""LIBERO's own dataset class. docs/development.md says how to install it."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import manipgym
from manipgym.wrappers import RecordEpisodes
from support.families import assert_same, small_env, wander

PYTHON, LIFELONG = map(os.environ.get, ("MANIPGYM_TEST_LEROBOT", "MANIPGYM_TEST_LIFELONG"))
pytestmark = [pytest.mark.peers, pytest.mark.skipif(not LIFELONG, reason="MANIPGYM_TEST_LIFELONG")]


def test_it_loads_the_export(tmp_path):
    with RecordEpisodes(small_env("libero", image_orientation="raw"), tmp_path / "a") as env:
        played = [wander(env, 3, seed) for seed in (0, 1)]
    manipgym.replay(tmp_path / "a", tmp_path / "a.hdf5", format="libero")
    script = Path(__file__).with_name("read_with_libero.py")
    line = [Path(PYTHON).absolute(), script, "a.hdf5", "loaded.npz"]
    paths = os.environ | {"PYTHONPATH": str(Path(LIFELONG).absolute())}
    result = subprocess.run(line, cwd=tmp_path, env=paths, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    loaded = np.load(tmp_path / "loaded.npz")
    seen = [observation for observations, _ in played for observation in observations[:-1]]
    assert_same(loaded["actions"], np.vstack([actions for _, actions in played]))
    assert_same(loaded["gripper_states"], np.array([each["agent_pos"][6:] for each in seen]))
    for theirs, ours in (("agentview_rgb", "image_agentview"), ("eye_in_hand_rgb", "image_wrist")):
        frames = (255 * loaded[theirs]).round().transpose(0, 2, 3, 1)
        assert np.array_equal(frames, [each[ours] for each in seen])
