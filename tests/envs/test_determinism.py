"""An episode is a function of task, start, seed and actions, down to the last bit."""

import copy
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manipgym.registry.ebench.ids import EBENCH_IDS
from support.envs import fingerprint, make, run_python
from support.episodes import (
    FAMILIES,
    PICTURES,
    actions_of,
    env_for,
    further_keywords,
    plan_lists,
    plans_of,
    play,
)
from support.sweeps import every_third


@settings(max_examples=7)
@given(st.data())
def test_a_reused_env_equals_a_fresh_one(family, data):
    check_reuse(*data.draw(plan_lists(family, 2)))


def check_reuse(plan, other):
    expected, env = play(plan), env_for(plan)
    play(other, env)
    assert play(plan, env) == expected
    assert play(plan, env) == expected
    assert len(set(expected)) == len(expected)


@settings(max_examples=3)
@given(st.data())
def test_a_hard_reset_gives_the_same(family, data):
    check_hard_reset(*data.draw(plan_lists(family, 2)))


def check_hard_reset(plan, other):
    env = env_for(plan, hard_reset=True)
    play(other, env)
    assert play(plan, env) == play(plan)


@settings(max_examples=7)
@given(st.data(), st.integers(0, 3))
def test_a_snapshot_holds_all_that_the_future_depends_on(family, data, step):
    check_snapshot(*data.draw(plan_lists(family, 2)), step)


def check_snapshot(plan, other, step):
    expected, env = play(plan), env_for(plan).unwrapped
    actions = actions_of(env, plan)
    play(plan._replace(steps=step), env)
    snapshot = pickle.loads(pickle.dumps(env.snapshot()))

    def future(env):
        return [fingerprint(env, env.step(action)) for action in actions[step:]]

    assert future(copy.deepcopy(env)) == expected[1 + step :]
    env.step(-actions[0])
    env.restore(snapshot)
    assert future(env) == expected[1 + step :]
    play(other, env)
    env.restore(snapshot)
    assert future(env) == expected[1 + step :]
    fresh = env_for(plan)
    fresh.reset(options={"snapshot": snapshot})
    assert future(fresh) == expected[1 + step :]


@pytest.mark.parametrize("env_id", every_third(EBENCH_IDS, first=1))
@settings(max_examples=1)
@given(data=st.data())
def test_all_of_that_on_every_ebench_id(env_id, data):
    plan = data.draw(plans_of("ebench", env_id))
    other = plan._replace(seed=plan.seed + 1)
    check_reuse(plan, other)
    check_hard_reset(plan, other)
    check_snapshot(plan, other, step=2)


@settings(max_examples=2)
@given(st.data(), st.integers(0, 3))
def test_all_of_that_with_other_cameras_observations_and_control(family, data, step):
    plans = data.draw(plan_lists(family, 2))
    plan, other = (each._replace(keywords=further_keywords(family)) for each in plans)
    check_reuse(plan, other)
    check_snapshot(plan, other, step)


@settings(max_examples=2)
@given(st.data())
@pytest.mark.slow
def test_another_process_gives_the_same(family, data):
    plans = data.draw(plan_lists(family, 3))
    code = f"from support.episodes import *; print([play(plan) for plan in {plans}])"
    assert run_python(code, PYTHONHASHSEED=7) == str([play(plan) for plan in plans])


@settings(max_examples=6)
@given(st.data())
def test_frames_that_are_not_drawn_change_nothing(family, data):
    (plan,) = data.draw(plan_lists(family, 1))
    blind, env = make(plan.env_id, obs_type="state"), env_for(plan).unwrapped
    play(plan._replace(steps=plan.steps - 1), blind)
    env.restore(blind.unwrapped.snapshot())
    assert fingerprint(env, env.step(actions_of(env, plan)[-1])) == play(plan)[-1]


@settings(max_examples=4)
@given(st.data())
def test_global_generators_are_neither_read_nor_moved(family, data):
    (plan,) = data.draw(plan_lists(family, 1))
    results = []
    for seed in (1, 2):
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        before = pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002
        results.append(play(plan._replace(steps=1)))
        make(plan.env_id, obs_type="state").reset()
        assert pickle.dumps((random.getstate(), np.random.get_state())) == before  # noqa: NPY002
    assert results[0] == results[1]


def test_info_recreates_an_episode_that_was_drawn(family):
    env_id = FAMILIES[family][0][0]
    env, other = make(env_id, **PICTURES), make(env_id, **PICTURES)
    env.reset(seed=5)
    drawn = [env.reset() for _ in range(3)]
    assert len({info["episode_seed"] for _, info in drawn}) == 3
    again = other.reset(options=drawn[-1][1])
    assert fingerprint(other, again) == fingerprint(env, drawn[-1])


def test_edits_to_the_model_reach_no_later_episode(family):
    env = make(FAMILIES[family][0][0], **PICTURES)
    expected = fingerprint(env, env.reset(seed=0))
    env.unwrapped.model.opt.gravity[:] = 0
    env.unwrapped.model.mat_rgba[:, :3] = 0.1
    env.step(env.action_space.low)
    assert fingerprint(env, env.reset(seed=0)) == expected
