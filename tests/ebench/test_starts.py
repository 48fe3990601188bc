"""Episodes start soundly and give nothing away: a sample, and all under the `sweep` marker."""

import mujoco
import numpy as np
import pytest

from manipgym.envs.ebench.episode import EBenchEpisode
from manipgym.envs.ebench.predicates import Judge
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.registry.ebench.catalogue import task_named
from manipgym.registry.ebench.ids import EBENCH_TASK_NAMES
from manipgym.registry.ebench.splits import episode_count
from support.ebench import begin
from support.envs import random_actions

each_task = pytest.mark.parametrize("name", EBENCH_TASK_NAMES)
each_version = pytest.mark.parametrize("version", [0, 1])
VALIDATION = ("val_train", "val_unseen")


def numbered(name, splits):
    return [(split, n) for split in splits for n in range(episode_count(task_named(name), split))]


def corners(episode):
    episode.sim.observed_data.qpos = episode.sim.data.qpos
    episode.sim.update_observed()
    return np.vstack([shape.corners() for shape in episode.shapes.values()])


def check_start(name, split, number, version):
    unsettled = EBenchEpisode(
        task_named(name, version), split, number, Perturbations(), rebuild=False
    )
    unsettled.arrange()
    mujoco.mj_forward(unsettled.sim.model, unsettled.sim.data)
    assert unsettled.sim.data.contact.dist.min(initial=0) > -1e-5, (split, number)

    env = begin(name, split, number, version).unwrapped
    episode = env.episode
    settled = corners(episode)
    assert np.abs(settled - corners(unsettled)).max() < 3e-3, (split, number)
    judge = Judge(episode.shapes, env.model, episode.sim.observed_data)
    judge.note_start()
    for alternative in episode.task.stages[0]:
        assert not any(all(map(judge.holds, goal.conditions)) for goal in alternative), (
            split,
            number,
        )
    for _ in range(60):
        assert env.step(np.zeros(17))[4]["score"] == 0
    assert np.abs(corners(episode) - settled).max() < 5e-4, (split, number)


def check_no_success(name, split, number, *, randomly, steps=None):
    env = begin(name, split, number).unwrapped
    for action in randomly * random_actions(env, steps or env.episode.task.max_steps, number):
        observation, _, terminated, _, info = env.step(action)
        assert not info["is_success"], (split, number)
        assert randomly or info["score"] == 0
        assert np.isfinite(env.data.qpos).all()
        assert np.isfinite(observation).all()
        if terminated:
            break
    assert not any(warning.number for warning in env.data.warning)


@each_task
def test_a_few_starts(name):
    for split, number in (("val_train", 0), ("val_unseen", 1), ("test", 44)):
        check_start(name, split, number, 0)


@each_task
def test_random_actions_for_a_while(name):
    check_no_success(name, "val_unseen", 0, randomly=True, steps=400)


@pytest.mark.parametrize("mode", ["absolute", "joint"])
@pytest.mark.parametrize("scale", [1, 1e30])
def test_wild_targets_end_the_episode_without_nan(mode, scale):
    env = begin("fruit", control_mode=mode).unwrapped
    for action in scale * random_actions(env, 100, seed=0):
        observation, _, terminated, _, info = env.step(action)
        assert observation in env.observation_space
        assert np.isfinite(env.data.qpos).all()
    assert terminated
    assert info["end_reason"].endswith(("too_large", "out_of_range"))


@pytest.mark.sweep
@each_task
@each_version
def test_every_start(name, version):
    for split, number in numbered(name, (*VALIDATION, "test")):  # `test` holds `test_mini`
        check_start(name, split, number, version)


@pytest.mark.sweep
@each_task
@pytest.mark.parametrize("randomly", [False, True], ids=["still", "random"])
def test_whole_episodes_without_a_policy(name, randomly):
    for split, number in numbered(name, VALIDATION):
        check_no_success(name, split, number, randomly=randomly)
