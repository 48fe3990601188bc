"""A short task of each family, and comparing what envs return."""

import numpy as np

import manipgym
from support.envs import make, random_actions

TASKS = {"libero": ("Libero-Goal-v0", 7), "ebench": ("EBench-SoapToDish-v0", 16)}


def small_env(family, **keywords):
    env_id, task_id = TASKS[family]
    pictures = {} if keywords.get("obs_type") == "state" else {"image_size": 48}
    return make(env_id, **{"task_ids": task_id} | pictures | keywords)


def assert_same(first, second):
    """To the bit, through tuples and dictionaries."""
    assert type(first) is type(second)
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = [*first.values()], [second[key] for key in first]
    if isinstance(first, tuple | list):
        for one, other in zip(first, second, strict=True):
            assert_same(one, other)
    else:
        np.testing.assert_array_equal(first, second, strict=True)


def wander(env, steps, seed=0):
    """The observations, one more than the actions, and the actions."""
    actions = random_actions(env, steps, seed)
    first, _ = env.reset(seed=seed)
    return [first, *(env.step(action)[0] for action in actions)], actions


def expert_steps(env):
    """Each action of the expert, with what `step` returned, to the episode's end."""
    expert, steps = manipgym.expert(env), []
    while not steps or not any(steps[-1][1][2:4]):
        steps.append((action := expert(), env.step(action)))
    return steps
