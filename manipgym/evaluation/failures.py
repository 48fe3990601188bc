"""Videos of a few failures, filmed afterwards from their actions."""

import collections
import contextlib
import io
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from manipgym._util.files import replacing, write_atomically
from manipgym._util.video import VideoWriter
from manipgym.envs.base import ManipulationEnv
from manipgym.evaluation.episodes import End, begin
from manipgym.evaluation.folder import Record, Run
from manipgym.evaluation.plan import Job, chance
from manipgym.evaluation.settings import Settings
from manipgym.registry.ids import find_id

MAX_VIDEOS = 100
_FRAMES, _FRAMES_PER_SECOND, _LEAD_FRAMES = 48, 8, 2


def file_of(folder: Path, record: Record, suffix: str) -> Path:
    env_id, split, task_id, episode = Job.of(record).key
    name = "_".join(filter(None, (env_id, split, f"task{task_id:d}", f"episode{episode:d}")))
    return folder / "failures" / f"{Path(name).name}{suffix}"


def _kind(record: Record) -> tuple[Any, ...]:
    is_variant = record.get("category", "none") != "none"
    place = Job.of(record).key.env_id, record["category"] if is_variant else record["task_id"]
    return *place, record.get("failure")


def _luck(record: Record) -> int:
    return chance(Job.of(record).key)


def examples(run: Run) -> list[Record]:
    """One failure of each kind, whatever the order of work; the first ones differ the most."""
    failed = [r for r in run.records.values() if not (r["error"] or r["is_success"])]
    chosen = {_kind(record): record for record in sorted(failed, key=_luck, reverse=True)}
    return _in_turns(_in_turns(sorted(chosen.values(), key=_luck), "category"), "failure")


def _in_turns(records: list[Record], field: str) -> list[Record]:
    """The first with each value of the field, then the second, and so on."""
    counts: dict[Any, Iterator[int]] = collections.defaultdict(itertools.count)
    return sorted(records, key=lambda record: next(counts[record.get(field)]))


def moment_s(record: Record) -> float:
    """In its video: just before it went wrong."""
    frames = min(_FRAMES, record["steps"]) * record.get("failure_step", 0) / (record["steps"] or 1)
    return max(math.floor(frames) - _LEAD_FRAMES, 0) / _FRAMES_PER_SECOND


class Keeper:
    """Stores the actions of the failures that are `examples` so far."""

    def __init__(self, folder: Path, run: Run) -> None:
        self._folder, self._kept = folder, {_kind(record): record for record in examples(run)}

    def offer(self, end: End) -> None:
        record, earlier = end.record, self._kept.get(_kind(end.record))
        if record["is_success"] or (earlier and _luck(earlier) < _luck(record)):
            return
        content = io.BytesIO()
        np.save(content, end.actions)
        write_atomically(file_of(self._folder, record, ".npy"), content.getbuffer())
        self._kept[_kind(record)] = record
        for suffix in (".npy", ".mp4") if earlier else ():
            file_of(self._folder, earlier or record, suffix).unlink(missing_ok=True)


def film(folder: Path, run: Run, count: int) -> None:
    kept = [record for record in examples(run) if file_of(folder, record, ".npy").exists()]
    for record in kept[:count]:
        if not (video := file_of(folder, record, ".mp4")).exists():
            job = Job.of(record)
            with contextlib.closing(filming_env(run.settings, job)) as env:
                begin(env, job, run.settings)
                _film(env, np.load(file_of(folder, record, ".npy")), video)


def filming_env(settings: Settings, job: Job) -> ManipulationEnv:
    return settings.env_for(job, obs_type="pixels", **find_id(job.env_id).benchmark.video_keywords)


def picture_of(env: ManipulationEnv) -> np.ndarray:
    return env.upright(env.observe()[f"image_{env.rig.named(None)}"])  # type: ignore[call-overload]


def _film(env: ManipulationEnv, actions: np.ndarray, path: Path) -> None:
    with (
        replacing(path) as partial,
        VideoWriter(partial, _FRAMES_PER_SECOND) as writer,
        env.unobserved(),
    ):
        ends = np.linspace(0, len(actions), min(_FRAMES, len(actions)) + 1).round().astype(int)
        for part in np.split(actions, ends[:-1]):
            for action in part:
                env.step(action)
            writer.add(picture_of(env))
