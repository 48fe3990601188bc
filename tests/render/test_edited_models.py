"""Both renderers, under an edit to each field of the model in turn."""

import copy
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from manipgym.datasets.earlier_drawing import draw_as_release
from manipgym.envs import mujoco
from manipgym.envs.perturb import stand_ins
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.envs.render import gl, looks
from manipgym.envs.render.cameras import Cameras
from manipgym.envs.scene.mjcf import Document
from manipgym.envs.scene.scene import Scene
from manipgym.envs.sim import model_edits
from manipgym.envs.sim.model_edits import read, write
from manipgym.envs.sim.simulation import Simulation
from manipgym.envs.spec import CameraSpec
from support.envs import make, only_on_3_3, psnr_db
from support.families import small_env

WORLD = """<mujoco>
<visual><quality shadowsize="512"/><global offwidth="64" offheight="64"/></visual>
<statistic extent="2"/>
<asset>
  <texture name="checks" type="2d" builtin="checker" width="8" height="8" rgb2="0 .4 0"/>
  <material name="floor" texture="checks" texrepeat="2 2" specular=".6" shininess=".1"/>
  <material name="mirror" rgba=".2 .3 .9 1" reflectance=".2" specular="1" shininess=".1"/>
  <mesh name="wedge" vertex="0 0 0  .4 0 0  0 .4 0  0 0 .4"/>
</asset>
<worldbody>
  <light pos="1 -1 2" dir="-.5 .5 -1" diffuse=".4 .4 .4" cutoff="40" exponent="4"/>
  <light pos="-1 -1 2" dir=".5 .5 -1" diffuse=".3 .3 .3" directional="true"/>
  <camera name="plain" pos="0 -1.6 1.4" euler="50 0 0"/>
  <camera name="lens" pos="0 -1.6 1.4" euler="50 0 0" resolution="64 64" sensorsize=".01 .01"
    focal=".012 .012"/>
  <geom type="plane" size=".9 .8 .1" material="floor" group="1"/>
  <geom type="box" size=".3 .25 .03" pos=".3 -.3 .04" material="mirror" group="1"/>
  <body name="arm" pos=".3 -.1 .3" euler="0 20 0"><joint name="turn" pos=".1 0 0"/>
    <geom type="capsule" size=".08 .1" pos="0 .05 0" euler="30 0 0" rgba=".9 .2 .1 1" group="1"/>
    <geom type="mesh" mesh="wedge" pos="0 .2 0"/>
    <site type="box" size=".08 .1 .06" pos="-.3 0 .1" euler="10 0 30" rgba="1 1 0 1"/>
    <site type="ellipsoid" size=".1 .08 .06" pos="-.5 -.3 0" material="mirror"/>
  </body>
  <body name="thing" pos="-.6 .1 .1"><joint name="slide" type="slide"/>
    <geom type="box" size=".05 .1 .15" pos="0 -.3 0" euler="0 10 20" group="1"/>
    <geom type="mesh" mesh="wedge" contype="0" conaffinity="0" mass="0" group="1" material="floor"/>
  </body>
  <body name="marker" mocap="true" pos="0 .5 .3"><geom size=".1" group="1"/></body>
</worldbody>
<actuator><position joint="turn"/></actuator><sensor><jointpos joint="turn"/></sensor>
<equality><joint joint1="turn" joint2="slide"/></equality>
<contact><exclude body1="arm" body2="thing"/></contact>
</mujoco>"""
CAMERAS = {name: CameraSpec(name, (64, 64)) for name in ("plain", "lens")}
KIND = mujoco.mjtGeom
# Where a small change would not show, or not every value is allowed.
NEW_VALUES = {
    "geom_type": lambda old: np.where(old == KIND.mjGEOM_PLANE, old, KIND.mjGEOM_ELLIPSOID),
    "geom_group": lambda old: 1 - old,
    "geom_matid": lambda old: np.where(old < 0, 1, old),
    "geom_bodyid": lambda old: np.where(old == 1, 2, old),
    "site_type": lambda old: old[::-1],
    "site_group": lambda old: old + 3,
    "site_matid": lambda old: old[::-1],
    "site_bodyid": lambda old: old + 1,
    "cam_intrinsic": lambda old: old * 0.7 + (0, 0, 0.002, 0.002),
    "cam_sensorsize": lambda old: old * 1.3,
    "mat_emission": lambda old: old + 0.5,
    "mat_reflectance": lambda old: old * 4,
    "mat_shininess": lambda old: old / 10,
    "light_attenuation": lambda old: old + 0.3,
    "light_exponent": lambda old: old * 8,
    "light_specular": lambda old: old * 3,
    "stat.extent": lambda old: old * 95,
    "vis.map.znear": lambda old: old * 95,
    "vis.map.zfar": lambda old: old / 45,
    "vis.map.shadowclip": lambda old: old / 10,
    "vis.map.shadowscale": lambda old: old / 5,
    "vis.quality.shadowsize": lambda old: old // 16,
    "vis.headlight.active": lambda old: 1 - old,
    looks.LIGHT_KIND: lambda old: old[::-1],
}
POSES = ("qpos0", "jnt_pos", "jnt_axis", "body_ipos", "body_iquat", "light_pos", "light_dir")
POSES += tuple(f"{x}_{y}" for x in ("body", "geom", "site", "cam") for y in ("pos", "quat"))
LENSES = ("cam_fovy", "cam_intrinsic", "cam_sensorsize")
SHOWN = {*looks.SHAPE_FIELDS, *looks.LIGHT_FIELDS, *looks.SETTINGS, *LENSES, *POSES}


@pytest.fixture(scope="module")
def scene():
    return Scene(Document.parse(WORLD, "the test"), {"robot": "arm", "thing": "thing"}, [])


def new_episode(scene):
    sim = Simulation(scene)
    sim.data.qpos = 0.4, 0.1
    sim.observe_present()
    sim.allow_edits()
    return SimpleNamespace(scene=scene, sim=sim, noise={}, perturbations=Perturbations())


def new_rig(renderer):
    gl._stages.clear()  # so that it shares no upload
    return Cameras(CAMERAS, None, None, False, True, "upright", renderer)


def picture(rig, episode):
    seen = rig.observe(episode)
    return np.hstack([np.dstack([seen[f"image_{n}"], seen[f"segmentation_{n}"]]) for n in CAMERAS])


def edit(sim, name):
    old = read(sim.model, name)
    if name in NEW_VALUES:
        new = NEW_VALUES[name](old)
    elif old.dtype.kind == "f":
        new = old * 0.7 + np.random.default_rng(0).uniform(0.05, 0.1, old.shape)
        if name.endswith(("_quat", "_dir", "_axis")):
            new /= np.linalg.norm(new, axis=1, keepdims=True)
        if name.endswith("_rgba"):
            new[:, 3] = old[:, 3]
            new = np.where((old == (0.5, 0.5, 0.5, 1)).all(axis=1, keepdims=True), old, new)
    else:
        new = old == 0
    write(sim.model, name, np.asarray(new, old.dtype))
    if old.dtype.kind == "f" or name in SHOWN:  # MuJoCo would crash on a wrong address
        sim.update_observed()


def filled_fields(model):
    return [name for name in model_edits.field_names() if read(model, name).size]


def test_the_fields_are_all_that_mujoco_has(scene, family):
    header = Path(mujoco.__file__).parent / "include/mujoco/mjmodel.h"
    declared = header.read_text("utf-8").partition("// main buffer; all")[2].partition("};")[0]
    arrays = set(re.findall(r"^ +\w+\* +(\w+);", declared, re.MULTILINE))
    assert len(arrays) > 300
    assert arrays - set(model_edits.field_names()) == {"names", "paths", "text_data"}
    env = small_env(family, obs_type="state").unwrapped
    env.reset(seed=0)
    lacking = set(filled_fields(env.model)) - set(filled_fields(scene.physics_model()))
    assert all(
        name.startswith("mesh_hull") for name in lacking
    )  # later releases', for large meshes


def test_an_edit_to_any_field_is_found_and_can_be_made_again(scene):
    sim, other = new_episode(scene).sim, new_episode(scene).sim
    for name in filled_fields(sim.model):
        unedited = copy.deepcopy(read(sim.model, name))
        write(sim.model, name, np.asarray(unedited == 0, unedited.dtype))
        assert list(sim.edits()) == [name]
        other.edit(sim.edits())
        np.testing.assert_array_equal(read(other.model, name), read(sim.model, name), name)
        write(sim.model, name, unedited)


@pytest.mark.filterwarnings("ignore:The edit to model")
@only_on_3_3
def test_each_edit_shows_alike_and_at_once_and_ends_with_its_model(scene, opengl):
    rigs = {renderer: new_rig(renderer) for renderer in ("cpu", "gl")}
    plain, the_rest = new_episode(scene), new_episode(scene)
    before = {renderer: picture(rig, plain) for renderer, rig in rigs.items()}
    assert set(filled_fields(plain.sim.model)) > SHOWN
    for name in filled_fields(plain.sim.model):
        if name not in SHOWN:
            edit((episode := new_episode(scene)).sim, name)
            assert (picture(rigs["cpu"], episode) == before["cpu"]).all(), name
            write(the_rest.sim.model, name, read(episode.sim.model, name))
            continue
        edit((episode := new_episode(scene)).sim, name)
        after = {renderer: picture(rig, episode) for renderer, rig in rigs.items()}
        assert psnr_db(after["cpu"], after["gl"]) > 30, name
        for renderer, rig in rigs.items():
            assert (after[renderer] != before[renderer]).any(), (name, renderer)
            assert (picture(new_rig(renderer), episode) == after[renderer]).all(), (name, renderer)
            assert (picture(rig, plain) == before[renderer]).all(), (name, renderer)
    for rig in (rigs["gl"], new_rig("gl")):
        assert (picture(rig, the_rest) == before["gl"]).all()


def test_a_new_upload_keeps_the_scenes_own_textures(scene, opengl):
    other = scene.retextured({"floor": stand_ins.texture(stand_ins.generator_for("floor"))})
    again = scene.retextured({"floor": stand_ins.texture(stand_ins.generator_for("again"))})
    rig, episode = new_rig("gl"), new_episode(other)
    picture(rig, new_episode(again))
    edit(episode.sim, "geom_size")
    np.testing.assert_array_equal(picture(rig, episode), picture(new_rig("gl"), episode))


@pytest.mark.parametrize(
    ("name", "value", "outcome"),
    [
        ("geom_type", int(KIND.mjGEOM_HFIELD), pytest.raises),
        ("geom_type", int(KIND.mjGEOM_MESH), pytest.raises),
        ("site_type", int(KIND.mjGEOM_PLANE), pytest.raises),
        ("geom_matid", 2, pytest.raises),
        ("mat_texid", 0, pytest.warns),
        ("geom_dataid", -1, pytest.warns),
        ("stat.extent", 0, pytest.raises),
        ("vis.map.zfar", 1, pytest.warns),
        (model_edits.PROJECTION, 1, pytest.warns),
        ("cam_intrinsic", 0.01, pytest.warns),
    ],
)
def test_what_cannot_be_drawn_is_named(scene, name, value, outcome):
    episode = new_episode(scene)
    write(episode.sim.model, name, np.full_like(read(episode.sim.model, name), value))
    with outcome(ValueError if outcome is pytest.raises else UserWarning, match=f"model.{name}"):
        picture(new_rig("cpu"), episode)


def test_a_mocap_body_is_drawn_where_it_has_been_put(scene):
    rig, moved, built_there = new_rig("cpu"), new_episode(scene), new_episode(scene)
    before = picture(rig, moved)
    moved.sim.data.mocap_pos[0, 0] += 0.5
    built_there.sim.model.geom_pos[-1, 0] += 0.5
    built_there.sim.model.geom_sameframe[-1] = 0
    for episode in (moved, built_there):
        episode.sim.update_observed()
    assert (picture(rig, moved) != before).any()
    np.testing.assert_array_equal(picture(rig, moved), picture(rig, built_there))


@only_on_3_3
def test_both_tile_a_background_on_a_plain_material_alike(opengl):
    keywords = {"perturb": "background=1", "cameras": "overlook", "image_size": 64}
    envs = [make("EBench-Dish-v0", renderer=name, **keywords) for name in ("cpu", "gl")]
    ours, theirs = (env.reset(seed=0)[0]["image_overlook"] for env in envs)
    assert psnr_db(ours, theirs) > 40
    assert draw_as_release(envs[0].unwrapped, "0.2.1") == []
    assert "stretched" in draw_as_release(envs[1].unwrapped, "0.2.1")[0]
    assert psnr_db(ours, envs[1].unwrapped.observe()["image_overlook"]) < 35
