"""Which episodes a run has, and in what order."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import gymnasium as gym

from manipgym._util import choices
from manipgym._util.imports import load
from manipgym.registry.benchmark import Episodes
from manipgym.registry.ids import BENCHMARKS, OWNERS, find_id, whole_id
from manipgym.registry.selection import tasks

MAX_EPISODES = 1_000_000


class Job(NamedTuple):
    """One episode."""

    env_id: str
    split: str
    """The env's keyword, or empty if it takes none. A dimension to perturb may follow a "+"."""
    task_id: int
    episode: int

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Job":
        return cls(record["env_id"], record["split"], record["task_id"], record["episode"])

    @property
    def key(self) -> "Job":
        """The same for all the ids that hold this episode."""
        return self._replace(env_id=whole_id(self.env_id))

    @property
    def env_split(self) -> str:
        return self.split.partition("+")[0]

    @property
    def dimension(self) -> str:
        return self.split.partition("+")[2]

    def __str__(self) -> str:
        place = f"{self.env_id} {self.split}".strip()
        return f"{place} task {self.task_id} episode {self.episode}"


Plan = dict[Job, Any]
"""Each episode's task, in the order of work."""


def ids_named(given: str | Iterable[str]) -> list[str]:
    """Our ids, upstream's names of suites and tracks, or `libero_plus` for its four suites."""
    text = given if isinstance(given, str) else " ".join(map(str, given))
    ids = [env_id for name in re.findall(r"[^\s,;\[\]'\"]+", text) for env_id in _ids_of(name)]
    if not ids:
        raise ValueError("Name an id or a suite, such as LiberoPlus-Spatial-v0 or libero_spatial.")
    if len(families := {find_id(env_id).benchmark.family for env_id in ids}) > 1:
        raise ValueError(
            f"{' and '.join(sorted(families))} have different robots. Give each a run of its own."
        )
    if len({find_id(env_id).benchmark.version for env_id in ids}) > 1:
        raise ValueError(
            f"{', '.join(ids[:4])} are of different versions, whose results are never pooled. "
            "Give each a run of its own."
        )
    return sorted(set(ids), key=lambda env_id: (whole_id(env_id), env_id))


def _ids_of(name: str) -> Sequence[str]:
    aliases = {choices.plain(a): ids for b in BENCHMARKS.values() for a, ids in b.aliases.items()}
    if name in gym.registry or (ids := aliases.get(choices.plain(name))) is None:
        return [find_id(name).name]
    if "_" not in name and choices.plain(f"{name}v0") in map(choices.plain, OWNERS):
        meanings = (f"{i} for {OWNERS[i].title}" for i in (ids[0], find_id(name).name))
        raise ValueError(f"{name!r} is ambiguous. Write {', or '.join(meanings)}.")
    return ids


def episodes_of(env_id: str) -> Episodes:
    return load(find_id(env_id).benchmark.episodes)()


def splits_named(env_id: str, given: str | Iterable[str] | None) -> list[str]:
    episodes = episodes_of(env_id)
    names = choices.names(given or find_id(env_id).keywords.get("split") or episodes.default_splits)
    if names and not episodes.splits:
        raise ValueError(f"{env_id} has no splits. Leave split out.")
    named = {choices.choose("split", name, episodes.splits) for name in names}
    return [name for name in episodes.splits if name in named]


def plan_of(ids: list[str], splits: list[str], episodes: int | None, **filters: Any) -> Plan:
    """Episodes that share a scene are neighbours."""
    found: dict[Job, tuple[Any, Job, Any]] = {}
    for env_id in ids:
        own = episodes_of(env_id)
        counts = own.counts(env_id, tasks(env_id, **filters), splits, episodes)
        if len(found) + sum(count for _, _, count in counts) > MAX_EPISODES:
            raise ValueError(f"A run may have {MAX_EPISODES:,} episodes. Ask for fewer.")
        for task, split, count in counts:
            for job in (Job(env_id, split, task.task_id, episode) for episode in range(count)):
                found.setdefault(job.key, ((whole_id(env_id), own.scene(task), job.key), job, task))
    return {job: task for _, job, task in sorted(found.values())}


def sampled(plan: Plan, count: int, seed: int) -> Plan:
    """Every so-manyth episode of a list by kind, so each kind keeps its share to within one."""
    if count > len(plan):
        raise ValueError(f"sample is {count:,}, but there are only {len(plan):,} episodes.")
    by_id = {env_id: episodes_of(env_id) for env_id in {job.env_id for job in plan}}

    def kind_then_chance(job: Job) -> tuple[Any, ...]:
        return job.split, by_id[job.env_id].stratum(plan[job]), chance(seed, job.key)

    ordered, start = sorted(plan, key=kind_then_chance), chance(seed, "start") % len(plan)
    chosen = {ordered[(start + number * len(plan)) // count] for number in range(count)}
    return {job: task for job, task in plan.items() if job in chosen}


def shuffled(plan: Plan, seed: int) -> Plan:
    return {job: plan[job] for job in sorted(plan, key=lambda job: chance(seed, job.key, "order"))}


def chance(*parts: object) -> int:
    """A number under 2**31 that is the same on every machine."""
    return int(hashlib.sha256("/".join(map(str, parts)).encode()).hexdigest()[:8], 16) >> 1


def read_shard(given: str | Sequence[int]) -> list[int]:
    """`i/n`. Shard n is shard 0, so that job arrays may count from 0 or from 1."""
    text = given if isinstance(given, str) else "/".join(map(str, given))
    parts = re.fullmatch(r"(?i)\s*(\d{1,9})\s*(?:/|:|,|of)\s*(\d{1,9})\s*", text)
    if not parts or not int(parts[1]) <= int(parts[2]) > 0:
        raise ValueError(f"Cannot read the shard {given!r}. Write i/n, such as 3/8.")
    return [int(parts[1]) % int(parts[2]), int(parts[2])]


def share_of(jobs: list[Job], shard: Sequence[int] | None) -> list[Job]:
    return jobs[shard[0] :: shard[1]] if shard else jobs
