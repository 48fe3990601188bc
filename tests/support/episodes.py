"""Short episodes of any family, as plain data for Hypothesis and for other processes."""

import functools
from typing import NamedTuple

from hypothesis import strategies as st

import manipgym
from manipgym.registry.ebench.ids import EBENCH_IDS
from support.envs import VARIANT_IDS, fingerprint, make, random_actions

PICTURES = {"image_size": 48, "depth": True, "segmentation": True, "terminate_on_success": False}


class Plan(NamedTuple):
    env_id: str
    seed: int
    options: dict
    action_seed: int
    steps: int


@functools.cache
def _tasks_by_category(env_id):
    groups = {}
    for task in manipgym.tasks(env_id):
        groups.setdefault(task.category, []).append(task)
    return groups


@st.composite
def _libero_options(draw, env_id):
    groups = _tasks_by_category(env_id)
    task = draw(st.sampled_from(groups[draw(st.sampled_from(sorted(groups)))]))
    return {"task_id": task.task_id, "init_state": 0 if task.layout else draw(st.integers(0, 49))}


def _ebench_options(env_id):
    task_ids = [task.task_id for task in manipgym.tasks(env_id)]
    return st.fixed_dictionaries({"task_id": st.sampled_from(task_ids)})


FAMILIES = {
    "libero": (list(VARIANT_IDS.values()), _libero_options),
    "ebench": (list(EBENCH_IDS), _ebench_options),
}


def plans_of(family, env_id):
    seeds = st.integers(0, 2**40)
    return st.builds(Plan, st.just(env_id), seeds, FAMILIES[family][1](env_id), seeds, st.just(4))


def plan_lists(family, size):
    """Several plans that one env can play."""
    return st.sampled_from(FAMILIES[family][0]).flatmap(
        lambda env_id: st.lists(plans_of(family, env_id), min_size=size, max_size=size)
    )


def actions_of(env, plan):
    return random_actions(env, plan.steps, plan.action_seed)


def play(plan, env=None):
    """The fingerprints of the reset and of each step, in a new env unless one is given."""
    env = env or make(plan.env_id, **PICTURES)
    first = fingerprint(env, env.reset(seed=plan.seed, options=plan.options))
    return [first, *(fingerprint(env, env.step(action)) for action in actions_of(env, plan))]
