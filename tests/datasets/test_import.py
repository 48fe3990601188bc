"""`manipgym import`, against demonstrations that the original LIBERO made and drew."""

import json
import shutil

import gymnasium as gym
import h5py
import numpy as np
import pytest

import manipgym
from manipgym.assets.task_data import task_data
from manipgym.commands import import_, main
from manipgym.datasets.importing import busy_steps
from manipgym.wrappers import RecordEpisodes, SoftReset
from support.demos import DEMOS, FAILED, GOOD, STOVE, part, write_demos
from support.envs import DATA, only_on_3_3, psnr_db
from support.families import assert_same
from support.shared import HUMAN_DEMO, needs_human_demo

NAME = "turn_on_the_stove_demo.hdf5"
VIDEOS = ("observation.images.image", "observation.images.image2")
SHORT = [part(GOOD, slice(-4, None)), part(FAILED, slice(4, 8))]


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("import")
    write_demos(folder / NAME, [GOOD, FAILED])
    result = manipgym.import_demos(folder, folder / "out", obs_type="state")
    assert (result.episodes, result.successes) == (2, 1)
    return manipgym.read_episodes(folder / "out")


def blind(source, out, **keywords):
    return manipgym.import_demos(source, out, obs_type="state", **keywords)


def states_of(episode):
    with episode.make_env(obs_type="state") as env:
        env.reset(options={"snapshot": episode.start()})
        rows = []
        for action in episode.actions():
            rows.append(env.unwrapped.get_sim_state())
            env.step(action)
    return np.array(rows)


def format_of(root):
    return json.loads((root / "manipgym/dataset.json").read_text())["format_version"]


@pytest.mark.parametrize(
    "key", [pytest.param(key, marks=[] if STOVE in key else pytest.mark.sweep) for key in DEMOS]
)
def test_frames_are_the_originals(key, tmp_path, record_property):
    demo, step = DEMOS[key], int(DEMOS[key]["drawn_step"])
    path = write_demos(tmp_path / f"{key[:-2]}_demo.hdf5", [part(demo, slice(step - 1, step + 1))])
    options = {"image_size": 128, "image_orientation": "raw", "lossless": True}
    manipgym.import_demos(path, tmp_path / "out", **options)
    (episode,) = manipgym.read_episodes(tmp_path / "out")
    figures = [
        psnr_db(episode[v][1], frame) for v, frame in zip(VIDEOS, demo["frames"], strict=True)
    ]
    record_property("psnr_db", figures)
    assert min(figures) >= 40
    assert episode["next.success"][0] == demo["successes"][step]


def test_a_row_has_its_state_and_the_action_taken_from_it(imported):
    for episode, demo in zip(imported, (GOOD, FAILED), strict=True):
        assert_same(states_of(episode), demo["states"])
        assert_same(np.array(list(episode.actions())), demo["actions"])
        assert_same(episode["next.success"][:-1], demo["successes"][1:])
        # The file's observations are from after their action, less one substep.
        final = episode.final_observation()["observation.state"]
        after = np.vstack([episode["observation.state"][1:], final])
        np.testing.assert_allclose(after[:, :3], demo["ee_states"][:, :3], atol=1e-3)
    assert [episode.summary["source"]["demo"] for episode in imported] == [0, 1]


def test_states_are_set_even_where_the_actions_lead_elsewhere(tmp_path):
    path = write_demos(tmp_path / NAME, [SHORT[1] | {"actions": -SHORT[1]["actions"]}])
    blind(path, tmp_path / "out")
    (episode,) = manipgym.read_episodes(tmp_path / "out")
    assert_same(states_of(episode), SHORT[1]["states"])


@only_on_3_3
def test_snapshots_start_a_plain_env_that_finishes_the_task(imported):
    snapshots = imported[0].snapshots(every=70)
    env = SoftReset(gym.make("Libero-Goal-v0", obs_type="state"), pool=[snapshots[1]])
    env.reset()
    assert_same(env.unwrapped.get_sim_state(), GOOD["states"][70])
    first = int(np.argmax(GOOD["successes"]))
    verdicts = [env.step(action)[4]["is_success"] for action in GOOD["actions"][70:first]]
    assert verdicts == GOOD["successes"][71 : first + 1].tolist()
    np.testing.assert_allclose(
        env.unwrapped.get_sim_state()[:10], GOOD["states"][first, :10], atol=1e-4
    )


def test_it_is_checked_redrawn_and_merged(tmp_path):
    path, out = write_demos(tmp_path / NAME, SHORT), tmp_path / "out"
    pictures = ["--image-size", "24x32", "--depth", "--segmentation", "--lossless", "--workers=1"]
    assert main(["import", str(path), "--out", str(out), "--perturb=camera", *pictures]) == 0
    assert main(["replay", str(out), "--out", str(tmp_path / "again"), *pictures]) == 0
    manipgym.merge([out, tmp_path / "again"], tmp_path / "both")
    assert manipgym.replay(tmp_path / "both").mismatches == {}
    first, second, again, _ = manipgym.read_episodes(tmp_path / "both")
    assert first["depth.image"].shape == first["segmentation.image2"].shape == (4, 24, 32)
    assert first.summary["final_info"]["perturb"] != second.summary["final_info"]["perturb"]
    assert_same(first[VIDEOS[0]], again[VIDEOS[0]])
    assert_same(states_of(again), SHORT[0]["states"])
    shutil.copy(second.files.states, first.files.states)
    second.files.states.unlink()
    assert list(manipgym.replay(tmp_path / "both", frames=False).mismatches) == [0, 1]


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.sweep)])
def test_a_stopped_import_resumes_as_if_it_had_not_been(workers, tmp_path, monkeypatch):
    path = write_demos(tmp_path / NAME, {2: SHORT[0], 10: SHORT[1]})
    copy = import_.append

    def copy_and_stop(*arguments, **keywords):
        copy(*arguments, **keywords)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(import_, "append", copy_and_stop)
        blind(path, tmp_path / "one")
    result = blind([path, path], tmp_path / "one")
    assert (result.episodes, result.already_there) == (1, 1)
    blind(path, tmp_path / "two", workers=workers)
    one, two = (manipgym.read_episodes(tmp_path / name) for name in ("one", "two"))
    assert [e.files.rows.read_bytes() for e in one] == [e.files.rows.read_bytes() for e in two]
    assert [episode.summary["source"]["demo"] for episode in one] == [2, 10]
    seeds = (0, 1, 1)
    added = [blind(path, tmp_path / "one", episodes=2, perturb="camera", seed=s) for s in seeds]
    assert [result.episodes for result in added] == [1, 1, 0]
    with pytest.raises(ValueError, match="Cannot add to the dataset"):
        manipgym.import_demos(path, tmp_path / "one", image_size=16)


def test_idle_actions_and_failures_are_dropped(tmp_path):
    actions = np.zeros((7, 7))
    actions[:, 6], actions[[1, 5], 0] = [-1, -1, -1, 1, 1, 1, 1], 0.5
    actions[4, :6] = 4e-5
    assert busy_steps(actions) == [1, 3, 5]
    good, idle = part(GOOD, slice(-7, None)) | {"actions": actions}, part(FAILED, slice(3))
    undone = SHORT[0] | {"states": np.vstack([GOOD["states"][-2:], GOOD["states"][:2]])}
    path = write_demos(tmp_path / NAME, [SHORT[1], good, idle, undone])
    result = blind(path, tmp_path / "out", drop_idle=True, successes_only=True)
    assert (result.episodes, result.frames, result.dropped) == (1, 3, 3)
    assert_same(states_of(manipgym.read_episodes(tmp_path / "out")[0]), good["states"][[1, 3, 5]])


def test_a_regenerated_file_gets_a_warning(imported, tmp_path):
    path = write_demos(tmp_path / NAME, {3: SHORT[1] | {"model_file": None}})
    with pytest.warns(UserWarning, match="placed only approximately"):
        blind(path, tmp_path / "out")
    guess = manipgym.read_episodes(tmp_path / "out")[0].start().arrays["fixture_positions"]
    assert 0 < np.abs(guess - imported[1].start().arrays["fixture_positions"]).max() <= 0.021


def test_pictures_are_never_read(tmp_path):
    path = write_demos(tmp_path / NAME, SHORT[:1])
    with h5py.File(path, "r+") as file:  # 500 GB, in a file that does not exist
        shape, store = (10**7, 128, 128, 3), [("absent", 0, h5py.h5f.UNLIMITED)]
        file.create_dataset("data/demo_0/obs/agentview_rgb", shape, "u1", external=store)
    assert blind(path, tmp_path / "out").frames == 4


@pytest.mark.sweep
def test_the_task_is_found_by_any_of_its_names(tmp_path):
    stock = task_data().problem_text(*STOVE.split("/"))
    edited = stock.replace("(Turnon flat_stove_1)", "(Open wooden_cabinet_1_top_region)")
    (tmp_path / "own.bddl").write_text(edited)
    cases = [
        ("Turn on the Stove_DEMO.H5", {}, {}, True),
        ("renamed.hdf5", {"bddl_file_name": f"libero/bddl_files/{STOVE}.bddl"}, {}, True),
        (NAME, {"bddl_file_name": "chiliocosm/old.bddl", "bddl_file_content": stock}, {}, True),
        (NAME, {"bddl_file_content": edited}, {}, False),
        (NAME, {}, {"bddl_file": tmp_path / "own.bddl"}, False),
    ]
    for number, (name, attributes, keywords, is_stock) in enumerate(cases):
        path = write_demos(tmp_path / str(number) / name, SHORT[:1], **attributes)
        blind(path.parent, path.parent / "out", **keywords)
        info = manipgym.read_episodes(path.parent / "out")[0].summary["final_info"]
        assert (info["task"] == "turn_on_the_stove") == info["is_success"] == is_stock


def changed(**arrays):
    return lambda path: write_demos(path, [SHORT[0], SHORT[1] | arrays])


def cut_short(path):
    path.write_bytes(write_demos(path, SHORT).read_bytes()[:-999])


def linked(path):
    with h5py.File(path, "w") as file:
        file["data"] = h5py.ExternalLink("other.hdf5", "data")


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        (NAME, cut_short, "cut short"),
        (NAME, lambda path: path.write_text("<html>"), "no HDF5 file"),
        (NAME, lambda path: h5py.File(path, "w").close(), "no group 'data'"),
        (NAME, linked, "links are not followed"),
        (NAME, changed(states=np.ones((4, 92))), r"demo_1 of .* is 79 finite numbers.*\(92,\)"),
        (NAME, changed(states=np.full((4, 79), np.nan)), "demo_1 of .* row 0 of its states"),
        (NAME, changed(actions=np.zeros((3, 7))), "demo_1 of .* it has 4 states"),
        (NAME, changed(model_file=b"<mujoco"), "demo_1 of .* not valid XML"),
        (NAME, changed(model_file=b"<mujoco/>"), "demo_1 of .* not of this env's task"),
        ("turn_on_the_oven_demo.hdf5", changed(), "'turn_on_the_oven' is an unknown task"),
        (NAME, lambda path: None, "is no file"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(name, write, message, tmp_path):
    write(bad := tmp_path / name)
    with pytest.raises(ValueError, match=message) as error:
        blind(bad, tmp_path / "out")
    assert str(bad) in str(error.value)
    assert not (tmp_path / "out").exists()


def test_a_recording_of_format_1_takes_an_import(tmp_path):
    shutil.unpack_archive(DATA / "recording_format_1.zip", tmp_path / "out")
    old = manipgym.read_episodes(tmp_path / "out")[0]
    with RecordEpisodes(old.make_env(), tmp_path / "out", lossless=True) as env:
        env.reset(seed=0)
        env.step(np.zeros(7))
    assert format_of(tmp_path / "out") == 1
    path = write_demos(tmp_path / NAME, SHORT[:1])
    manipgym.import_demos(path, tmp_path / "out", image_size=16, cameras="agentview", lossless=True)
    assert format_of(tmp_path / "out") == 2
    assert manipgym.replay(tmp_path / "out", episodes="1-2").mismatches == {}
    assert len(manipgym.read_episodes(tmp_path / "out")[0]["action"]) == len(old)


def test_a_recording_of_format_2_opens_and_takes_more(tmp_path):
    shutil.unpack_archive(DATA / "recording_format_2.zip", tmp_path)
    (episode,) = manipgym.read_episodes(tmp_path)
    assert episode[VIDEOS[0]].shape == (4, 16, 16, 3)
    assert_same(states_of(episode), SHORT[0]["states"])
    manipgym.record("Libero-Goal-v0", tmp_path, episodes=1, max_episode_steps=1, image_size=16)
    assert (len(manipgym.read_episodes(tmp_path)), format_of(tmp_path)) == (2, 2)


@needs_human_demo
@only_on_3_3
def test_a_human_demonstration_succeeds_where_it_does_upstream():
    demo, env = np.load(HUMAN_DEMO), gym.make("Libero-Spatial-v0", task_ids=0, obs_type="state")
    env.reset(seed=0, options={"state": demo["init_state_0"]})
    assert next(n for n, action in enumerate(demo["actions_0"], 1) if env.step(action)[2]) == 82
