"""Our renderer beside MuJoCo's, on what upstream's frames do not show."""

import numpy as np
import pytest

from support.envs import make, only_on_3_3, psnr_db, random_actions
from support.sweeps import every_third

pytestmark = pytest.mark.usefixtures("opengl")
CAMERAS = ("agentview", "wrist")


def observe_with_both(env_id, task_id, edit, **keywords):
    """Each renderer's observation after `edit`, and our observation before it."""
    seen = {}
    for renderer in ("gl", "cpu"):
        env = make(env_id, renderer=renderer, **keywords).unwrapped
        seen["before"], _ = env.reset(seed=0, options={"task_id": task_id, "init_state": 0})
        edit(env)
        seen[renderer] = env.observe()
        env.close()
    return seen


def cast_shadows(env):
    env.model.light_castshadow[:] = True


def light_burner(env):
    env.data.joint("flat_stove_1_button").qpos = 1.5
    env.step(np.zeros(7))


@pytest.mark.parametrize(
    ("env_id", "task_id", "edit"),
    every_third(
        [
            ("Libero-Spatial-v0", 0, cast_shadows),
            ("Libero-Object-v0", 0, cast_shadows),
            ("Libero-Long-v0", 0, cast_shadows),
            ("Libero-Long-v0", 2, cast_shadows),
            ("Libero-Long-v0", 5, cast_shadows),
            ("Libero-Goal-v0", 7, light_burner),
            ("Libero-Long-v0", 2, light_burner),
        ]
    ),
)
@only_on_3_3
def test_shadows_and_the_burner(env_id, task_id, edit, record_property):
    seen = observe_with_both(env_id, task_id, edit)
    for key in (f"image_{camera}" for camera in CAMERAS):
        record_property(edit.__name__, psnr_db(seen["cpu"][key], seen["gl"][key]))
        assert psnr_db(seen["cpu"][key], seen["gl"][key]) >= 43.5
    # A renderer that ignored the edit would be much further off.
    before, ours, theirs = (seen[name]["image_agentview"] for name in ("before", "cpu", "gl"))
    assert psnr_db(before, theirs) < psnr_db(ours, theirs) - 6


@pytest.mark.parametrize("task_id", [0, 1733, 2300], ids=["texture", "distractors", "light"])
@pytest.mark.slow
def test_stand_ins(task_id):
    seen = observe_with_both("LiberoPlus-Spatial-v0", task_id, lambda _: None)
    for key in (f"image_{camera}" for camera in CAMERAS):
        assert psnr_db(seen["cpu"][key], seen["gl"][key]) >= 46


def test_depth_and_segmentation():
    def move(env):
        for action in random_actions(env, 3, seed=0):
            env.step(action)

    extras = {"depth": True, "segmentation": True, "image_size": (120, 200)}
    seen = observe_with_both("Libero-Goal-v0", 0, move, **extras)
    for camera in CAMERAS:
        ours, theirs = (seen[name][f"depth_{camera}"] for name in ("cpu", "gl"))
        assert np.quantile(np.abs(ours - theirs), 0.98) < 1e-3
        ours, theirs = (seen[name][f"segmentation_{camera}"] for name in ("cpu", "gl"))
        assert (ours == theirs).mean() > 0.98
        assert len(np.unique(theirs)) > 2


@pytest.mark.slow
def test_envs_that_live_and_die_leave_each_others_pixels_alone():
    env = make("Libero-Object-v0", renderer="gl", image_size=48).unwrapped
    expected, _ = env.reset(seed=0)
    other = make("Libero-Object-v0", renderer="gl", image_size=80)
    other.reset(seed=1)
    del other
    for key, image in env.observe().items():
        np.testing.assert_array_equal(image, expected[key])
