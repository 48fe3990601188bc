"""An evaluated episode is the one that a plain loop over the env gives."""

import pickle

import numpy as np
import pytest

import manipgym
from manipgym.envs.episode import versions
from manipgym.envs.render.cameras import Cameras
from manipgym.evaluation import plan
from manipgym.evaluation.episodes import EpisodeWork
from manipgym.evaluation.settings import Settings
from manipgym.policies.client import Request
from manipgym.policies.host import PolicyHost
from manipgym.registry.ids import Registrations
from manipgym.runner.worker import Done, EpisodeWorker
from support.envs import make

CAMERA_VARIANT = plan.Job("LiberoPlus-Spatial-v0", "", 700, 0)


def player_for(job, protocol=None, built_in=None, **given):
    wanted = Settings.requested(job.env_id, {"renderer": "cpu"} | given, protocol=protocol)
    (task,) = manipgym.tasks(job.env_id, task_ids=job.task_id)
    work = EpisodeWork(wanted.resolved({job: task}), built_in)
    return EpisodeWorker(versions(), pickle.dumps((Registrations(), work)))


@pytest.mark.parametrize(
    ("protocol", "seed", "side", "limit"),
    [("openvla", 0, 256, 220), ("openpi", 7, 224, 220), ("lerobot", 1000, 360, 280)],
)
def test_the_protocols(protocol, seed, side, limit):
    player = player_for(CAMERA_VARIANT, protocol)
    first = player.start(CAMERA_VARIANT)
    assert (first.info["episode_seed"], first.info["init_state"]) == (seed, 0)
    assert first.info["instruction"].endswith("initstate 0")
    assert first.observation["image_wrist"].shape == (side, side, 3)
    record = player.resume(np.zeros((600, 7))).result.record
    assert (record["steps"], record["end_reason"], record["is_success"]) == (
        limit,
        "timeout",
        False,
    )
    later = player.start(CAMERA_VARIANT._replace(episode=3)).info
    assert (later["episode_seed"], later["init_state"]) == (seed + 3, 3)


def test_a_chunk_draws_one_frame_which_is_that_of_single_steps(monkeypatch):
    actions = np.random.default_rng(0).uniform(-1, 1, (8, 7))
    env = make(CAMERA_VARIANT.env_id, image_size=32)
    env.reset(seed=0, options={"task_id": CAMERA_VARIANT.task_id, "init_state": 0})
    *_, expected = [env.step(action)[0] for action in actions]
    player, drawn, observe = player_for(CAMERA_VARIANT, image_size=32), [], Cameras.observe
    monkeypatch.setattr(Cameras, "observe", lambda *a: drawn.append(a[1].step) or observe(*a))
    player.start(CAMERA_VARIANT)
    np.testing.assert_equal(player.resume(actions).observation, expected)
    assert drawn == [0, 8]


@pytest.mark.parametrize(
    "job",
    [plan.Job("Libero-Goal-v0", "", 7, 1), plan.Job("EBench-SoapToDish-v0", "val_unseen", 16, 2)],
)
def test_the_expert_succeeds_on_the_step_at_which_the_env_says_so(job):
    player = player_for(job, built_in="expert")
    turn = player.start(job)
    while not isinstance(turn, Done):
        turn = player.resume(None)
    turn = turn.result
    env = make(job.env_id, obs_type="state", **{"split": job.split} if job.split else {})
    start = {"episode" if job.split else "init_state": job.episode}
    env.reset(seed=job.episode, options={"task_id": job.task_id, **start})
    verdicts = [env.step(action)[4]["is_success"] for action in turn.actions]
    assert verdicts.index(True) + 1 == len(verdicts) == turn.record["steps"]
    assert (turn.record["is_success"], turn.record["score"]) == (True, 1.0)


def requests(step):
    return [Request(slot, step, np.full(3, slot), {"instruction": f"do {slot}"}) for slot in (4, 9)]


def test_a_policy_of_one_observation_remembers_each_episode_apart():
    class Counting:
        def __init__(self):
            self.seen = []

        def reset(self, info):
            self.seen.clear()

        def __call__(self, observation):
            self.seen.append(observation[0])
            return [sum(self.seen)] * 7

    host = PolicyHost(Counting, 7, None)
    firsts = [[chunk[0, 0] for chunk in host.answer(requests(step))] for step in (0, 1, 0)]
    assert firsts == [[4, 9], [8, 18], [4, 9]]


def batched(answer):
    return type("Batched", (), {"act_batch": lambda self, batch: answer})


def test_only_the_set_number_of_a_chunks_actions_run():
    chunks = np.arange(2 * 10 * 7).reshape(2, 10, 7)
    np.testing.assert_equal(PolicyHost(batched(chunks), 7, 5).answer(requests(0)), chunks[:, :5])


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (np.zeros(7), r"got 2 observations.*shape \(7,\)"),
        (None, "returned None"),
        (np.zeros((2, 6)), r"shape \(6,\)"),
        (np.zeros((2, 0, 7)), r"shape \(0, 7\)"),
        (np.zeros((2, 1, 1, 7)), r"shape \(1, 1, 7\)"),
        (np.full((2, 7), np.nan), "NaN"),
        (["left", "right"], "cannot read"),
    ],
)
def test_a_wrong_answer_says_what_was_expected(answer, fault):
    with pytest.raises(ValueError, match=f"{fault}.*Expected.* 7"):
        PolicyHost(batched(answer), 7, None).answer(requests(0))
