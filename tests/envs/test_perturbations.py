"""Several perturbations at once, on either family."""

import pickle

import numpy as np
import pytest

import manipgym
from manipgym.envs.libero.episode import main_camera_pose
from support.envs import DATA, make, psnr_db
from support.families import assert_same, small_env

MAIN = {"libero": "image_agentview", "ebench": "image_overlook"}


@pytest.mark.parametrize("wish", ["camera=30:15", "light=3", "background=4", "noise=fog:5"])
def test_a_visual_change_shows_and_leaves_physics_alone(family, wish):
    plain, changed = small_env(family), small_env(family, perturb=wish)
    plain.reset(seed=0), changed.reset(seed=0)
    before, after = (env.step(env.action_space.high)[0][MAIN[family]] for env in (plain, changed))
    assert psnr_db(before, after) < 30
    assert_same(plain.unwrapped.snapshot().arrays, changed.unwrapped.snapshot().arrays)
    assert_same(plain.reset(seed=0)[0], changed.reset(seed=0, options={"perturb": ""})[0])


def test_what_was_drawn_is_recreated_from_info_and_from_a_snapshot(family):
    env, other = small_env(family, perturb="all"), small_env(family)
    drawn = [env.reset(seed=seed) for seed in range(3)]
    assert len({info["perturb"] for _, info in drawn}) == 3
    assert drawn[0][1]["perturb"].count("=") == {"libero": 7, "ebench": 4}[family]
    assert_same(other.reset(options=drawn[-1][1]), drawn[-1])
    other.reset(seed=9)
    other.unwrapped.restore(env.unwrapped.snapshot())
    assert_same(other.step(env.action_space.low), env.step(env.action_space.low))


@pytest.mark.parametrize("category", ["camera", "robot", "noise"])
def test_a_chosen_value_equals_upstreams_variant(category):
    variant = manipgym.tasks("LiberoPlus-Goal-v0", category=category)[40]
    base = next(t for t in manipgym.tasks("Libero-Goal-v0") if t.name == variant.base_name)
    value = variant.robot.pose if category == "robot" else getattr(variant, category)
    theirs = make("LiberoPlus-Goal-v0", task_ids=variant.task_id, image_size=48)
    ours = make("Libero-Goal-v0", task_ids=base.task_id, image_size=48, perturb={category: value})
    observation, _ = ours.reset(seed=1)
    if category != "camera":  # the variant rounds the pose even of a camera that has not moved
        camera = ours.unwrapped.model.camera("agentview")
        camera.pos, camera.quat = main_camera_pose(base)
        observation = ours.unwrapped.observe()
    assert_same(observation, theirs.reset(seed=1)[0])


def test_layout_and_language_come_from_the_same_base_task():
    env = make("LiberoPlus-Goal-Camera-v0", obs_type="state", perturb="layout=1,language=2")
    state, info = env.reset(seed=0)
    (task,) = manipgym.tasks("LiberoPlus-Goal-v0", task_ids=info["task_id"])
    layouts, rewordings = (
        [
            t
            for t in manipgym.tasks("LiberoPlus-Goal-v0", category=c)
            if t.base_name == task.base_name
        ]
        for c in ("layout", "language")
    )
    theirs = make("LiberoPlus-Goal-v0", obs_type="state", task_ids=layouts[0].task_id)
    assert_same(state, theirs.reset(seed=0)[0])
    assert (info["instruction"], info["category"]) == (rewordings[1].instruction, "camera")
    assert info["exact_assets"] is False


def test_tasks_without_upstream_variants_take_every_dimension():
    _, info = make("LiberoPlus-90-v0", image_size=32, perturb="all").reset(seed=0)
    (task,) = manipgym.tasks("LiberoPlus-90-v0", task_ids=info["task_id"])
    assert info["instruction"].endswith(f" {task.instruction}")
    assert info["init_state"] == -1


@pytest.mark.slow
def test_gl_draws_the_same_backgrounds_and_lights(family, opengl):
    cpu, gl = (
        small_env(family, image_size=128, renderer=name, perturb="camera=20,light=5,background=7")
        for name in ("cpu", "gl")
    )
    assert psnr_db(*(env.reset(seed=0)[0][MAIN[family]] for env in (cpu, gl))) > 49.5


@pytest.mark.parametrize(
    "wish",
    [
        " Noise = Gaussian-Blur:2 ; CAMERA=-10:15, ",
        ["camera=-10:15:100", "noise=gaussian_blur:2"],
        {"camera": {"azimuth_deg": -10, "elevation_deg": 15}, "noise": ("gaussian blur", 2)},
    ],
)
def test_spellings(wish):
    _, info = small_env("libero", obs_type="state", perturb=wish).reset(seed=0)
    assert info["perturb"] == "camera=-10:15:100:0:0,noise=gaussian_blur:2"


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ("robot", "Unknown perturbation 'robot'"),
        ("noise=fog", "family:severity"),
        ("noise=fog:11", "from 1 to 10"),
        ("camera=1.5", "whole number"),
        ("light=0", "from 1 to 1000"),
        (True, "Unknown perturbation"),
    ],
)
def test_errors(wish, message):
    with pytest.raises(ValueError, match=message):
        small_env("ebench", perturb=wish)


def test_a_snapshot_takes_a_new_look_but_no_new_layout():
    env = small_env("libero")
    snapshot = pickle.loads((DATA / "snapshot_format_2.pickle").read_bytes())
    first, info = env.reset(options={"snapshot": snapshot})
    assert info["perturb"] == "camera=20:0:100:0:0,robot=7"
    second, info = env.reset(options={"snapshot": snapshot, "perturb": "light=2"})
    assert info["perturb"] == "camera=20:0:100:0:0,robot=7,light=2"
    assert_same(first["agent_pos"], second["agent_pos"])
    assert not np.array_equal(first["image_wrist"], second["image_wrist"])
    with pytest.raises(ValueError, match="keeps its robot and layout"):
        env.reset(options={"snapshot": snapshot, "perturb": "layout"})
