"""The arenas' cameras and the user's, and the point cloud."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import manipgym
from manipgym.commands import main
from manipgym.envs import mujoco
from manipgym.policies.loading import needs_of
from manipgym.wrappers import ActionChunk, RecordEpisodes, UnifiedSpec
from support.episodes import FIXED_CAMERA, OWN_CAMERAS, SEVERAL_PERTURBS, further_keywords
from support.families import TASKS, assert_same, small_env, wander

SIDE = "side(position=0.3:1:1.5,look_at=0.2:0:0.8,fovy_deg=60)"


@pytest.fixture(params=["cpu", pytest.param("gl", marks=pytest.mark.sweep)])
def renderer(request):
    if request.param == "gl":
        request.getfixturevalue("opengl")
    return request.param


def test_a_camera_that_is_placed_like_the_wrists_shows_the_same(renderer):
    twin = {"position": (0.05, 0, 0), "quaternion": (0, 1, 1, 0), "fovy_deg": 75}
    cameras = [{"name": "twin", "body": "Robot0 right hand", **twin}, "wrist", "frontview"]
    keywords = {"renderer": renderer, "depth": True, "segmentation": True}
    seen = wander(small_env("libero", cameras=cameras, **keywords), 1)[0][-1]
    assert np.abs(seen["image_twin"] - seen["image_wrist"].astype(int)).mean() < 0.01
    assert_same(seen["segmentation_twin"], seen["segmentation_wrist"])
    np.testing.assert_allclose(seen["depth_twin"], seen["depth_wrist"], rtol=1e-5)
    plain = wander(small_env("libero", cameras="wrist,frontview", **keywords), 1)[0][-1]
    assert_same({key: seen[key] for key in plain}, plain)


def test_a_camera_looks_where_it_is_told_from_a_body_that_moves(family):
    held = "held(position=0.4:0:0.3, look_at=0:0:0, fovy_deg=30, body=%s)"
    label = {"libero": "akita_black_bowl_1", "ebench": "soap"}[family]
    env = small_env(family, cameras=[held % label, FIXED_CAMERA], image_size=(40, 60)).unwrapped
    env.reset(seed=0)
    body = env.data.body({"libero": f"{label}_main", "ebench": label}[family])
    env.data.joint(env.model.body_jntadr[body.id]).qpos[2] += 0.2
    for name, target, fovy_deg in (("held", body.xpos, 30), ("side", (0.2, 0, 0.8), 60)):
        intrinsics, world_to_camera = env.camera_matrices(name)
        pixel = intrinsics @ (world_to_camera @ [*target, 1])[:3]
        np.testing.assert_allclose(pixel[:2] / pixel[2], (29.5, 19.5))
        assert np.degrees(2 * np.arctan(20 / intrinsics[1, 1])) == pytest.approx(fovy_deg)
        assert world_to_camera[1, 2] < 0  # its y points down
    eye = np.linalg.inv(env.camera_matrices("held").world_to_camera)[:3, 3]
    np.testing.assert_allclose(eye, body.xpos + body.xmat.reshape(3, 3) @ (0.4, 0, 0.3))


class Surfaces:
    """MuJoCo's own rays, in the model that has the meshes."""

    def __init__(self, env):
        self._model = model = env.episode.scene.full_model()
        model.body_pos, model.body_quat = env.model.body_pos, env.model.body_quat
        alphas = np.where(model.geom_matid < 0, 1, model.mat_rgba[model.geom_matid, 3])
        model.geom_group[np.minimum(alphas, model.geom_rgba[:, 3]) < 0.995] = 5
        self._data, self._labels = mujoco.MjData(model), env.episode.scene.shape_labels
        self._data.qpos = env.episode.sim.observed_data.qpos
        mujoco.mj_kinematics(model, self._data)

    def miss_m(self, start, point):
        """How far from the point a ray through it first meets a surface, and that one's label."""
        groups, hit = np.array([0, 1, 1, 0, 0, 0], np.uint8), np.zeros(1, np.int32)
        share = mujoco.mj_ray(self._model, self._data, start, point - start, groups, True, -1, hit)
        return abs(share - 1) * np.linalg.norm(point - start) if share >= 0 else 9, self._labels[
            hit
        ]

    def nearest_m(self, point):
        steps = 0.003 * np.vstack([np.eye(3), -np.eye(3)])
        return min(self.miss_m(point + step, point)[0] for step in steps)


def test_points_lie_on_the_true_surfaces(family, renderer, record_property):
    own = {"libero": ["agentview", "wrist"], "ebench": ["top", "left"]}[family]
    cameras = [*own, "birdview", OWN_CAMERAS[family], SIDE]
    env = small_env(family, cameras=cameras, image_size=(18, 24), renderer=renderer).unwrapped
    wander(env, 3)
    surfaces = Surfaces(env)
    for name in (*own, "birdview", "held", "side"):
        eye = np.linalg.inv(env.camera_matrices(name).world_to_camera)[:3, 3].copy()
        points, _, labels = env.point_cloud(name)
        misses_m, hit = map(np.hstack, zip(*(surfaces.miss_m(eye, p) for p in points), strict=True))
        grazing = np.flatnonzero(misses_m > 0.002)  # such a ray may pass an outline on either side
        misses_m[grazing] = [surfaces.nearest_m(points[i].astype(float)) for i in grazing]
        record_property(name, [len(points), len(grazing), misses_m.max()])
        assert len(points) > 400 and len(grazing) < 4, name
        assert misses_m.max() < 0.002, name
        assert np.mean(hit == labels) > {"cpu": 0.99, "gl": 0.9}[renderer], name


@pytest.mark.parametrize("orientation", ["dataset", "upright", "raw"])
def test_observed_depth_gives_the_same_points_in_each_orientation(orientation):
    keywords = {"cameras": ["wrist", SIDE], "image_size": (20, 30)}
    env = small_env("libero", depth=True, image_orientation=orientation, **keywords).unwrapped
    blind = small_env("libero", obs_type="state", **keywords).unwrapped
    seen, _ = env.reset(seed=0)
    blind.reset(seed=0)
    points, colors = [], []
    for name in ("wrist", "side"):
        depth = seen[f"depth_{name}"]
        is_seen = env.upright(depth)[::-1] < 100
        points.append(env.upright(env.camera_matrices(name).unproject(depth))[::-1][is_seen])
        colors.append(env.upright(seen[f"image_{name}"])[::-1][is_seen])
    cloud = blind.point_cloud()
    np.testing.assert_allclose(cloud.points, np.concatenate(points), atol=1e-6)
    assert_same(cloud.colors, np.concatenate(colors))
    with pytest.raises(ValueError, match=r"shape \(20, 30\), not \(30, 20\)"):
        env.camera_matrices().unproject(depth.T)


@pytest.mark.parametrize(
    "typed",
    [
        [FIXED_CAMERA],
        FIXED_CAMERA | {"position": np.array([0.3, 1, 1.5]), "body": None},
        " side (FOVY-deg = 60.0; Position=(0.3, 1, 1.5), look_at=[0.2 -0 0.8],) ; Side,\n",
    ],
)
def test_descriptions_as_people_type_them(typed):
    assert small_env("libero", cameras=typed).unwrapped.keywords()["cameras"] == [SIDE]


@pytest.mark.parametrize(
    ("cameras", "message"),
    [
        ("side", "'frontview'.*describe your own"),
        (SIDE[:-1], "brackets"),
        ("side(0:1:1)", "Name each setting once"),
        ("side(position=0:1:1,position=0:1:2)", "Name each setting once"),
        ("side(position=0:1:1)", "look_at.*quaternion"),
        ("side(position=0:1,look_at=0:0:0)", "position .* 3 finite"),
        ("side(position=0:1:nan,look_at=0:0:0)", "NaN"),
        ("side(position=0:1:1,look_at=0:1:1)", "not its position"),
        ("side(position=0:1:1,look_at=0:0:1,up=0:1:0)", "across its line of sight"),
        ("side(position=0:1:1,quaternion=0:0:0:0)", "length 1"),
        ("side(position=0:1:1400,look_at=0:0:0)", "metres"),
        (FIXED_CAMERA | {"fovy_deg": 0.8}, "1 to 170"),
        (FIXED_CAMERA | {"fov": 60}, "'fovy_deg'"),
        (FIXED_CAMERA | {"name": "../a"}, "letters, digits"),
        (FIXED_CAMERA | {"name": "AgentView"}, "is taken"),
        (FIXED_CAMERA | {"name": "image2"}, "is taken"),
        ([SIDE, FIXED_CAMERA | {"fovy_deg": 50}], "is taken"),
        ({"agentview": {"position": (0, 1, 1)}}, "Unknown camera setting"),
        (["wrist"] * 33, "at most 32"),
    ],
    ids=lambda each: str(each)[:40],
)
def test_bad_descriptions(cameras, message):
    with pytest.raises(ValueError, match=message):
        small_env("libero", cameras=cameras)


def test_a_body_that_the_scene_lacks_refuses_the_reset():
    env = small_env("libero", cameras=FIXED_CAMERA | {"body": "right_hand"}).unwrapped
    with pytest.raises(ValueError, match="nearest are 'robot0_right_hand'"):
        env.reset(seed=0)
    assert not hasattr(env, "data")


@settings(max_examples=3)
@given(seed=st.integers(0, 2**40), perturb=SEVERAL_PERTURBS)
def test_recordings_replay(family, tmp_path_factory, seed, perturb):
    root = tmp_path_factory.mktemp("recording")
    env = small_env(family, depth=True, **further_keywords(family))
    with RecordEpisodes(env, root, lossless=True, camera_keys="lerobot") as env:
        seen = [env.reset(seed=seed, options={"perturb": perturb})[0]]
        seen += [env.step(0.01 * env.action_space.high)[0] for _ in range(5)]
    (episode,) = manipgym.read_episodes(root)
    for theirs, ours in {
        "observation.environment_state": "state",
        "observation.state": "agent_pos",
        "observation.images.held": "image_held",
        "depth.side": "depth_side",
    }.items():
        assert_same(episode[theirs], np.array([each[ours] for each in seen[:-1]]))
    assert manipgym.replay(root).mismatches == {}


def test_the_commands_record_redraw_and_export_with_them(tmp_path):
    env_id, task_id = TASKS["libero"]
    first, second = tmp_path / "first", tmp_path / "second"
    with RecordEpisodes(small_env("libero", cameras=[SIDE, OWN_CAMERAS["libero"]]), first) as env:
        seen, _ = wander(env, 2)
    top = "top(position=0:0:2,look_at=0:0:0)"
    options = f"--workers 1 --lossless --obs-type pixels_state --cameras Side,sideview,{top}"
    main(["replay", str(first), "--out", str(second), *options.split()])
    (episode,) = manipgym.read_episodes(second)
    assert episode.summary["keywords"]["cameras"] == [SIDE, "sideview", top]
    assert_same(episode["observation.images.side"][1], seen[1]["image_side"])
    for format in ("libero", "robomimic"):
        assert not manipgym.replay(second, tmp_path / f"{format}.hdf5", format=format).mismatches
    main(f"show {env_id} {task_id} --cameras {SIDE} --out {tmp_path / 'side.png'}".split())
    assert (tmp_path / "side.png").exists()


class Holding:
    def act_batch(self, batch):
        assert batch["image_side"].shape[1:] == (16, 16, 3)
        assert batch["state"].shape[1:] == (505,)
        return np.zeros((len(batch["state"]), 8))


def test_an_evaluation_shows_them_to_its_policy_and_says_so(tmp_path):
    env_id, task_id = TASKS["libero"]
    keywords = {"obs_type": "pixels_state", "control_mode": "joint", "image_size": 16}
    keywords |= {"task_ids": task_id, "episodes": 1, "max_steps": 2, "workers": 1}
    for cameras in (FIXED_CAMERA, SIDE):  # the second resumes the first
        summary = manipgym.evaluate(env_id, Holding(), tmp_path, cameras=cameras, **keywords)
    assert json.loads((tmp_path / "episodes.jsonl").read_text())["steps"] == 2
    for departure in (f"sees through {SIDE}", "sees the true state", "control_mode is joint"):
        assert departure in str(summary)


def test_a_lerobot_checkpoint_gets_the_cameras_and_state_that_it_was_trained_on(tmp_path):
    inputs = {"observation.environment_state": {"type": "ENV", "shape": [505]}} | {
        f"observation.images.{name}": {"type": "VISUAL", "shape": [3, 20, 30]}
        for name in ("image", "birdview", "side")
    }
    (tmp_path / "config.json").write_text(json.dumps({"type": "act", "input_features": inputs}))
    with pytest.raises(ValueError, match=r"looks at .*side"):
        needs_of(f"lerobot:{tmp_path}", "LIBERO")
    cameras = f"agentview,birdview,{SIDE}"
    wanted = needs_of(f"lerobot:{tmp_path}", "LIBERO", cameras).keywords_with({"cameras": cameras})
    boxes = small_env("libero", **wanted).observation_space
    assert boxes["state"].shape == (505,)
    assert boxes["image_side"].shape == boxes["image_birdview"].shape == (20, 30, 3)


def test_pixels_state_is_both_observations(family):
    both, pixels, state = (
        wander(small_env(family, obs_type=kind), 1)[0][-1]
        for kind in ("pixels_state", "pixels_agent_pos", "state")
    )
    assert_same(both, pixels | {"state": state})


def test_wrappers_and_vector_envs_keep_them(family):
    keywords = {"obs_type": "pixels_state", "cameras": [SIDE], "image_size": 16}
    env = UnifiedSpec(ActionChunk(small_env(family, **keywords), 2))
    seen, _ = wander(env, 1)
    assert seen[-1] in env.observation_space
    blind = UnifiedSpec(ActionChunk(small_env(family, obs_type="state"), 2))
    assert_same(seen[-1]["state"], wander(blind, 1)[0][-1])
    env_id, task_id = TASKS[family]
    envs = manipgym.make_vec(env_id, 2, task_ids=task_id, **keywords)
    assert_same(envs.reset(seed=0)[0]["image_side"][0], seen[0]["image_side"])
    assert_same(envs.call("point_cloud")[0].labels.dtype, np.dtype(np.uint8))
    envs.close()
