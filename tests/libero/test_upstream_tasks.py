"""Starts and verdicts against our recordings of upstream (oracle/record_tasks.py)."""

import mujoco
import numpy as np
import pytest

from manipgym.envs.libero.placement import PlacementStream, place
from manipgym.envs.libero.scenes import fixtures_of, root_body
from manipgym.registry.libero.arenas import ARENAS
from support.envs import find_task, make, only_on_3_3, recordings

RECORDED = recordings("upstream_tasks.npz")
each_task = pytest.mark.parametrize("key", RECORDED)


def begin(key):
    env_id, task_id = find_task(*key.split("/"))
    seed, row = RECORDED[key]["episode"].tolist()
    env = make(env_id, obs_type="state", task_ids=task_id).unwrapped
    env.reset(seed=seed, options={"init_state": row})
    return env


def test_every_original_task_is_recorded_on_both_sides_of_its_goal():
    originals = [key for key in RECORDED if "_view_" not in key and "_sample" not in key]
    assert len(originals) == 130
    for key in originals:
        assert set(RECORDED[key]["verdicts"].all(axis=1)) == {True, False}


@each_task
@only_on_3_3
def test_settled_state(key, record_property):
    env, recorded = begin(key), RECORDED[key]
    bodies = [env.model.body(root_body(name)).id for name in fixtures_of(env.tasks[0])]
    fixtures = np.hstack([env.model.body_pos, env.model.body_quat])[bodies]
    np.testing.assert_allclose(fixtures, recorded["fixtures"], rtol=0, atol=1e-7)
    record_property("settled", np.abs(env.data.qpos - recorded["settled"]).max())
    np.testing.assert_allclose(env.data.qpos, recorded["settled"], rtol=0, atol=4e-7)


@each_task
def test_verdict_on_each_predicate(key):
    env, recorded = begin(key), RECORDED[key]
    for qpos, verdicts in zip(recorded["probes"], recorded["verdicts"], strict=True):
        env.data.qpos[:] = qpos
        mujoco.mj_forward(env.model, env.data)
        info = env.snapshot().info
        assert env.episode.goal.verdicts() == verdicts.tolist()
        assert (info["is_success"], info["score"]) == (verdicts.all(), verdicts.mean())


@each_task
def test_sampled_placement(key):
    env, recorded = begin(key), RECORDED[key]
    (task,), scene = env.tasks, env.episode.scene
    model = scene.physics_model()
    data = mujoco.MjData(model)
    place(
        task.problem(),
        ARENAS[task.arena],
        scene,
        model,
        data,
        PlacementStream(int(recorded["episode"][0])),
    )
    np.testing.assert_allclose(data.qpos[9:], recorded["placed"][9:], rtol=0, atol=1e-6)
