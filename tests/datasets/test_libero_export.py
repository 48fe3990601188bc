"""`manipgym replay --format libero`."""

import json

import h5py
import numpy as np
import pytest

import manipgym
from manipgym.wrappers import RecordEpisodes
from support.demos import GOOD, STOVE, part, write_demos
from support.envs import make, psnr_db
from support.families import assert_same, small_env, wander


def test_its_arrays_are_the_originals(tmp_path):
    step = int(GOOD["drawn_step"])
    demo = part(GOOD, slice(step, step + 3))
    source = write_demos(tmp_path / "source" / f"{STOVE}_demo.hdf5", [demo, demo])
    manipgym.import_demos(source, tmp_path / "state", obs_type="state")
    manipgym.replay(tmp_path / "state", tmp_path / "out", format="libero", image_size=128)
    with h5py.File(tmp_path / "out" / f"{STOVE}_demo.hdf5") as file:
        data, ours = file["data"], file["data/demo_1"]
        assert (data.attrs["num_demos"], data.attrs["total"], ours.attrs["num_samples"]) == (
            2,
            6,
            3,
        )
        assert json.loads(data.attrs["problem_info"])["language_instruction"] == "turn on the stove"
        assert data.attrs["env_name"] == "Libero_Tabletop_Manipulation"
        assert_same([ours["states"][:], ours["actions"][:]], [demo["states"], demo["actions"]])
        assert_same(ours.attrs["init_state"], demo["states"][0])
        assert ours["rewards"][:].tolist() == ours["dones"][:].tolist() == [0, 0, 1]
        for key in ("robot_states", "obs/ee_states", "obs/joint_states"):
            theirs = GOOD[key.removeprefix("obs/")][step - 1 : step + 2]  # from after their action
            np.testing.assert_allclose(ours[key], theirs, atol=3e-3)
        for camera, frame in zip(("agentview", "eye_in_hand"), GOOD["frames"], strict=True):
            assert psnr_db(ours[f"obs/{camera}_rgb"][0], frame) >= 40


@pytest.mark.sweep
@pytest.mark.filterwarnings("ignore:LIBERO-plus.s asset pack")
@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("Libero-Goal-v0", {"task_ids": 7}),
        ("LiberoPlus-90-v0", {"task_ids": 0}),
        ("LiberoPlus-Goal-v0", {"task_ids": 2590}),
        ("Libero-Goal-v0", {"task_ids": 7, "perturb": "layout=1"}),
        ("LiberoPro-Goal-Task-v0", {"task_ids": 7}),
    ],
)
def test_an_export_imports_as_the_same_scene(env_id, keywords, tmp_path):
    with RecordEpisodes(make(env_id, obs_type="state", **keywords), tmp_path / "first") as env:
        wander(env, 2, seed=3)
    manipgym.replay(tmp_path / "first", tmp_path / "a.hdf5", format="libero", obs_type="state")
    manipgym.import_demos(tmp_path / "a.hdf5", tmp_path / "second", obs_type="state")
    first, second = (manipgym.read_episodes(tmp_path / name)[0] for name in ("first", "second"))
    assert_same(first["action"], second["action"])
    assert first.start().info["instruction"] == second.start().info["instruction"]
    poses = [episode.start().arrays["fixture_positions"] for episode in (first, second)]
    np.testing.assert_allclose(*poses, atol=1e-9)


def test_what_does_not_fit_is_refused_and_leaves_nothing(tmp_path):
    for name, family, keywords in [
        ("two", "libero", {"task_ids": 7}),
        ("two", "libero", {"task_ids": 8}),
        ("absolute", "libero", {"control_mode": "absolute"}),
        ("late", "libero", {"perturb": "action_delay=1"}),
    ]:
        with RecordEpisodes(
            small_env(family, obs_type="state", **keywords), tmp_path / name
        ) as env:
            wander(env, 1, seed=0)
    for root, out, message in [
        ("two", "a.hdf5", "holds one task"),
        ("two", "absolute", "Name a new folder"),
        ("absolute", "new", "in relative control"),
        ("late", "new", "action_delay"),
    ]:
        with pytest.raises(ValueError, match=message):
            manipgym.replay(tmp_path / root, tmp_path / out, format="libero", image_size=16)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["absolute", "late", "two"]
    manipgym.replay(tmp_path / "two", tmp_path / "new", format="libero", image_size=16)
    assert len(list(tmp_path.glob("new/libero_goal/*_demo.hdf5"))) == 2
