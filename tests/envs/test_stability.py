"""Wild actions give no NaN, and a state that MuJoCo finds unstable ends the episode."""

import numpy as np
import pytest

from support.envs import FAMILY_IDS, make, python_process


def test_an_unstable_state_ends_the_episode_where_it_stood(family):
    env = make(FAMILY_IDS[family], obs_type="pixels_agent_pos", image_size=8).unwrapped
    env.reset(seed=0)
    sound, action = env.snapshot(), np.full(env.action_space.shape, 0.2)
    before, *_ = env.step(action)
    env.data.qfrc_applied[-1] = 1e30
    after, reward, terminated, _, info = env.step(action)
    assert (terminated, reward, info["is_success"], info["end_reason"]) == (
        True,
        0,
        False,
        "unstable",
    )
    np.testing.assert_allclose(after["agent_pos"], before["agent_pos"], atol=1e-3)
    ended = env.snapshot()
    env.restore(sound)
    assert not env.step(-action)[2]
    env.restore(ended)
    np.testing.assert_equal(env.step(action)[::2], (after, True, info))


@pytest.mark.parametrize("control_mode", ["relative", "absolute"])
def test_extreme_actions(family, control_mode):
    env, generator = (
        make(FAMILY_IDS[family], obs_type="state", control_mode=control_mode),
        np.random.default_rng(0),
    )
    for size in (1, 1e3, 1e300):
        env.reset(seed=0)
        for _ in range(30):
            observation, *_ = env.step(size * generator.choice([-1.0, 1.0], env.action_space.shape))
            assert np.isfinite(env.unwrapped.data.qpos).all()
            assert observation in env.observation_space


UPSETTING = """if True:
    import os, threading, warnings, gymnasium as gym, mujoco
    warnings.filterwarnings("ignore", "Scores under MuJoCo")
    def upset():
        env = gym.make("manipgym:Libero-Goal-v0", obs_type="state").unwrapped
        env.reset(seed=0)
        env.data.qfrc_applied[-1] = 1e30
        env.step([0] * 7)
"""


def outcome_of(code, folder, monkeypatch):
    monkeypatch.chdir(folder)
    with python_process(code) as process:
        output, complaints = process.communicate()
    assert not list(folder.iterdir())
    return process.returncode, output, complaints


def test_warnings_go_to_stderr_from_a_thread_a_fork_and_at_exit(tmp_path, monkeypatch):
    code = f"""{UPSETTING}
    import atexit; atexit.register(upset)
    thread = threading.Thread(target=upset); thread.start(); thread.join()
    if not os.fork():
        upset(); os._exit(0)
    os.wait()
    """
    status, output, complaints = outcome_of(code, tmp_path, monkeypatch)
    assert (status, output) == (0, "")
    assert complaints.count("MuJoCo warning: Nan, Inf or huge value in QACC") == 3


def test_the_users_own_handler_gets_the_warnings(tmp_path, monkeypatch):
    code = f"""{UPSETTING}
    mujoco.set_mju_user_warning(lambda text: print("before:", text[:3])); upset()
    mujoco.set_mju_user_warning(lambda text: print("after:", text[:3])); upset()
    """
    assert outcome_of(code, tmp_path, monkeypatch) == (0, "before: Nan\nafter: Nan\n", "")


def test_a_fatal_error_outside_python_ends_the_process_with_its_message(tmp_path, monkeypatch):
    code = """if True:
        import ctypes
        from manipgym.envs.sim.library import function_address
        wrapper = ctypes.CFUNCTYPE(None, ctypes.c_char_p)
        wrapper(function_address("mju_error"))(b"100%% of the memory is used")
    """
    message = "MuJoCo error: 100% of the memory is used\n"
    assert outcome_of(code, tmp_path, monkeypatch) == (1, "", message)
