"""The dense reward follows the work, and changes nothing else."""

import numpy as np
import pytest

import manipgym
from support.envs import make
from support.families import assert_same, expert_steps, small_env

DENSE = {"obs_type": "state", "reward_type": "dense"}


@pytest.mark.parametrize(
    ("env_id", "task_id"),
    [
        *(("Libero-Goal-v0", task_id) for task_id in (0, 3, 7, 8)),
        ("Libero-Long-v0", 9),
        *(("EBench-Generalist-v0", task_id) for task_id in (6, 16, 23)),
    ],
)
def test_progress_climbs_along_an_expert_episode(env_id, task_id):
    env = make(env_id, task_ids=task_id, **DENSE)
    first = env.reset(seed=0)[1]["progress"]
    outcomes = [outcome for _, outcome in expert_steps(env)]
    progress = np.array([outcome[4]["progress"] for outcome in outcomes])
    assert progress.min() >= 0 and first < 0.5
    assert progress[:-1].max() < progress[-1] == 1
    quarters = [part.mean() for part in np.array_split(progress, 4)]
    assert quarters == sorted(quarters)
    assert sum(outcome[1] for outcome in outcomes) == pytest.approx(2 - first)


def test_a_grasp_is_rewarded(family):
    env = small_env(family, **DENSE, **({"task_ids": 8} if family == "libero" else {}))
    env.reset(seed=0)
    rewards = [outcome[1] for _, outcome in expert_steps(env)]
    assert max(rewards[: len(rewards) * 3 // 4]) > 0.15


def test_only_the_reward_differs_and_standing_still_earns_nothing(family):
    sparse, dense = small_env(family, obs_type="state"), small_env(family, **DENSE)
    sparse.reset(seed=0), dense.reset(seed=0)
    still = np.zeros(dense.action_space.shape)
    rewards = [(sparse.step(still)[1], dense.step(still)[1]) for _ in range(20)]
    assert np.abs(np.sum(rewards, axis=0)).tolist() == pytest.approx([0, 0], abs=0.01)
    assert_same(sparse.unwrapped.snapshot().arrays, dense.unwrapped.snapshot().arrays)


@pytest.mark.parametrize("env_id", ["EBench-Generalist-v0", "Libero-Long-v0", "LiberoPlus-90-v0"])
def test_every_kind_of_goal_starts_with_a_slope(env_id):
    env = make(env_id, **DENSE)
    for task in manipgym.tasks(env_id)[:: 4 if "90" in env_id else 1]:
        progress = env.reset(seed=0, options={"task_id": task.task_id})[1]["progress"]
        assert 0 < progress < 0.9
        assert 0 < abs(env.step(env.action_space.high / 2)[1]) < 0.1
