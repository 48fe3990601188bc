"""Soft resets equal hard ones, and chunks equal single steps."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from manipgym.envs.ebench.episode import EBenchEpisode
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.render.cameras import Cameras
from manipgym.wrappers import ActionChunk, EBenchInterface, SoftReset, UnifiedSpec
from support.envs import make, random_actions
from support.families import assert_same, expert_steps, small_env

POOLS = {
    "libero": ("LiberoPlus-Goal-v0", [0, 700, 1900, 2200, 2500]),
    "ebench": ("EBench-Generalist-v0", [10, 16, 23]),
}
resets = st.tuples(
    st.just("reset"), st.none() | st.integers(0, 1), st.sampled_from(["", "noise,light"])
)
chunks = st.tuples(st.just("chunk"), st.integers(1, 4), st.integers(0, 99))
others = st.tuples(st.sampled_from(["save", "restore", "resume", "again"]))


@pytest.fixture
def calls(monkeypatch):
    """Counts of the work that the wrappers are there to save."""
    counts = {"start": 0, "observe": 0}

    def counted(owner, name):
        original = getattr(owner, name)

        def method(*arguments):
            counts[name] += 1
            return original(*arguments)

        monkeypatch.setattr(owner, name, method)

    counted(LiberoEpisode, "start"), counted(EBenchEpisode, "start"), counted(Cameras, "observe")
    return counts


def stepped(env, actions):
    rewards = []
    for action in actions:
        observation, reward, terminated, truncated, info = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            break
    return observation, sum(rewards), terminated, truncated, info | {"chunk_steps": len(rewards)}


@settings(max_examples=6)
@given(st.lists(resets | chunks | others, min_size=6, max_size=14), st.integers(0, 9))
def test_any_interleaving(family, moves, first_seed):
    env_id, task_ids = POOLS[family]
    keywords = {"task_ids": task_ids, "image_size": 32, "depth": True, "reward_type": "dense"}
    plain = make(env_id, max_episode_steps=6, **keywords)
    fast = ActionChunk(SoftReset(make(env_id, max_episode_steps=6, **keywords), capacity=3), 4)
    snapshots = {}

    def reset(seed, options_of):
        observation, info = plain.reset(seed=seed, options=options_of(plain))
        result = fast.reset(seed=seed, options=options_of(fast))
        assert_same(result, (observation, info | {"chunk_steps": 0}))
        for array in result[0].values():
            array[:] = 0  # which must not reach what is kept
        return info

    info = reset(first_seed, lambda _: None)
    for move, *arguments in [("save",), *moves, ("again",), ("chunk", 2, 0)]:
        if move == "reset":
            info = reset(arguments[0], lambda _, wish=arguments[1]: {"perturb": wish})
        elif move == "again":
            reset(None, lambda _, info=info: info)
        elif move == "resume":
            reset(None, lambda env: {"snapshot": snapshots[env]})
        elif move == "chunk":
            actions = random_actions(plain, *arguments)
            assert_same(fast.step(actions), stepped(plain, actions))
        for env in (plain, fast):
            if move == "save":
                snapshots[env] = env.unwrapped.snapshot()
            elif move == "restore":
                env.unwrapped.restore(snapshots[env])
        assert_same(fast.unwrapped.snapshot().arrays, plain.unwrapped.snapshot().arrays)


def test_a_repeated_reset_neither_settles_nor_draws_and_equals_a_rebuild(family, calls):
    env = SoftReset(small_env(family))
    results = [env.reset(seed=3) for _ in range(3)]
    assert calls == {"start": 1, "observe": 1}
    hard = small_env(family, hard_reset=True)
    assert_same(results[-1], hard.reset(seed=3))
    assert_same(env.step(hard.action_space.high), hard.step(hard.action_space.high))


def test_only_the_latest_starts_are_kept(calls):
    env = SoftReset(small_env("libero", obs_type="state"), capacity=2)
    for seed in (0, 1, 0, 2, 0, 1):
        env.reset(seed=seed)
    assert calls["start"] == 4


def test_autoresets_draw_from_the_pool(family, calls):
    def member():
        return SoftReset(small_env(family, obs_type="state", max_episode_steps=1), pool=3)

    envs = gym.vector.SyncVectorEnv([member], autoreset_mode=gym.vector.AutoresetMode.SAME_STEP)
    envs.reset(seed=0)
    results = [envs.step(envs.action_space.high) for _ in range(20)]
    assert len({result[4]["episode_seed"][0] for result in results}) == calls["start"] == 3
    observation, *_, info = results[-1]
    options = {
        "episode_seed": info["episode_seed"][0],
        "init_state": info.get("init_state", [None])[0],
    }
    assert_same(observation[0], small_env(family, obs_type="state").reset(options=options)[0])


def test_a_pool_of_snapshots(family):
    source, snapshots, states = small_env(family, obs_type="state"), [], set()
    source.reset(seed=0)
    for action in random_actions(source, 3, 0):
        states.add(source.step(action)[0].tobytes())
        snapshots.append(source.unwrapped.snapshot())
    env = SoftReset(small_env(family, obs_type="state"), pool=snapshots)
    assert {env.reset(seed=seed)[0].tobytes() for seed in range(12)} == states
    with pytest.raises(ValueError, match="No snapshot in the pool"):
        env.reset(options={"episode_seed": 1})


def test_kept_pictures_follow_a_change_of_size():
    env = SoftReset(small_env("libero"))
    env.reset(seed=0)
    assert UnifiedSpec(env, 20).reset(seed=0)[0]["image_main"].shape == (20, 20, 3)


def test_a_chunk_draws_once_and_stops_at_success(family, calls):
    source = small_env(family, obs_type="state")
    source.reset(seed=0)
    actions = np.array([action for action, _ in expert_steps(source)])
    env = ActionChunk(UnifiedSpec(small_env(family)), len(actions) + 5)
    env.reset(seed=0)
    padded = np.pad(actions, ((0, 5), (0, 17 - actions.shape[1])))
    observation, reward, terminated, _, info = env.step(padded)
    assert (reward, terminated, info["chunk_steps"], calls["observe"]) == (1, True, len(actions), 2)
    assert observation in env.observation_space
    assert_same(env.unwrapped.data.qpos, source.unwrapped.data.qpos)


def test_a_wrapper_that_needs_every_frame_gets_it():
    plain, inner = (gym.wrappers.FrameStackObservation(small_env("libero"), 3) for _ in range(2))
    chunked, actions = ActionChunk(inner, 4), random_actions(plain, 4, 0)
    plain.reset(seed=0), chunked.reset(seed=0)
    assert_same(chunked.step(actions), stepped(plain, actions))


def test_chunks_of_ebench_dictionaries():
    plain, inner = (EBenchInterface(small_env("ebench", cameras="left")) for _ in range(2))
    chunked = ActionChunk(inner, 2)
    actions = [{"control_type": "joint_position", "action": np.full(16, x)} for x in (0.01, 0.02)]
    plain.reset(seed=0), chunked.reset(seed=0)
    assert_same(chunked.step(actions), stepped(plain, actions))


@pytest.mark.parametrize(
    "chunk", [np.zeros(7), np.zeros((4, 7)), np.zeros((0, 7)), [[0] * 7, [np.nan] * 7], "go"]
)
def test_a_bad_chunk_changes_nothing(chunk):
    env = ActionChunk(small_env("libero", obs_type="state"), 3)
    env.reset(seed=0)
    with pytest.raises(ValueError, match=r"shape \(3, 7\)"):
        env.step(chunk)
    assert env.unwrapped.snapshot().step == 0
