"""The episodes that `view` finds in a folder."""

import collections
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym.datasets.episodes import RecordedEpisode, recorded_in
from manipgym.datasets.tables import rows_of
from manipgym.envs.base import base_of
from manipgym.envs.hooks import state_digest
from manipgym.evaluation.episodes import EpisodeWork, begin, final_state_of
from manipgym.evaluation.failures import file_of
from manipgym.evaluation.folder import Record, read_run
from manipgym.evaluation.plan import Job
from manipgym.evaluation.settings import Settings
from manipgym.policies.host import PolicyHost
from manipgym.policies.loading import Policy, built_in_named, load_policy
from manipgym.viewer.players import Clip


def clips_in(folder: Path, policy: str | Policy | None) -> tuple[list[Clip], str]:
    """And a line that says what they are."""
    if (folder / "run.json").is_file():
        return _failures(folder, policy)
    if not (episodes := recorded_in(folder)):
        raise ValueError(
            f"{folder} holds neither a recording nor an evaluation. Name the folder that was "
            "given to `manipgym record` or `manipgym evaluate` as --out."
        )
    if policy is not None:
        raise ValueError("A recording has its own actions. Leave policy out.")
    clips = [_recorded(number, episode) for number, episode in enumerate(episodes)]
    return clips, f"Episodes recorded in {folder}: {len(clips)}."


def _recorded(number: int, episode: RecordedEpisode) -> Clip:
    def start() -> tuple[gym.Env, Sequence[Any]]:
        env = episode.make_env()
        env.reset(options={"snapshot": episode.start()})
        return env, list(episode.actions())

    def ends_as_stored(env: gym.Env) -> bool:
        (last,) = collections.deque(rows_of(episode.files.steps), maxlen=1)
        return state_digest(base_of(env, "view")) == last["state_digest"]

    ending = "success" if episode.summary["is_success"] else "no success"
    title = f"{number}: {episode.summary['start']['info']['task']}, {ending}"
    return Clip(title, start, ends_as_stored)


def _failures(folder: Path, policy: str | Policy | None) -> tuple[list[Clip], str]:
    """A run keeps the actions of a few. The others are played again, if the policy is at hand."""
    run = read_run(folder)
    failed = [r for r in run.ordered_records() if not (r["error"] or r["is_success"])]
    if not failed:
        raise ValueError(f"No episode in {folder} has failed, so there is none to show.")
    # Any other name in run.json would have us import what a folder tells us to.
    if policy is None and run.settings.policy in ("expert", "random"):
        policy = run.settings.policy
    loaded = None if policy is None or run.settings.world_model else load_policy(policy)
    clips = [
        _failure(run.settings, record, path, loaded)
        for record in failed
        if (path := file_of(folder, record, ".npy")).exists() or loaded is not None
    ]
    cure = "Give the run's policy as --policy, to have the others played again."
    cure = "The others were played on a world model's frames." if run.settings.world_model else cure
    if not clips:
        raise ValueError(f"{folder} keeps the actions of none of its failures. {cure}")
    summary = f"Failures in {folder}: {len(clips)} of {len(failed)}."
    return clips, summary if len(clips) == len(failed) else f"{summary} {cure}"


def _failure(settings: Settings, record: Record, path: Path, policy: str | Policy) -> Clip:
    job = Job.of(record)

    def start() -> tuple[gym.Env, Sequence[Any]]:
        env = settings.env_for(job)
        size = env.action_spec.size
        actions = np.load(path) if path.exists() else _played_again(settings, job, policy, size)
        begin(env, job, settings)
        return env, list(actions)

    def ends_as_stored(env: gym.Env) -> bool:
        return final_state_of(base_of(env, "view")) == record["final_state"]

    place = " ".join(filter(None, (job.env_id, job.split)))
    how = record.get("failure") or record["end_reason"]
    title = f"task {job.task_id}, episode {job.episode}: {record['task']}, {how}, {place}"
    return Clip(title, start, ends_as_stored)


def _played_again(settings: Settings, job: Job, policy: str | Policy, size: int) -> np.ndarray:
    host = functools.cache(lambda: PolicyHost(policy, size, settings.chunk_steps))
    episode, answer = EpisodeWork(settings, built_in_named(policy))(job), None
    try:
        while True:
            request = episode.send(answer)
            answer = host().answer([request])[0] if request else None
    except StopIteration as end:
        return end.value.actions
