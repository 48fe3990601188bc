"""Wild actions give no NaN, and a state that MuJoCo finds unstable ends the episode."""

import numpy as np
import pytest

from support.envs import FAMILY_IDS, make


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo writes its warnings into the working folder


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
