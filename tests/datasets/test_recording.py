"""What RecordEpisodes stores. tests/peers opens it with LeRobot itself."""

import json
import shutil
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest

import manipgym
from manipgym.wrappers import EBenchInterface, RecordEpisodes
from support.envs import DATA, make, psnr_db, random_actions
from support.families import assert_same, expert_steps, small_env, wander

WRIST = {
    "libero": ("image_wrist", "observation.images.image2"),
    "ebench": ("image_left", "video.left_camera_view"),
}


@pytest.mark.parametrize("size", [(64, 96), (45, 51)])
@pytest.mark.parametrize("lossless", [True, False])
def test_a_row_is_an_observation_and_the_action_taken_from_it(family, lossless, size, tmp_path):
    env = RecordEpisodes(small_env(family, image_size=size), tmp_path, lossless=lossless)
    with env:
        observations, actions = wander(env, 5)
    (episode,), (ours, theirs) = manipgym.read_episodes(tmp_path), WRIST[family]
    frames = np.array([observation[ours] for observation in observations])
    assert psnr_db(episode[theirs], frames[:-1]) > (140 if lossless else 32)
    assert_same(episode["action"], actions)
    assert_same(episode["observation.state"], np.array([o["agent_pos"] for o in observations[:-1]]))
    assert_same(episode.final_observation()[theirs], frames[-1])
    assert episode["next.done"].tolist() == [False] * 4 + [True]
    assert {"manipgym", "mujoco"} < set(episode.summary["versions"])


def test_ebenchs_keys_agree_with_each_other_and_with_its_interface(tmp_path):
    generator, observations = np.random.default_rng(0), []
    joints, base = generator.uniform(0, 0.04, (4, 16)), generator.uniform(-0.01, 0.01, (4, 3))
    with EBenchInterface(RecordEpisodes(small_env("ebench", cameras="left"), tmp_path)) as env:
        observations.append(env.reset(seed=0)[0])
        for row, motion in zip(joints, base, strict=True):
            action = {"control_type": "joint_position", "action": row, "base_motion": motion}
            observations.append(env.step(action)[0])
        poses = [[*pose, [0.02, 0.02]] for pose in observations[-1]["state.ee_pose"]]
        env.step({"control_type": "ee_pose", "action": poses})
    (episode,) = manipgym.read_episodes(tmp_path)
    for key in ("state.joints", "state.gripper", "state.base"):
        assert_same(episode[key], np.array([observation[key] for observation in observations]))
    live = np.concatenate([part for pose in observations[2]["state.ee_pose"] for part in pose])
    assert_same(episode["state.ee_pose"][2], live)
    arms = joints.reshape(4, 2, 8)[..., :6].reshape(4, 12)
    for key, expected in {
        "action.joints": arms,
        "action.joints_delta": np.diff(arms, axis=0, prepend=0),
        "action.base_delta": base,
        "action.base": base.cumsum(axis=0) - base,
    }.items():
        np.testing.assert_allclose(episode[key][:4], expected, atol=1e-7)
    assert manipgym.replay(tmp_path).mismatches == {}


def test_successes_only(tmp_path):
    with RecordEpisodes(
        small_env("libero", obs_type="state"), tmp_path, successes_only=True
    ) as env:
        wander(env, 3)
        env.reset(seed=1)
        length = len(expert_steps(env))
        (episode,) = manipgym.read_episodes(tmp_path)  # without waiting for the next reset
        env.step(env.action_space.low)
        wander(env, 3)
    assert len(manipgym.read_episodes(tmp_path)) == 1
    assert np.flatnonzero(episode["next.success"]).tolist() == [length - 1]
    assert (episode.summary["terminated"], episode.summary["truncated"]) == (True, False)


def test_appending_and_merging_give_the_statistics_of_all_rows(tmp_path):
    for folder, task_id, seed in (("a", 7, 0), ("a", 8, 1), ("b", 7, 2)):
        env = small_env("libero", task_ids=task_id)
        with RecordEpisodes(env, tmp_path / folder, lossless=True) as env:
            wander(env, 4 + seed, seed)
    assert manipgym.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "all") == 3
    episodes = manipgym.read_episodes(tmp_path / "all")
    assert np.concatenate([episode["index"] for episode in episodes]).tolist() == list(range(15))
    assert [episode["task_index"][0] for episode in episodes] == [0, 1, 0]
    statistics = json.loads((tmp_path / "all/meta/stats.json").read_text())
    for key, scale in (("action", 1), ("observation.images.image", 255)):
        values = np.concatenate([episode[key] for episode in episodes])
        values = values.reshape(-1, values.shape[-1]) / np.float64(scale)
        expected = [values.min(0), values.max(0), values.mean(0), values.std(0)]
        for name, figure in zip(("min", "max", "mean", "std"), expected, strict=True):
            np.testing.assert_allclose(np.ravel(statistics[key][name]), figure, atol=1e-6)
        np.testing.assert_allclose(
            np.ravel(statistics[key]["q90"]), np.quantile(values, 0.9, 0), atol=0.005
        )
    assert manipgym.replay(tmp_path / "all").mismatches == {}
    with pytest.raises(ValueError, match="being read from"):
        manipgym.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "a")


def test_each_frame_rate_gets_its_own_dataset(tmp_path):
    env = make("EBench-Generalist-v0", obs_type="state")
    with RecordEpisodes(env, tmp_path / "a") as env:
        for task_id in (16, 23, 10):
            env.reset(seed=0, options={"task_id": task_id})
            env.step(np.zeros(17))
    manipgym.merge(tmp_path / "a", tmp_path / "b")
    folders = [episode.root.name for episode in manipgym.read_episodes(tmp_path / "b")]
    assert folders == ["30fps", "30fps", "60fps"]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"image_size": 32}, r"image is \[48, 48, 3\] yuv420p there and \[32, 32, 3\]"),
        ({"image_orientation": "raw"}, "image_orientation is dataset there and raw here"),
        ({"control_mode": "absolute"}, "control_mode is relative there"),
    ],
)
def test_other_settings_are_refused_at_the_reset(keywords, message, tmp_path):
    with RecordEpisodes(small_env("libero"), tmp_path) as env:
        wander(env, 1)
    with pytest.raises(ValueError, match=message):
        RecordEpisodes(small_env("libero", **keywords), tmp_path).reset()


def test_someone_elses_data_is_left_alone(tmp_path):
    (tmp_path / "meta").mkdir()
    with pytest.raises(ValueError, match="did not record"):
        RecordEpisodes(small_env("libero"), tmp_path).reset()


def test_branches_are_left_out_and_a_jump_starts_a_new_episode(family, tmp_path):
    inner = gym.wrappers.RescaleAction(small_env(family), np.float32(0), np.float32(1))
    with RecordEpisodes(inner, tmp_path) as env:
        base, actions = env.unwrapped, random_actions(env, 4, 0).astype(float) / 3
        env.reset(seed=0)
        first = base.snapshot()
        env.step(actions[0])
        second = base.snapshot()
        base.step(actions[1]), base.restore(second)
        env.step(actions[2])
        base.restore(first)
        env.step(actions[3])
    episodes = manipgym.read_episodes(tmp_path)
    assert [len(episode) for episode in episodes] == [2, 1]
    np.testing.assert_allclose(episodes[0]["action"], 2 * actions[[0, 2]] - 1, atol=1e-6)
    assert manipgym.replay(tmp_path).mismatches == {}


def test_memory_stays_flat(tmp_path):
    keywords = {"image_size": 96, "depth": True, "cameras": "agentview", "max_episode_steps": -1}
    peaks = []
    with RecordEpisodes(small_env("libero", **keywords), tmp_path) as env:
        env.reset(seed=0)
        tracemalloc.start()
        for _ in range(3):
            tracemalloc.reset_peak()
            for _ in range(150):  # 10 MB of pictures
                env.step(np.zeros(7))
            peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[0] + 2e6
    assert manipgym.read_episodes(tmp_path)[0]["depth.image"].shape == (450, 96, 96)


def test_a_recording_of_format_1_opens_and_takes_more(tmp_path):
    shutil.unpack_archive(DATA / "recording_format_1.zip", tmp_path)
    panda, lift2 = manipgym.read_episodes(tmp_path)
    assert panda["observation.images.image"].shape == (3, 16, 16, 3)
    assert lift2["action.joints"].shape == (3, 12)
    for episode in (panda, lift2):
        # Not to the bit: that holds only on the platform and versions that recorded it.
        with RecordEpisodes(episode.make_env(), tmp_path, lossless=True) as env:
            env.reset(options={"snapshot": episode.start()})
            *_, (observation, *_) = map(env.step, episode.actions())
        final = episode.final_observation()["observation.state"]
        np.testing.assert_allclose(observation["agent_pos"], final, atol=1e-5)
    assert [episode.index for episode in manipgym.read_episodes(tmp_path)] == [0, 1, 0, 1]
    layout = tmp_path / "manipgym/dataset.json"
    layout.write_text(json.dumps(json.loads(layout.read_text()) | {"format_version": 3}))
    with pytest.raises(ValueError, match="Upgrade manipgym"):
        manipgym.read_episodes(tmp_path)
