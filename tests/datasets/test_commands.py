"""`manipgym record`, `replay` and `merge`."""

import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import manipgym
from manipgym.commands import main
from manipgym.wrappers import RecordEpisodes, SoftReset
from support.envs import psnr_db
from support.families import TASKS, assert_same, small_env, wander

STOVE = {"task_ids": 7, "obs_type": "state"}


@pytest.fixture(scope="module")
def original(family, tmp_path_factory):
    root = tmp_path_factory.mktemp("recording")
    env = small_env(family, max_episode_steps=4, reward_type="dense", perturb="noise=fog:1")
    with RecordEpisodes(env, root, lossless=True) as env:
        return root, [wander(env, 4, seed) for seed in (0, 1)]


def command(*arguments, **options):
    line = [sys.executable, "-m", "manipgym", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, **options)


def nudge(path, key):
    table = pq.read_table(path)
    rows = table[key].to_pylist()
    rows[2][0] += 1e-6
    column = pa.array(rows, table[key].type)
    pq.write_table(table.set_column(table.column_names.index(key), key, column), path)


@pytest.mark.slow
def test_a_new_process_exits_with_1_only_on_a_mismatch(original, tmp_path):
    root = shutil.copytree(original[0], tmp_path / "copy")
    result = command("replay", root, "--workers", 2)
    assert (result.returncode, result.stdout[:6]) == (0, "2 of 2")
    nudge(manipgym.read_episodes(root)[1].files.rows, "action")
    result = command("replay", root, "--workers", 1)
    assert (result.returncode, result.stdout) == (1, "episode 1: action differs at step 2\n")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda files, _: nudge(files.steps, "action"), "state differs after step 2"),
        (lambda files, _: nudge(files.rows, "observation.state"), "observation.state differs"),
        (lambda files, _: files.start.write_bytes(b"PK"), "cannot be replayed"),
        (lambda files, _: files.rows.unlink(), "cannot be replayed"),
        (lambda files, _: [path.write_bytes(b"") for path in files.videos.values()], "cannot be"),
        (lambda a, b: [shutil.copy(b.videos[k], a.videos[k]) for k in a.videos], "at step 0"),
        (lambda a, b: shutil.copy(b.final_observation, a.final_observation), "final observation"),
    ],
)
def test_damage_is_found(original, damage, message, tmp_path):
    root = shutil.copytree(original[0], tmp_path / "copy")
    damage(*(episode.files for episode in manipgym.read_episodes(root)))
    mismatches = manipgym.replay(root).mismatches
    assert list(mismatches) == [0]
    assert message in mismatches[0]


def test_a_recording_cannot_name_code_to_import(original, tmp_path):
    root = shutil.copytree(original[0], tmp_path / "copy")
    path = manipgym.read_episodes(root)[0].files.summary
    path.write_text(json.dumps(json.loads(path.read_text()) | {"env_id": "this:CartPole-v1"}))
    with pytest.raises(ValueError, match="Unknown id"):
        manipgym.replay(root)
    assert "this" not in sys.modules


def test_drawing_anew_keeps_the_motion(original, family, tmp_path):
    options = [
        "--image-size",
        "24x40",
        "--depth",
        "--segmentation",
        "--lossless",
        "--workers",
        "1",
        "--perturb",
    ]
    assert (
        main(["replay", str(original[0]), "--out", str(tmp_path), *options, "camera=20,light"]) == 0
    )
    before, after = manipgym.read_episodes(original[0]), manipgym.read_episodes(tmp_path)
    for key in ("action", "observation.state", "next.reward"):
        assert_same(before[1][key], after[1][key])
    wishes = [episode.summary["final_info"]["perturb"] for episode in after]
    assert wishes[0] != wishes[1]
    assert "noise=fog:1" in wishes[1]
    direct = small_env(
        family, image_size=(24, 40), depth=True, segmentation=True, perturb=wishes[1]
    )
    expected = wander(direct, 4, seed=1)[0][3]
    camera, name = ("agentview", "image") if family == "libero" else ("top", "top_camera_view")
    video = "observation.images" if family == "libero" else "video"
    for ours, theirs in (("image", video), ("depth", "depth"), ("segmentation", "segmentation")):
        assert_same(after[1][f"{theirs}.{name}"][3], expected[f"{ours}_{camera}"])


def test_the_robomimic_export(original, tmp_path):
    root, played = original
    manipgym.replay(root, tmp_path / "demos.hdf5", format="robomimic")
    with h5py.File(tmp_path / "demos.hdf5") as file:
        assert (file["data"].attrs["total"], len(file["mask/failure"])) == (8, 2)
        assert json.loads(file["data"].attrs["env_args"])["type"] == 2
        demo, (observations, actions) = file["data/demo_1"], played[1]
        assert_same(demo["actions"][:], actions)
        assert demo["dones"][:].tolist() == [0, 0, 0, 1]
        assert len(demo["states"]) == demo.attrs["num_samples"] == 4
        for key in observations[0]:
            frames = np.array([observation[key] for observation in observations])
            assert_same([demo["obs"][key][:], demo["next_obs"][key][:]], [frames[:-1], frames[1:]])


def test_demonstrations_do_not_depend_on_the_workers_and_can_be_added_to(tmp_path):
    manipgym.record("Libero-Goal-v0", tmp_path / "one", episodes=1, **STOVE)
    manipgym.record("Libero-Goal-v0", tmp_path / "one", episodes=2, **STOVE)
    result = manipgym.record("Libero-Goal-v0", tmp_path / "two", episodes=3, workers=2, **STOVE)
    assert (result.episodes, result.successes) == (3, 3)
    one, two = (
        [e.files.rows.read_bytes() for e in manipgym.read_episodes(tmp_path / n)]
        for n in ("one", "two")
    )
    assert one == two
    assert (
        main(["merge", str(tmp_path / "one"), str(tmp_path / "two"), "--out", str(tmp_path)]) == 0
    )
    assert len(manipgym.read_episodes(tmp_path)) == 6


def test_state_demonstrations_become_pictures_and_a_curriculum(family, tmp_path):
    env_id, task_id = TASKS[family]
    manipgym.record(env_id, tmp_path / "state", episodes=1, task_ids=task_id, obs_type="state")
    (episode,) = manipgym.read_episodes(tmp_path / "state")
    assert episode.summary["is_success"]
    camera = {"libero": "wrist", "ebench": "left"}[family]
    manipgym.replay(tmp_path / "state", tmp_path / "pixels", image_size=32, cameras=camera)
    (drawn,) = manipgym.read_episodes(tmp_path / "pixels")
    frames = drawn[drawn.layout.video_keys[0]]
    assert len(frames) == len(episode)
    assert psnr_db(frames[0], frames[-1]) < 25
    *_, late = snapshots = episode.snapshots(every=20)
    assert [snapshot.step for snapshot in snapshots] == list(range(0, len(episode), 20))
    env = SoftReset(small_env(family, obs_type="state"), pool=[late])
    assert_same(env.reset()[0], episode["observation.environment_state"][late.step])


@pytest.mark.slow
def test_noise_gives_failures_and_can_be_filtered(tmp_path):
    settings = {"task_ids": 8, "obs_type": "state", "action_noise": 0.6, "max_episode_steps": 150}
    mixed = manipgym.record("Libero-Goal-v0", tmp_path / "mixed", episodes=6, **settings)
    assert 0 < mixed.successes < mixed.episodes == 6
    good = manipgym.record(
        "Libero-Goal-v0", tmp_path / "good", episodes=2, successes_only=True, **settings
    )
    assert good.successes == good.episodes == 2


def test_a_users_policy_from_the_working_folder(tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Policy:\n"
        "    def reset(self, info): self.size = len(info['instruction']) / 100\n"
        "    def __call__(self, observation): return [[self.size] * 7, [0] * 7]\n"
    )
    options = [
        "--task-ids",
        "7",
        "--episodes",
        "2",
        "--steps",
        "3",
        "--image-size",
        "16",
        "--policy",
        "mine:Policy",
    ]
    result = command("record", "libero-goal", "--out", "data set", *options, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    actions = manipgym.read_episodes(tmp_path / "data set")[1]["action"]
    assert actions[:, 0].tolist() == pytest.approx([0.17, 0, 0.17])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("replay {}", "holds no episode"),
        ("record Libero-Goal-v0 --out {} --policy nowhere:f", "Cannot load the policy"),
        ("record Libero-Goal-v0 --out {} --policy best", "Unknown policy"),
        ("record Libero-Goal-v0 --out {} --action-noise -1", "action_noise must be"),
        ("record Libero-Goal-v0 --out {} --split test", "split is for EBench"),
        ("record EBench-Pen-v0 --out {} --episodes 0", "episodes must be 1 or more"),
        ("record Libero-Goal-v0 --out {} --episodes 1 --steps 1 --successes-only", "0 of 20"),
    ],
)
def test_errors(line, message, tmp_path, capsys):
    assert main([word.format(tmp_path) for word in f"{line} --workers 1".split()]) == 1
    assert message in capsys.readouterr().err


def test_runs_that_share_a_folder_take_different_seeds(tmp_path):
    def record(policy="random", **keywords):
        manipgym.record("Libero-Goal-v0", tmp_path, policy=policy, max_episode_steps=1, **keywords)

    def starting_another(observation):
        """Before either has stored anything."""
        if not has_started:
            has_started.append(True)
            record(episodes=2, **STOVE)
        return [0] * 7

    has_started = []
    record(starting_another, episodes=3, **STOVE)
    record(episodes=1, **STOVE)
    seeds = [e.summary["final_info"]["episode_seed"] for e in manipgym.read_episodes(tmp_path)]
    assert seeds == [3, 4, 0, 1, 2, 5]
    with pytest.warns(UserWarning, match="will be duplicates"):
        record(episodes=1, seed=5, **STOVE)


def test_lift2_is_recorded_and_redrawn_under_either_names(tmp_path):
    def video(name):
        (episode,) = manipgym.read_episodes(tmp_path / name)
        (key,) = episode.layout.video_keys
        return key, episode[key].tobytes()

    def redraw(root, out, **keywords):
        manipgym.replay(tmp_path / root, tmp_path / out, lossless=True, **keywords)
        return video(out)

    line = f"record {TASKS['ebench'][0]} --task-ids {TASKS['ebench'][1]} --episodes 1 --steps 2"
    line += " --policy random --cameras top --image-size 16 --lossless --workers 1 --out"
    assert main([*line.split(), str(tmp_path / "a"), "--camera-keys", "LeRobot"]) == 0
    key, frames = video("a")
    assert key == "observation.images.top"
    assert manipgym.replay(tmp_path / "a").mismatches == {}
    assert redraw("a", "b") == (key, frames)
    assert redraw("a", "c", camera_keys="ebench") == ("video.top_camera_view", frames)
    assert redraw("c", "d", camera_keys="lerobot") == (key, frames)
    assert main([*line.split(), str(tmp_path / "a")]) == 1  # the default names do not fit
    assert main([*line.split(), str(tmp_path / "e"), "--camera-keys", "openpi"]) == 1
    assert len(manipgym.read_episodes(tmp_path / "a")) == 1
