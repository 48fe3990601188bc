"""A thread's own copy of MuJoCo's code behaves as the original does."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import mujoco
import numpy as np
import pytest

from manipgym.envs.sim import code_copies
from support.envs import FAMILY_IDS, make

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="copies are made on Linux only")


def state_after_steps(env, code, control=None):
    def run():
        code_copies.THIS_THREAD.code = code
        for action in np.random.default_rng(0).uniform(-1, 1, (3, *env.action_space.shape)):
            env.step(action)

    env.reset(seed=0)
    mujoco.set_mjcb_control(control)
    try:
        with ThreadPoolExecutor(1) as thread:
            thread.submit(run).result()
    finally:
        mujoco.set_mjcb_control(None)
    return env.unwrapped.snapshot().arrays["mujoco_state"].tobytes()


def test_a_copy_gives_the_same_bits_while_callbacks_come_and_go(family):
    def push(model, data):
        data.qfrc_applied[0] = 5

    env, copy, states = make(FAMILY_IDS[family], obs_type="state"), code_copies.new_copy(), []
    assert copy[0] != 0
    for control in (None, push, None):
        states.append(state_after_steps(env, copy, control))
        assert states[-1] == state_after_steps(env, code_copies.ORIGINAL, control)
    assert states[0] == states[2] != states[1]


def test_copies_are_distinct_and_leave_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert len({0, code_copies.new_copy()[0], code_copies.new_copy()[0]}) == 3
    assert not list(tmp_path.iterdir())


def test_without_a_temporary_folder_the_original_serves(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert code_copies.new_copy() is code_copies.ORIGINAL
