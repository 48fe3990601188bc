"""Bad input names the valid choices and costs nothing."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest

from support.envs import fingerprint, make

SPATIAL = "LiberoPlus-Spatial-v0"


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"task_ids": [3, 2402]}, "no task_id 2402. Choose from 0-2401"),
        ({"task_ids": []}, "empty. Choose from 0-2401"),
        ({"task_ids": "1..5"}, "Write numbers like 0,1,2 or 0-99"),
        ({"task_ids": range(10**12)}, "at most 1,000,000"),
        ({"category": "weather"}, "'camera', 'robot', 'language', 'light'"),
        ({"category": "light", "task_ids": "0-9"}, r"categories are \['background'\]"),
        ({"difficulty": 6}, "Choose from 1-5"),
        ({"cameras": ["overlook"]}, "'agentview', 'wrist'"),
        ({"cameras": []}, "'agentview', 'wrist'"),
        ({"image_size": {"front": 64}}, "'agentview', 'wrist'"),
        ({"image_size": 0}, "from 1 to 4096"),
        ({"image_size": (64, 64, 3)}, r"\(height, width\)"),
        ({"obs_type": "rgb"}, "'pixels_agent_pos', 'pixels', 'state'"),
        ({"obs_type": "state", "depth": True}, "need obs_type 'pixels'"),
        ({"renderer": "vulkan"}, "'auto', 'cpu', 'gl'"),
        ({"control_mode": "torque"}, "'relative', 'absolute', 'joint'"),
        ({"pack": "yes"}, "'auto', 'official', 'stand-in'"),
        ({"init_states": [50]}, "Choose from 0-49"),
        ({"hard_reset": "false"}, "True or False"),
    ],
    ids=str,
)
def test_bad_keywords(keywords, message):
    with pytest.raises(ValueError, match=message):
        make(SPATIAL, **keywords)


def test_keywords_as_people_type_them():
    typed = {"category": " Camera Viewpoints; NOISE,", "cameras": "Wrist", "obs_type": "PIXELS"}
    env = make(SPATIAL, pack="Stand In", task_ids="[600 - 700, 1400]", **typed)
    clean = make(SPATIAL, category=["camera", "noise"], task_ids=[*range(600, 701), 1400])
    assert env.unwrapped.tasks == clean.unwrapped.tasks
    assert list(env.observation_space) == ["image_wrist"]


def foreign_snapshot():
    env = make("Libero-Goal-v0", obs_type="state")
    env.reset(seed=0)
    return env.unwrapped.snapshot()


def future_snapshot(env):
    return dataclasses.replace(env.unwrapped.snapshot(), format_version=99)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda env: env.step(np.zeros(6)), r"shape \(7,\): position \(3\), axis_angle"),
        (lambda env: env.step(np.zeros((1, 7))), r"shape \(7,\).*Got shape \(1, 7\)"),
        (lambda env: env.step([0, 0, np.nan, 0, 0, 0, 1]), "finite numbers.*NaN"),
        (lambda env: env.step(np.full(7, np.inf)), "finite numbers"),
        (lambda env: env.step("forward"), r"shape \(7,\)"),
        (lambda env: env.reset(options={"task_id": 2402}), "Choose from 0-2401"),
        (lambda env: env.reset(options={"task_id": -1}), "Choose from 0-2401"),
        (lambda env: env.reset(options={"task_id": 1.5}), "whole number"),
        (lambda env: env.reset(options={"task_id": 0, "init_state": 50}), "Choose from 0-49"),
        (lambda env: env.reset(seed=9, options={"episode_seed": -1}), "0 or more"),
        (lambda env: env.reset(options={"snapshot": {}}), r"snapshot\(\) returns"),
        (lambda env: env.unwrapped.restore(foreign_snapshot()), "not among this env's tasks"),
        (lambda env: env.unwrapped.restore(future_snapshot(env)), "Upgrade manipgym"),
    ],
)
def test_misuse_leaves_the_env_as_it_was(misuse, message):
    env, untouched = (make(SPATIAL, image_size=16) for _ in range(2))
    for each in (env, untouched):
        each.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        misuse(env)
    for use in (lambda e: e.step(np.ones(7, np.float32)), lambda e: e.reset()):
        assert fingerprint(env, use(env)) == fingerprint(untouched, use(untouched))


def test_a_first_reset_that_fails_leaves_the_env_usable():
    env = make(SPATIAL, obs_type="state")
    with pytest.raises(ValueError, match="Choose from"):
        env.reset(options={"task_id": 9999})
    with pytest.raises(gym.error.ResetNeeded):
        env.step(np.zeros(7))
    env.reset(seed=0)
    assert env.step(np.zeros(7, np.float32))[0] in env.observation_space
