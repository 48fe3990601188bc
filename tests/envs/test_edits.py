"""An edit takes effect at once and lasts until the next reset, on both robots."""

import copy
import pickle
import shutil

import numpy as np
import pytest

import manipgym
from manipgym.envs import mujoco
from manipgym.wrappers import RecordEpisodes, SoftReset
from support.envs import DATA, random_actions
from support.families import assert_same, small_env

LOOSE = {"libero": "akita_black_bowl_1_main", "ebench": "soap"}


def begun(family, **keywords):
    env = small_env(family, **keywords).unwrapped
    env.reset(seed=0)
    return env


def move_joints(env):
    env.data.qpos[3:5] += 0.3
    mujoco.mj_forward(env.model, env.data)


def edit_model(env):
    """With fields that episodes write themselves, and one from each of the model's structs."""
    model = env.model
    model.body_pos[model.body_weldid == 0, 1] += 0.01 * (np.flatnonzero(model.body_weldid == 0) > 0)
    model.site_rgba[:, 3], model.mat_rgba[:, 0] = 0.5, 0.1
    model.dof_damping += 1
    model.opt.gravity[0], model.opt.impratio = 1, 3
    model.vis.headlight.ambient, model.stat.extent = 0.5, 9


def play(env, steps=2):
    return [env.step(action / 3) for action in random_actions(env, steps, 1)]


@pytest.mark.parametrize("is_forwarded", [True, False])
def test_edited_joints_are_seen_at_once(family, is_forwarded):
    def edited(**keywords):
        env = begun(family, **keywords)
        env.data.qpos[3:5] += 0.3
        env.data.qpos[env.model.jnt_qposadr[env.model.body(LOOSE[family]).jntadr[0]] + 2] += 0.1
        if is_forwarded:
            mujoco.mj_forward(env.model, env.data)
        return env

    env = edited(render_mode="rgb_array")
    truth = mujoco.MjData(env.model)
    truth.qpos = env.data.qpos
    mujoco.mj_forward(env.model, truth)
    name, camera = {"libero": ("wrist", "robot0_eye_in_hand"), "ebench": ("left", "left")}[family]
    pose = np.linalg.inv(edited().camera_matrices(name).world_to_camera)
    np.testing.assert_allclose(pose[:3, 3], truth.camera(camera).xpos, atol=1e-9)
    state, fields = edited(obs_type="state").observe(), env.state_spec.slices
    np.testing.assert_allclose(state[fields["robot_joints"]][:9], truth.qpos[:9], atol=1e-6)
    assert np.float32(truth.body(LOOSE[family]).xpos[2]) in state

    other = begun(family, render_mode="rgb_array")
    old = other.observe()
    other.restore(edited().snapshot())
    assert_same(env.render(), other.render())
    assert_same(new := edited().observe(), other.observe())
    assert all((new[key] != old[key]).any() for key in ("agent_pos", f"image_{name}"))
    if family == "libero":
        np.testing.assert_allclose(
            new["agent_pos"][:3], truth.site("gripper0_grip_site").xpos, 1e-6
        )


def test_looking_changes_no_future(family):
    first, second, third = (begun(family, obs_type="state", reward_type="dense") for _ in range(3))
    assert first.data.time == third.episode.sim.data.time
    assert_same(first.observe(), third.observe())
    assert_same(play(first), play(third))
    play(second)
    move_joints(first), move_joints(second)
    first.observe()
    third.restore(first.snapshot())
    assert_same(future := play(second), play(first))
    assert_same(future, play(third))


def test_a_joint_that_is_no_number_is_not_drawn_and_ends_the_episode(family, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # for MuJoCo's log
    env = begun(family)
    before = env.observe()
    env.data.qpos[-3] = np.nan
    assert_same(env.observe(), before)
    assert play(env, 1)[0][4]["end_reason"] == "unstable"


def test_copies_and_branches_keep_edits_to_the_model_and_resets_do_not(family):
    env, plain = SoftReset(small_env(family)), begun(family)
    unedited = plain.observe(), play(plain)
    env.reset(seed=0)
    base = env.unwrapped
    earlier = base.snapshot()
    edit_model(base)
    later, copies = base.snapshot(), [copy.deepcopy(base), pickle.loads(pickle.dumps(base))]
    edited = base.observe(), play(base)
    assert all((edited[0][key] != unedited[0][key]).any() for key in edited[0] if "image" in key)
    for each in copies:
        assert_same((each.observe(), play(each)), edited)
    for snapshot in (earlier, later):
        base.restore(snapshot)
        assert_same((base.observe(), play(base)), edited)
    assert plain.fork(later, base.model).sim.model.opt.impratio == 3
    plain.restore(later)
    assert_same((plain.observe(), play(plain)), unedited)
    assert_same((env.reset(seed=0)[0], play(env)), unedited)
    edit_model(base)
    assert_same((env.reset(options={"snapshot": later})[0], play(env)), unedited)


def test_another_seeds_snapshot_moves_only_the_fixtures_that_are_unedited():
    env, other = begun("libero", obs_type="state"), begun("libero", obs_type="state")
    other.reset(seed=1)
    stove, cabinet = "flat_stove_1_main", "wooden_cabinet_1_main"
    assert (env.model.body(cabinet).pos != other.model.body(cabinet).pos).any()
    env.model.body(stove).pos = 1, 2, 3
    env.restore(other.snapshot())
    assert env.model.body(stove).pos.tolist() == [1, 2, 3]
    assert_same(env.model.body(cabinet).pos, other.model.body(cabinet).pos)


def record_with_edits(family, root, **keywords):
    """Returns what the env observed before each step."""
    with RecordEpisodes(small_env(family, **keywords), root, lossless=True) as env:
        base, seen = env.unwrapped, []
        env.reset(seed=0)
        gravity = base.model.opt.gravity.copy()
        edits = [
            lambda: edit_model(base),
            lambda: base.data.xfrc_applied[-1].fill(0.3),
            lambda: mujoco.mj_forward(base.model, base.data),
            lambda: (base.model.cam_mode.fill(3), base.model.cam_targetbodyid.fill(5)),
            lambda: np.copyto(base.model.opt.gravity, gravity),
            lambda: move_joints(base),
            lambda: None,
        ]
        for edit, action in zip(edits, random_actions(env, len(edits), 0), strict=True):
            edit()
            seen.append(base.observe())
            env.step(action / 3)
        env.reset(seed=0)
        assert base.data.time > 0  # which is no edit
        play(env)
    return seen


def test_an_edited_recording_replays_and_is_drawn_anew(family, tmp_path):
    camera = {"libero": "agentview", "ebench": "overlook"}[family]
    seen = record_with_edits(family, tmp_path / "first", cameras=camera, reward_type="dense")
    assert manipgym.replay(tmp_path / "first", tmp_path / "again", lossless=True).mismatches == {}
    for root in (tmp_path / "first", tmp_path / "again"):
        episodes = manipgym.read_episodes(root)
        facts = [(len(episode), episode.summary["is_edited"]) for episode in episodes]
        assert facts == [(5, True), (2, True), (2, False)]
        frames = np.concatenate([each[each.layout.video_keys[0]] for each in episodes[:2]])
        assert_same(frames, np.array([observation[f"image_{camera}"] for observation in seen]))
        assert manipgym.replay(root).mismatches == {}


def test_an_edit_to_the_structure_is_flagged_and_never_made_from_a_file(tmp_path):
    with RecordEpisodes(small_env("ebench", obs_type="state"), tmp_path) as env:
        env.reset(seed=0)
        env.unwrapped.model.name_geomadr[0] += 1
        with pytest.warns(UserWarning, match="will not replay: model.name_geomadr"):
            play(env)
    (episode,) = manipgym.read_episodes(tmp_path)
    assert len(episode["action"]) == 2
    assert "structure" in manipgym.replay(tmp_path).mismatches[0]
    for arrays, complaint in [
        ({"0/geom_condim": [[0, 99]]}, "cannot become 99"),
        ({"0/body_mass": [[1e6, 1]]}, "do not fit"),
        ({"0/__class__": [[0, 1]]}, "has no model.__class__"),
        ({"format_version": 2}, "Upgrade manipgym"),
    ]:
        np.savez(episode.files.edits, **{"format_version": 1} | arrays)
        with pytest.raises(ValueError, match=complaint), episode.make_env() as env:
            env.reset(options={"snapshot": episode.start()})


def test_edits_of_format_1_are_made_again(tmp_path):
    shutil.unpack_archive(DATA / "recording_edits_format_1.zip", tmp_path)
    episode = manipgym.read_episodes(tmp_path)[0]
    with episode.make_env() as env:
        env.reset(options={"snapshot": episode.start()})
        assert env.unwrapped.model.opt.gravity[0] == 1
        *_, (observation, *_) = map(env.step, episode.actions())
        assert env.unwrapped.model.opt.gravity[0] == 0
    # Not to the bit: that holds only on the platform and versions that recorded it.
    final = episode.final_observation()["observation.state"]
    np.testing.assert_allclose(observation["agent_pos"], final, atol=1e-5)
