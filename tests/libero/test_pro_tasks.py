"""LIBERO-PRO's tasks against our recordings of it (oracle/record_pro.py).

The repository has the sample. MANIPGYM_TEST_PRO names the whole folder, with every frame.
"""

import os
from pathlib import Path

import mujoco
import numpy as np
import pytest

from manipgym.envs.libero.placement import PlacementStream, place
from manipgym.envs.libero.scenes import fixtures_of, root_body
from manipgym.registry.libero.arenas import ARENAS
from manipgym.registry.libero.pro_ids import PRO_IDS, SUITE_IDS
from support.envs import make, only_on_3_3, psnr_db, recordings

WHOLE = os.environ.get("MANIPGYM_TEST_PRO")
FILES = sorted(Path(WHOLE).resolve().glob("*.npz")) if WHOLE else ["libero_pro.npz"]
RECORDED = {key: arrays for file in FILES for key, arrays in recordings(file).items()}
# Of the new kinds, these need only the black bowl, and so only one of the mirror's wheels.
ORDINARY = (
    *("libero_10_object/5", "libero_goal_lan/0", "libero_goal_task/7", "libero_spatial_swap/3"),
    *("libero_10_swap/8", "libero_object_temp_y0.5/2"),
)


def begin(key, **keywords):
    suite, task_id = key.split("/")
    seed, row, _ = RECORDED[key]["episode"].tolist()
    env = make(SUITE_IDS[suite], task_ids=int(task_id), **keywords).unwrapped
    return env, *env.reset(seed=seed, options={"init_state": row})


def test_all_160_tasks_are_recorded():
    assert {f"{e.suite}/{n}" for e in PRO_IDS.values() for n in range(10)} <= RECORDED.keys()
    assert len(PRO_IDS) == 16


@pytest.mark.parametrize(
    "key", [pytest.param(k, marks=[] if k in ORDINARY else [pytest.mark.sweep]) for k in RECORDED]
)
@only_on_3_3
def test_each_task(key, record_property):
    check_prompt_settled_state_and_placement(key, record_property)
    if "probes" in RECORDED[key]:
        check_verdict_on_each_predicate(key)
    if "raw_frames" in RECORDED[key]:
        check_frames(key, record_property)


def check_prompt_settled_state_and_placement(key, record_property):
    (env, _, info), recorded = begin(key, obs_type="state"), RECORDED[key]
    (seed, _, is_success), (placed, settled) = recorded["episode"].tolist(), recorded["states"]
    assert [info["task"], info["instruction"]] == [text.decode() for text in recorded["texts"]]
    assert info["is_success"] == is_success
    bodies = [env.model.body(root_body(name)).id for name in fixtures_of(env.tasks[0])]
    fixtures = np.hstack([env.model.body_pos, env.model.body_quat])[bodies]
    np.testing.assert_allclose(fixtures, recorded["fixtures"], rtol=0, atol=1e-7)
    record_property("pro_settled", np.abs(env.data.qpos - settled).max())
    np.testing.assert_allclose(env.data.qpos, settled, rtol=0, atol=1e-5)
    task, scene = env.tasks[0], env.episode.scene
    data = mujoco.MjData(model := scene.physics_model())
    place(task.problem(), ARENAS[task.arena], scene, model, data, PlacementStream(seed))
    np.testing.assert_allclose(data.qpos[9:], placed[9:], rtol=0, atol=1e-6)


def check_verdict_on_each_predicate(key):
    env, recorded = begin(key, obs_type="state")[0], RECORDED[key]
    assert set(recorded["verdicts"].all(axis=1)) == {True, False}
    for qpos, verdicts in zip(recorded["probes"], recorded["verdicts"], strict=True):
        env.data.qpos[:] = qpos
        mujoco.mj_forward(env.model, env.data)
        assert env.episode.goal.verdicts() == verdicts.tolist()


def check_frames(key, record_property):
    _, observation, _ = begin(key, renderer="cpu", image_size=256, image_orientation="raw")
    frames = zip(("image_agentview", "image_wrist"), RECORDED[key]["raw_frames"], strict=False)
    found_db = min(psnr_db(observation[name], frame) for name, frame in frames)
    record_property("pro_cpu_db", found_db)
    assert found_db >= 44
