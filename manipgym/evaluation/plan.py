"""Which episodes a run has, and in what order."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from manipgym._util import choices
from manipgym.registry.ebench.splits import SPLITS, episode_count
from manipgym.registry.held_out import TaskSplit, split_tasks
from manipgym.registry.ids import LIBERO_IDS, canonical_id
from manipgym.registry.selection import tasks

MAX_EPISODES = 1_000_000
_ALL_OF_EBENCH = "EBench-Generalist-v0"
_SUITE_IDS = {
    (entry.suite, entry.perturbed): env_id
    for env_id, entry in LIBERO_IDS.items()
    if not entry.category
}
LIBERO_PLUS_IDS = {suite: i for (suite, perturbed), i in _SUITE_IDS.items() if perturbed}
TRACK_IDS = {
    "mobile_manip": "EBench-MobileManip-v0",
    "table_top_manip": "EBench-TableTopManip-v0",
    "generalist": _ALL_OF_EBENCH,
}
_OTHER_NAMES = {
    **{name: [env_id] for name, env_id in (LIBERO_PLUS_IDS | TRACK_IDS).items()},
    "libero_90": ["LiberoPlus-90-v0"],
    "libero_plus": list(LIBERO_PLUS_IDS.values()),
}


class Job(NamedTuple):
    """One episode."""

    env_id: str
    split: str
    """EBench's, and empty for LIBERO."""
    task_id: int
    episode: int

    @classmethod
    def of(cls, record: dict[str, Any]) -> "Job":
        return cls(record["env_id"], record["split"], record["task_id"], record["episode"])

    @property
    def key(self) -> "Job":
        """The same for all the ids that hold this episode."""
        entry = LIBERO_IDS.get(self.env_id)
        return self._replace(
            env_id=_SUITE_IDS[entry.suite, entry.perturbed] if entry else _ALL_OF_EBENCH
        )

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
    if len({env_id in LIBERO_IDS for env_id in ids}) > 1:
        raise ValueError("LIBERO and EBench have different robots. Give each a run of its own.")
    return sorted(set(ids), key=lambda env_id: (Job(env_id, "", 0, 0).key, env_id))


def _ids_of(name: str) -> list[str]:
    others = {choices.plain(other): ids for other, ids in _OTHER_NAMES.items()}
    if (ids := others.get(choices.plain(name))) is None:
        return [canonical_id(name)]
    if "_" not in name and choices.plain(f"{name}v0") in map(choices.plain, LIBERO_IDS):
        raise ValueError(
            f"{name!r} is ambiguous. Write {ids[0]} for LIBERO-plus's variants, or "
            f"{canonical_id(name)} for the ten original tasks."
        )
    return ids


def splits_named(env_id: str, given: str | Iterable[str] | None) -> list[str]:
    allowed, usual = (TaskSplit._fields, []) if env_id in LIBERO_IDS else (SPLITS, ["test_mini"])
    named = {choices.choose("split", name, allowed) for name in choices.names(given or usual)}
    return [name for name in allowed if name in named]


def plan_of(ids: list[str], splits: list[str], episodes: int | None, **filters: Any) -> Plan:
    """Episodes that share a scene are neighbours."""
    found: dict[Job, tuple[Job, Any]] = {}
    for env_id in ids:
        counts = _counts(env_id, splits, episodes, filters)
        if len(found) + sum(count for _, _, count in counts) > MAX_EPISODES:
            raise ValueError(f"A run may have {MAX_EPISODES:,} episodes. Ask for fewer.")
        for task, split, count in counts:
            for episode in range(count):
                job = Job(env_id, split, task.task_id, episode)
                found.setdefault(job.key, (job, task))
    return dict(sorted(found.values(), key=lambda pair: _scene_order(*pair)))


def _counts(
    env_id: str, splits: list[str], episodes: int | None, filters: dict[str, Any]
) -> list[tuple[Any, str, int]]:
    selected = tasks(env_id, **filters)
    if env_id not in LIBERO_IDS:
        return [(t, split, _ebench_count(t, split, episodes)) for t in selected for split in splits]
    if splits:
        sides = split_tasks(Job(env_id, "", 0, 0).key.env_id)
        kept = {task_id for name in splits for task_id in getattr(sides, name)}
        selected = tuple(task for task in selected if task.task_id in kept)
        if not selected:
            raise ValueError(f"No selected task of {env_id} is in {splits[0]}. Widen the filters.")
    return [(task, "", episodes or 1) for task in selected]


def _ebench_count(task: Any, split: str, episodes: int | None) -> int:
    if split == "train":
        return episodes or 1
    return min(episode_count(task, split), episodes or MAX_EPISODES)


def _scene_order(job: Job, task: Any) -> tuple[Any, ...]:
    if job.split:
        return (job.key.task_id, job.key)
    return (job.key.env_id, task.base_name, task.category, job.key)


def sampled(plan: Plan, count: int, seed: int) -> Plan:
    """Every so-manyth episode of a list by kind, so each kind keeps its share to within one."""
    if count > len(plan):
        raise ValueError(f"sample is {count:,}, but there are only {len(plan):,} episodes.")

    def kind_then_chance(job: Job) -> tuple[Any, ...]:
        task = plan[job]
        if job.split:
            return (job.split, job.task_id, chance(seed, job.key))
        return (task.category, task.suite, task.base_name, chance(seed, job.key))

    ordered, start = sorted(plan, key=kind_then_chance), chance(seed, "start") % len(plan)
    chosen = {ordered[(start + number * len(plan)) // count] for number in range(count)}
    return {job: task for job, task in plan.items() if job in chosen}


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
