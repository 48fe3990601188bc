"""The CPU renderer against geometry, and against itself without its memory of earlier frames."""

import copy
import functools

import mujoco
import numpy as np
import pytest

from manipgym.envs.render.cameras import MAX_IMAGE_SIDE
from manipgym.envs.render.cpu import planning, renderer
from manipgym.envs.render.interface import View
from support.envs import make, recordings, run_python


@pytest.mark.parametrize("shadows, backdrop", [(False, True), (True, True), (False, False)])
def test_redrawing_what_moved_equals_drawing_everything(monkeypatch, shadows, backdrop):
    monkeypatch.setattr(planning, "MOST_PIXELS", planning.MOST_PIXELS * backdrop)
    env = make("Libero-Goal-v0", image_size=(72, 96), depth=True, segmentation=True).unwrapped
    env.reset(seed=3, options={"task_id": 7, "init_state": 3})
    env.model.light_castshadow[:] = shadows
    for step, action in enumerate(recordings("upstream_episodes.npz")["knob"]["actions"]):
        observation, *_ = env.step(action)
        if step % 11 == 0:
            fresh = copy.deepcopy(env)
            fresh.model.light_castshadow[:] = shadows
            for key, expected in fresh.observe().items():
                np.testing.assert_array_equal(observation[key], expected, err_msg=key)


@pytest.mark.parametrize(
    "setting, value",
    [
        *((f"light_{name}", 0) for name in ("active", "castshadow")),
        *((f"light_{name}", 0.4) for name in ("ambient", "diffuse", "specular", "attenuation")),
        *((f"vis.headlight.{name}", 0.2) for name in ("ambient", "diffuse", "specular")),
        ("light_type" if hasattr(mujoco.MjModel, "light_type") else "light_directional", 1),
        ("light_cutoff", 10),
        ("light_exponent", 40),
        ("light_xpos", (0.5, 0, 2)),
        ("light_xdir", (0.6, 0, -0.8)),
        ("vis.headlight.active", 0),
        ("vis.quality.shadowsize", 64),
        ("vis.map.shadowscale", 0.1),
    ],
)
def test_an_edited_light_shows_in_the_next_frame(setting, value):
    env = make("Libero-Goal-v0", obs_type="state").unwrapped
    env.reset(seed=0)
    model, data = copy.copy(env.model), copy.copy(env.data)
    model.light_castshadow, model.vis.quality.shadowsize = 1, 512
    arguments = env.episode.scene, model, data, [View("agentview", 48, 48, False, False)]
    used = renderer.CpuRenderer()
    before = used.draw(*arguments)[0].image
    *path, name = setting.split(".")
    setattr(functools.reduce(getattr, path, data if "_x" in name else model), name, value)
    after = used.draw(*arguments)[0].image
    assert (after != before).any()
    np.testing.assert_array_equal(after, renderer.CpuRenderer().draw(*arguments)[0].image)


@pytest.mark.parametrize(
    "height_m, looks_down, reflects", [(1.6, True, True), (3, False, False), (-1, False, False)]
)
def test_a_mirror_reflects_only_to_an_eye_that_sees_its_face(height_m, looks_down, reflects):
    env = make("Libero-Spatial-v0", obs_type="state").unwrapped
    env.reset(seed=0)
    model, data, images = copy.copy(env.model), copy.copy(env.data), []
    data.camera("agentview").xpos = 0, 0, height_m
    data.camera("agentview").xmat = np.diag([1, 1, 1] if looks_down else [1, -1, -1]).ravel()
    for reflectance in (0.5, 0):
        model.mat_reflectance[model.mat_reflectance > 0] = reflectance
        views = [View("agentview", 64, 64, False, False)]
        images.append(renderer.CpuRenderer().draw(env.episode.scene, model, data, views)[0].image)
    assert (images[0] != images[1]).any() == reflects


@pytest.mark.parametrize("shadows", [False, True])
def test_any_one_body_that_moves_takes_its_reflection_and_shadow_along(shadows):
    env = make("Libero-Spatial-v0", obs_type="state").unwrapped
    env.reset(seed=0)
    scene, model, data = env.episode.scene, copy.copy(env.model), copy.copy(env.data)
    model.light_castshadow, model.vis.quality.shadowsize = shadows, 512
    model.mat_reflectance[model.mat_reflectance > 0] = 0.6
    model.geom_rgba[model.geom_bodyid == model.body("plate_1_main").id] = 1, 0, 0, 0.5
    arguments = scene, model, data, [View("agentview", 96, 80, True, True)]
    used = renderer.CpuRenderer()
    frames, copies = [], []
    for body in reversed(range(model.nbody)):  # the table last, lest it bury the others
        data.geom_xpos[model.geom_bodyid == body] += 0.03, 0.05, 0.1
        frames += used.draw(*arguments)
        copies += renderer.CpuRenderer().draw(*arguments)
    np.testing.assert_equal(frames, copies)  # so no later frame was drawn into an earlier one
    assert len({frame.image.tobytes() for frame in frames}) > 10


def test_the_backdrop_loses_what_moves_and_takes_back_what_rests():
    env = make("Libero-Spatial-v0", obs_type="state").unwrapped
    env.reset(seed=0)
    model, data, view = env.model, copy.copy(env.data), View("agentview", 48, 48, False, False)
    used, drawn_anew = renderer.CpuRenderer(), []
    for step in range(8):
        data.geom_xpos[model.geom_bodyid == model.body("plate_1_main").id] += 0.01 * (step == 2)
        used.draw(env.episode.scene, model, data, [view])
        drawn_anew.append(len(used._latest[view][0].opaque))
    assert drawn_anew[0] > 50 and drawn_anew[1:] == [0, 1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("size", [(61, 83), (5, MAX_IMAGE_SIDE), (MAX_IMAGE_SIDE, 1)])
@pytest.mark.parametrize("env_id", ["Libero-Spatial-v0", "EBench-PutGlassInGlassbox-v0"])
def test_bands_leave_no_seams(monkeypatch, env_id, size):
    env = make(env_id, image_size=size, depth=True, segmentation=True).unwrapped
    expected = env.reset(seed=0)[0]
    monkeypatch.setattr(planning, "_MOST_BAND_ROWS", 2)
    np.testing.assert_equal(copy.deepcopy(env).observe(), expected)


def test_depth_and_labels_are_what_a_ray_hits():
    side = 64
    env = make(
        "Libero-Object-v0", image_size=side, depth=True, segmentation=True, image_orientation="raw"
    )
    observation, _ = env.reset(seed=0)
    scene, model = env.unwrapped.episode.scene, env.unwrapped.episode.scene.full_model()
    model.cam_pos, model.cam_quat = env.unwrapped.model.cam_pos, env.unwrapped.model.cam_quat
    data = mujoco.MjData(model)
    data.qpos = env.unwrapped.snapshot().arrays["seen_qpos"]
    mujoco.mj_forward(model, data)
    camera, geom = data.camera("agentview"), np.zeros(1, np.int32)
    focal = side / 2 / np.tan(np.radians(model.camera("agentview").fovy[0]) / 2)
    visible, agreed = np.array([0, 1, 1, 0, 0, 0], np.uint8), []
    for row, column in np.ndindex(side, side):
        ray = (column + 0.375 - side / 2) / focal, (row + 0.125 - side / 2) / focal, -1
        ray = camera.xmat.reshape(3, 3) @ ray
        depth_m = mujoco.mj_ray(model, data, camera.xpos, ray, visible, 1, -1, geom)
        label = scene.body_labels[model.geom_bodyid[geom[0]]]
        agreed.append(
            abs(depth_m - observation["depth_agentview"][row, column]) < 1e-3
            and label == observation["segmentation_agentview"][row, column]
        )
    assert np.mean(agreed) > 0.99
    assert len(np.unique(observation["segmentation_agentview"])) > 6


@pytest.mark.parametrize("named", ["egl", "osmesa", "no-such-library"])
def test_it_draws_where_no_opengl_library_loads(named):
    code = """if True:
        import ctypes, ctypes.util, sys
        def refuse(event, arguments):
            name = str(arguments[0]).lower() if event == "ctypes.dlopen" else ""
            if any(word in name for word in ("libgl", "libegl", "mesa", "opengl")):
                raise OSError(name)
        sys.addaudithook(refuse)
        import gymnasium as gym
        env = gym.make("manipgym:Libero-Goal-v0", image_size=32, renderer="cpu")
        print(env.reset(seed=0)[0]["image_wrist"].std() > 10)
    """
    assert run_python(code, MUJOCO_GL=named) == "True"


def test_osmesa_is_loaded_only_when_it_is_used(opengl):
    code = """if True:
        import psutil
        from manipgym.envs import mujoco
        def is_loaded():
            return any("OSMesa" in each.path for each in psutil.Process().memory_maps())
        before = is_loaded()
        with mujoco.Renderer(mujoco.MjModel.from_xml_string("<mujoco/>"), 4, 4) as renderer:
            print(before, renderer.render().shape, is_loaded())
    """
    assert run_python(code, MUJOCO_GL="osmesa") == "False (4, 4, 3) True"
