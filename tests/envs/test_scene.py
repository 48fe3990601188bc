"""The small physics model against the full one that it stands for."""

import mujoco
import numpy as np
import pytest

from support.envs import make


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env_id", "task_id"),
    [
        ("Libero-Spatial-v0", 4),
        ("Libero-Object-v0", 0),
        ("Libero-Long-v0", 5),
        ("Libero-Long-v0", 9),
    ],
)
def test_it_steps_exactly_like_the_full_model(env_id, task_id):
    env = make(env_id, obs_type="state").unwrapped
    env.reset(seed=0, options={"task_id": task_id})
    scene = env.episode.scene
    small, full = (mujoco.MjData(model) for model in (scene.physics_model(), scene.full_model()))
    controls = np.random.default_rng(0).uniform(-30, 30, (300, env.model.nu))
    for data in (small, full):
        data.model.body_pos, data.model.body_quat = env.model.body_pos, env.model.body_quat
        data.qpos = env.data.qpos
        for data.ctrl in controls:
            mujoco.mj_step(data.model, data)
    assert small.ncon > 0
    np.testing.assert_array_equal(small.qpos, full.qpos)
    np.testing.assert_allclose(small.geom_xpos, full.geom_xpos, rtol=0, atol=1e-12)
    np.testing.assert_allclose(small.geom_xmat, full.geom_xmat, rtol=0, atol=1e-12)
    assert small.model.stat.extent == pytest.approx(full.model.stat.extent)
    assert small.model.nbuffer < full.model.nbuffer / 10


def test_lent_data_comes_back_as_new_and_only_when_its_borrower_is_gone():
    env = make("Libero-Goal-v0", obs_type="state").unwrapped
    env.reset(seed=0)
    scene, first, second = env.episode.scene, set(), set()
    lent = scene.lend_data(first)
    lent.qpos[:] = 9
    assert scene.lend_data(second) is not lent
    del first
    assert scene.lend_data(second) is lent
    np.testing.assert_array_equal(lent.qpos, env.model.qpos0)
