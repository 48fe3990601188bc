"""`reset(options={"state": row})`, and `get_sim_state`."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

import manipgym
from manipgym.wrappers import RecordEpisodes, SoftReset
from support.envs import only_on_3_3

ID, WAIT = "Libero-Goal-v0", np.array([0, 0, 0, 0, 0, 0, -1.0])
ACTIONS = np.random.default_rng(0).uniform(-1, 1, (3, 7))


@pytest.fixture(scope="module")
def env():
    with gym.make(ID, obs_type="state") as made:
        yield made.unwrapped


@pytest.fixture(scope="module")
def options(env):
    """Away from the home pose, where the controller's first reading matters."""
    env.reset(seed=1, options={"task_id": 7})
    for action in ACTIONS:
        env.step(action)
    return {"task_id": 7, "episode_seed": 1, "state": env.get_sim_state()}


def future(env):
    return np.array([env.step(action)[0] for action in ACTIONS]).tobytes()


@pytest.mark.parametrize("perturb", ["", "robot=300"])
@only_on_3_3
def test_waiting_in_a_stored_start_state_is_the_ordinary_reset(env, perturb):
    common, row = {"task_id": 7, "perturb": perturb}, env.tasks[7].start_states()[3]
    settled, _ = env.reset(seed=5, options=common | {"init_state": 3})
    _, info = env.reset(seed=5, options=common | {"state": row})
    assert env.get_sim_state().tobytes() == row.tobytes()
    assert info["init_state"] == -2
    assert [env.step(WAIT) for _ in range(10)][-1][0].tobytes() == settled.tobytes()


def test_snapshots_and_copies_have_the_same_future(env, options):
    first, info = env.reset(options=options)
    start, copy = env.snapshot(), pickle.loads(pickle.dumps(env))
    expected, later = future(env), env.snapshot()
    expected_later = future(env)
    env.restore(start)
    assert future(env) == future(copy) == expected
    assert env.reset(options={"snapshot": start})[0].tobytes() == first.tobytes()
    assert future(env) == expected
    env.reset(options=info | {"state": options["state"].tolist()})
    env.restore(later)
    assert future(env) == expected_later


def test_it_is_recorded_and_beats_a_pool(env, options, tmp_path):
    env.reset(seed=0)
    recorder = RecordEpisodes(SoftReset(env, [env.snapshot()]), tmp_path)
    recorder.reset(options=options)
    assert np.array_equal(env.get_sim_state(), options["state"])
    future(recorder)
    recorder.end_episode()
    assert manipgym.replay(tmp_path).mismatches == {}


def test_each_member_of_a_vector_env_takes_its_own(env, options):
    rows = [options["state"], env.tasks[7].start_states()[0]]
    envs = manipgym.make_vec(ID, 2, task_ids=7, obs_type="state")
    envs.reset(options=[{"state": row} for row in rows])
    assert np.array_equal(envs.call("get_sim_state"), rows)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"state": np.zeros(92)}, r"task 7 .* 79 finite numbers.* shape \(92,\)"),
        ({"state": np.full(79, np.nan)}, "NaN"),
        ({"state": np.full(79, 1e12)}, "over 1e"),
        ({"state": "first"}, "79 finite numbers"),
        ({"task_id": None}, "Give task_id"),
        ({"init_state": 0}, "both a state and an init_state"),
        ({"init_state": -2, "state": None}, "Give that too"),
    ],
)
def test_a_wrong_state_leaves_the_env_as_it_was(env, options, change, message):
    env.reset(options=options)
    with pytest.raises(ValueError, match=message):
        env.reset(options=options | change)
    assert np.array_equal(env.get_sim_state(), options["state"])


def test_it_is_never_ignored(env, options):
    with pytest.raises(ValueError, match="both a snapshot and a state"):
        env.reset(options=options | {"snapshot": env.snapshot()})
    with pytest.raises(ValueError, match="no option state"):
        gym.make("EBench-Pen-v0", obs_type="state").reset(options={"state": np.zeros(3)})
