"""The wrappers in every order, in vector envs, and across the two robots."""

import copy
import functools
import itertools

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import manipgym
from manipgym.wrappers import ActionChunk, RecordEpisodes, RolloutGroups, SoftReset, UnifiedSpec
from support.families import TASKS, assert_same, small_env


def wrapped(family, root, order="rscu", **keywords):
    wrappers = {
        "r": functools.partial(RecordEpisodes, root=root, lossless=True),
        "s": SoftReset,
        "c": functools.partial(ActionChunk, size=2),
        "u": UnifiedSpec,
    }
    env = small_env(family, **{"max_episode_steps": 3} | keywords)
    return functools.reduce(lambda env, letter: wrappers[letter](env), order, env)


def test_every_order_gives_the_same_and_survives_its_spec(family, tmp_path):
    chunk, results = np.random.default_rng(0).uniform(-1, 1, (2, 17)), []
    for number, order in enumerate(itertools.permutations("rscu")):
        env = wrapped(
            family, tmp_path, order, cameras={"libero": "wrist", "ebench": "left"}[family]
        )
        with gym.make(env.spec) if number % 2 else env as env:
            results.append([env.reset(seed=1), env.step(chunk), env.step(chunk)])
        assert_same(results[-1], results[0])
    assert results[0][-1][3:4] == (True,)
    episodes = manipgym.read_episodes(tmp_path)
    assert [len(episode) for episode in episodes] == [3] * 24
    assert len({episode.files.steps.read_bytes() for episode in episodes}) == 1
    assert manipgym.replay(tmp_path, episodes=[0, 23]).mismatches == {}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("obs_type", ["state", "pixels_agent_pos"])
def test_gymnasiums_checker(family, obs_type, tmp_path):
    env = SoftReset(
        wrapped(family, tmp_path, "rcu", obs_type=obs_type, max_episode_steps=9), pool=2
    )
    check_env(env, skip_render_check=True)
    env.reset(seed=0)
    assert_same(copy.deepcopy(env).step(env.action_space.low), env.step(env.action_space.low))
    env.close()


@pytest.mark.parametrize("obs_type", ["state", "pixels", "pixels_agent_pos"])
@pytest.mark.parametrize("mode", ["relative", "absolute"])
def test_both_robots_get_the_same_spaces_by_default(obs_type, mode):
    panda, lift2 = (
        UnifiedSpec(gym.make(env_id, obs_type=obs_type, control_mode=mode))
        for env_id, _ in TASKS.values()
    )
    assert panda.observation_space == lift2.observation_space
    assert panda.action_space == lift2.action_space


def test_the_panda_stands_in_for_the_left_arm():
    plain, unified = small_env("libero", depth=True), UnifiedSpec(small_env("libero", depth=True))
    plain.reset(seed=0), unified.reset(seed=0)
    action = np.linspace(-1, 1, 17)
    own, shared = plain.step(action[:7])[0], unified.step(action)[0]
    assert shared in unified.observation_space
    assert_same(shared["agent_pos"], np.pad(own["agent_pos"], (0, 23)))
    assert_same(
        [shared["image_main"], shared["depth_wrist"]], [own["image_agentview"], own["depth_wrist"]]
    )
    assert not shared["image_overlook"].any()
    masks = [shared[f"{name}_mask"].tolist() for name in ("action", "agent_pos", "camera")]
    assert masks == [[1] * 7 + [0] * 10, [1] * 8 + [0] * 23, [1, 1, 0, 0]]


def test_state_fields_keep_their_meaning(family):
    env = UnifiedSpec(small_env(family, obs_type="state"))
    shared, own = env.reset(seed=0)[0], env.unwrapped.observe()
    side = "left_" if family == "ebench" else ""
    for name in ("{}grip_position", "object1_from_{}grip", "object1_rotation"):
        where = env.unwrapped.state_spec.slices[name.format(side)]
        assert_same(shared[env.state_spec.slices[name.format("left_")]], own[where])
    mask = shared[env.state_spec.slices["action_mask"]]
    assert mask.sum() == env.unwrapped.action_space.shape[0]
    assert np.count_nonzero(shared) == np.count_nonzero(own) + mask.sum()


@pytest.mark.parametrize("vector", [gym.vector.SyncVectorEnv, gym.vector.AsyncVectorEnv])
def test_one_vector_env_mixes_the_robots_and_records_them_all(vector, tmp_path):
    families = ["libero", "ebench", "libero"]
    envs = vector([functools.partial(wrapped, family, tmp_path) for family in families])
    envs.reset(seed=0)
    for _ in range(5):  # two episodes of two chunks, and the reset between them
        observations, *_ = envs.step(envs.action_space.high / 4)
    envs.close()
    assert observations["action_mask"].sum(axis=1).tolist() == [7, 17, 7]
    episodes = manipgym.read_episodes(tmp_path)
    assert sorted(episode.layout.fps for episode in episodes) == [20] * 4 + [30] * 2
    assert manipgym.replay(tmp_path).mismatches == {}


def test_groups_start_alike_after_any_reset(family):
    def member():
        return SoftReset(small_env(family, obs_type="state", max_episode_steps=1))

    envs = RolloutGroups(gym.vector.SyncVectorEnv([member] * 4), 2)
    starts = [envs.reset(seed=0)[0], envs.reset()[0]]
    envs.action_space.seed(0)
    apart = envs.step(envs.action_space.sample())[0]
    starts.append(envs.step(envs.action_space.sample())[0])  # an autoreset
    assert len(np.unique(apart, axis=0)) == 4
    assert len(np.unique(np.vstack(starts), axis=0)) == 6
    for start in starts:
        assert_same(start[[0, 2]], start[[1, 3]])
    envs.reset(seed=0)
    assert_same(envs.reset()[0], starts[1])
    with pytest.raises(ValueError, match="whole groups"):
        RolloutGroups(envs, 3)


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda env: SoftReset(env, pool=0), "pool must be 1 or more"),
        (lambda env: SoftReset(env, pool=[]), "pool is empty"),
        (lambda env: ActionChunk(env, 0), "size must be 1 or more"),
        (lambda env: UnifiedSpec(gym.wrappers.FlattenObservation(env)), "inside the wrappers"),
        (lambda env: SoftReset(gym.make("CartPole-v1")), "from a manipgym id"),
        (lambda env: UnifiedSpec(small_env("ebench", control_mode="joint")), "control_mode"),
        (lambda env: RecordEpisodes(env, __file__), "is a file"),
    ],
)
def test_bad_arguments(wrap, message):
    with pytest.raises(ValueError, match=message):
        wrap(small_env("libero"))
