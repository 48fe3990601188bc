"""Our vector env against Gymnasium's."""

import copy
import multiprocessing
import pickle
import threading

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import manipgym
from manipgym.wrappers import ActionChunk, EBenchInterface

IDS = {
    "libero": ("Libero-Goal-v0", {"task_ids": "7,8", "perturb": "noise"}),
    "ebench": ("EBench-Generalist-v0", {"task_ids": "10,16"}),
}
SMALL = {"image_size": 24, "renderer": "cpu", "max_episode_steps": 3}


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, tuple | list) or getattr(theirs, "dtype", None) == np.dtype(object):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("chunk", [None, 2])
def test_it_gives_the_bits_of_sync_vector_env(family, mode, chunk):
    env_id, keywords = IDS[family]
    ours = manipgym.make_vec(
        env_id, 3, threads=3, autoreset_mode=mode, chunk=chunk, **keywords | SMALL
    )
    wrappers = [lambda env: ActionChunk(env, chunk)] if chunk else []
    theirs = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, wrappers, **keywords | SMALL)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    ours.action_space.seed(0)
    results, ended = [[envs.reset(seed=5) for envs in (ours, theirs)]], np.array([0, 1, 0], bool)
    for step in range(6):
        if step == 1 or (step and ended.any() and mode == AutoresetMode.DISABLED):
            mask = ended | [False, step == 1, False]
            results.append([envs.reset(options={"reset_mask": mask}) for envs in (ours, theirs)])
        actions = ours.action_space.sample()
        results.append([envs.step(actions) for envs in (ours, theirs)])
        ended = results[-1][1][2] | results[-1][1][3]
    assert sum(pair[1][3].sum() for pair in results if len(pair[1]) == 5) >= 3
    for pair in results:
        assert_same(*pair)
    ours.close()


class OddInfos(gym.Wrapper):
    def step(self, action):
        *outcome, info = self.env.step(action)
        odd = [{"a": 1}, {"a": 2.5}, {"b": None}, {"a": np.ones(2)}, {"a": {"c": True}}]
        return *outcome, info | odd[int(action[0])]


@pytest.mark.parametrize("kinds", [(0, 0), (0, 1), (1, 0), (0, 2), (2, 2), (3, 3), (4, 4), (4, 2)])
def test_infos_of_any_kind_are_merged_as_gymnasium_does(kinds):
    keywords = {"wrappers": [OddInfos], "obs_type": "state", "task_ids": 7}
    pair = (
        manipgym.make_vec("Libero-Goal-v0", 2, **keywords),
        gym.make_vec("Libero-Goal-v0", 2, "sync", **keywords),
    )
    for envs in pair:
        envs.reset(seed=0)
    for chosen in (kinds, (0, 0), kinds):
        assert_same(*(envs.step(np.outer(chosen, np.ones(7))) for envs in pair))


def test_an_env_left_over_draws_beside_the_others(monkeypatch):
    monkeypatch.setattr("manipgym.vector.env.core_count", lambda: 2)
    count = 3
    together = threading.Barrier(count, timeout=60)

    def meeting(env):
        return gym.wrappers.TransformReward(env, lambda reward: together.wait())

    envs = manipgym.make_vec("Libero-Goal-v0", count, wrappers=[meeting], task_ids=7, **SMALL)
    envs.reset(seed=0)
    assert sorted(envs.step(np.zeros((count, 7)))[1]) == list(range(count))


def test_images_bounds_take_no_memory_and_still_work():
    envs = manipgym.make_vec("EBench-Pen-v0", 2, **SMALL)
    space = envs.observation_space
    assert not any(space["image_top"].high.strides)
    assert space.contains(envs.reset(seed=0)[0])
    assert space.sample()["image_top"].std() > 50
    assert envs.single_observation_space["image_top"].high.flags.writeable


def test_options_and_snapshots_for_each_env():
    envs = manipgym.make_vec("Libero-Goal-v0", 2, obs_type="state", copy=False)
    first, info = envs.reset(seed=[4, 2], options=[{"task_id": 8}, {"task_id": 7, "init_state": 9}])
    assert (info["task_id"].tolist(), info["episode_seed"].tolist()) == ([8, 7], [4, 2])
    saved, actions = envs.snapshot(), np.ones((2, 7))
    future = copy.deepcopy(envs.step(actions))
    envs.restore(saved)
    assert_same(envs.step(actions), future)
    envs.reset(options=[{"snapshot": snapshot} for snapshot in saved[::-1]])
    assert envs.step(actions)[0] is first
    assert_same(first, future[0][::-1])


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_a_pickled_and_a_forked_one_have_the_same_future():
    envs = manipgym.make_vec("Libero-Goal-v0", 3, threads=3, task_ids=7, **SMALL)
    envs.reset(seed=0)
    actions = np.ones((3, 7))
    future = pickle.loads(pickle.dumps(envs)).step(actions)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_same(envs.step(actions), future), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert_same(envs.step(actions), future)


def test_bad_input_moves_no_env():
    envs = manipgym.make_vec("Libero-Goal-v0", 2, obs_type="state", task_ids=7)
    envs.reset(seed=0)
    for actions, message in ((np.zeros((3, 7)), "3 actions"), ([[0] * 7, [np.nan] * 7], "finite")):
        with pytest.raises(ValueError, match=message):
            envs.step(actions)
    assert [snapshot.step for snapshot in envs.snapshot()] == [0, 0]
    with pytest.raises(ValueError, match="no task_id 3"):
        envs.reset(options=[None, {"task_id": 3}])
    with pytest.raises(ValueError, match="arrays as observations"):
        manipgym.make_vec("EBench-Pen-v0", wrappers=[EBenchInterface])
