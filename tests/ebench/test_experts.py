"""Every task can be solved. benchmarks/expert_success.py counts the whole validation splits."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

import manipgym
from manipgym.registry.ebench.ids import EBENCH_TASK_NAMES
from support.ebench import begin, play_expert
from support.envs import DATA, fingerprint
from support.sweeps import assert_nearly_always, every_third


@pytest.mark.parametrize(
    ("name", "version"),
    every_third(((name, 0) for name in EBENCH_TASK_NAMES), first=1)
    + [
        pytest.param(name, 1, marks=[] if name == "bowl_to_plate" else [pytest.mark.sweep])
        for name in EBENCH_TASK_NAMES
    ],
)
@pytest.mark.slow
def test_the_expert_succeeds(name, version):
    def succeeds(number):
        info = play_expert(begin(name, "val_unseen", number, version))
        return (info["score"], info["end_reason"]) == (1, "success")

    assert_nearly_always(succeeds, first=2, least=4, of=5)


@pytest.mark.parametrize("mode", ["relative", "absolute", "joint"])
def test_its_actions_alone_replay_the_success_in_each_mode(mode):
    env, actions = begin("perfume_to_cosmetics_rack", control_mode=mode), []
    scores = []
    info = play_expert(
        env, lambda action, info: (actions.append(action), scores.append(info["score"]))
    )
    assert sorted(set(scores)) == [0, 0.5, 1]
    replay = begin("perfume_to_cosmetics_rack", control_mode=mode)
    *_, reward, terminated, _, replayed = [replay.step(action) for action in actions][-1]
    assert (reward, terminated, replayed) == (1, True, info)
    np.testing.assert_array_equal(replay.unwrapped.data.qpos, env.unwrapped.data.qpos)


def test_snapshots_keep_the_progress_of_the_score():
    env, steps = begin("frame_against_pen_holder"), []
    assert play_expert(env, lambda action, _: steps.append((action, env.unwrapped.snapshot())))[
        "is_success"
    ]
    final = fingerprint(env, [env.unwrapped.observe(), env.unwrapped.snapshot().info])
    for first in (len(steps) // 2, len(steps) - 20):
        other = begin("pen")
        other.reset(options={"snapshot": steps[first][1]})
        for action, _ in steps[first + 1 :]:
            observation, *_, info = other.step(action)
        assert fingerprint(other, [observation, info]) == final


def test_an_invalid_state_takes_away_what_was_earned():
    env = begin("perfume_to_cosmetics_rack", control_mode="joint")
    expert = manipgym.expert(env)
    while env.step(action := expert())[4]["score"] == 0:
        pass
    action[5] += 4
    *_, info = [env.step(action) for _ in range(3)][-1]
    assert (info["score"], info["end_reason"]) == (0, "arm_state_jump_too_large")


def test_a_snapshot_of_format_1_opens():
    env = begin("pen")
    _, info = env.reset(
        options={"snapshot": pickle.loads((DATA / "snapshot_format_1_ebench.pickle").read_bytes())}
    )
    assert (info["task"], info["score"]) == ("soap_to_dish", 0)
    assert any(env.step(np.zeros(17))[4]["is_success"] for _ in range(30))


def test_an_expert_serves_one_episode():
    env = begin("pen")
    expert = manipgym.expert(env)
    env.reset()
    with pytest.raises(ValueError, match="new episode"):
        expert()
    with pytest.raises(ValueError, match="from a manipgym id"):
        manipgym.expert(gym.make("CartPole-v1"))
