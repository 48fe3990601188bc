"""Short episodes of any family, as plain data for Hypothesis and for other processes."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from hypothesis import strategies as st

import manipgym
from manipgym.envs.perturb.perturbations import RECORDS
from manipgym.registry.ebench.ids import EBENCH_IDS
from support.envs import VARIANT_IDS, fingerprint, make, random_actions

PICTURES = {"image_size": 48, "depth": True, "segmentation": True, "terminate_on_success": False}
OWN_CAMERAS = {
    "libero": "held(position=0.15:0:-0.1,look_at=0:0:0.15,up=1:0:0,body=robot0_right_hand)",
    "ebench": "held(position=-0.1:0:0.2,look_at=0.3:0:0,body=left_link6)",
}
FIXED_CAMERA = {"name": "side", "position": (0.3, 1, 1.5), "look_at": (0.2, 0, 0.8), "fovy_deg": 60}


def further_keywords(family):
    """What the usual keywords leave out."""
    cameras = ["birdview", OWN_CAMERAS[family], FIXED_CAMERA]
    return {"cameras": cameras, "obs_type": "pixels_state", "control_mode": "joint"}


# One distractor, since each further one makes the scene slower to build.
_NAMES = [name.replace("distractors", "distractors=1") for name in RECORDS]
SEVERAL_PERTURBS = st.lists(st.sampled_from(_NAMES), min_size=6, unique=True)
PERTURBS = st.integers(0, 2).flatmap(lambda kind: SEVERAL_PERTURBS if kind == 2 else st.just(""))
"""A third of the episodes have some. Their values are drawn from the episode's seed."""


class Plan(NamedTuple):
    env_id: str
    seed: int
    options: dict
    action_seed: int
    steps: int
    keywords: Mapping = {}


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
    options = st.builds(dict, FAMILIES[family][1](env_id), perturb=PERTURBS)
    return st.builds(Plan, st.just(env_id), seeds, options, seeds, st.just(4), st.just({}))


def plan_lists(family, size):
    """Several plans that one env can play."""
    return st.sampled_from(FAMILIES[family][0]).flatmap(
        lambda env_id: st.lists(plans_of(family, env_id), min_size=size, max_size=size)
    )


def actions_of(env, plan):
    actions = random_actions(env, plan.steps, plan.action_seed)
    return actions * (0.01 if env.unwrapped.control_mode == "joint" else 1)  # or lift2 gives up


def env_for(plan, **changes):
    return make(plan.env_id, **PICTURES | plan.keywords | changes)


def play(plan, env=None):
    """The fingerprints of the reset and of each step, in a new env unless one is given."""
    env = env or env_for(plan)
    first = fingerprint(env, env.reset(seed=plan.seed, options=plan.options))
    return [first, *(fingerprint(env, env.step(action)) for action in actions_of(env, plan))]
