"""Every task resets and steps: a sample here, and all of them under the `sweep` marker."""

import numpy as np
import pytest

import manipgym
from support.envs import BASE_IDS, VARIANT_IDS, make, random_actions

IDS = [*VARIANT_IDS.values(), *BASE_IDS.values()]
SWEEP_PART = 250


def visit(env_id, tasks):
    env = make(env_id, image_size=64, depth=True, segmentation=True)
    for task in tasks:
        _, info = env.reset(seed=task.task_id, options={"task_id": task.task_id, "init_state": 0})
        assert (info["task"], info["exact_assets"]) == (task.name, not task.needs_pack)
        assert not info["is_success"], task.name
        for action in random_actions(env, 2, task.task_id):
            observation, *_ = env.step(action)
        data = env.unwrapped.data
        assert observation in env.observation_space, task.name
        assert observation["image_agentview"].std() > 1, task.name
        assert np.isfinite([*data.qpos, *data.qvel, *data.qacc]).all(), task.name
        assert not any(warning.number for warning in data.warning), task.name


def kind_of(task):
    family = task.noise and task.noise.family
    return task.arena, task.category, family, task.needs_pack, tuple(task.parameters)


def test_the_ids_hold_10160_tasks():
    assert sum(len(manipgym.tasks(env_id)) for env_id in IDS) == 10_160


@pytest.mark.parametrize("env_id", IDS)
def test_one_task_of_each_arena_and_dimension(env_id):
    visit(env_id, {kind_of(task): task for task in manipgym.tasks(env_id)}.values())


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("env_id", "first"),
    [(i, first) for i in VARIANT_IDS.values() for first in range(0, 2600, SWEEP_PART)]
    + [(i, 0) for i in BASE_IDS.values()],
)
def test_every_task(env_id, first):
    visit(env_id, manipgym.tasks(env_id)[first : first + SWEEP_PART])
