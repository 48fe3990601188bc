"""Videos of a few failures, filmed afterwards from their actions."""

import collections
import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np

from manipgym._util.files import replacing, write_atomically
from manipgym._util.video import VideoWriter
from manipgym.envs.base import ManipulationEnv
from manipgym.evaluation.episodes import End, begin
from manipgym.evaluation.folder import Record, Run
from manipgym.evaluation.plan import Job, chance
from manipgym.registry.ids import find_id

MAX_VIDEOS = 100
_FRAMES, _FRAMES_PER_SECOND = 48, 8


def file_of(folder: Path, record: Record, suffix: str) -> Path:
    env_id, split, task_id, episode = Job.of(record).key
    name = "_".join(filter(None, (env_id, split, f"task{task_id:d}", f"episode{episode:d}")))
    return folder / "failures" / f"{Path(name).name}{suffix}"


def _kind(record: Record) -> tuple[Any, ...]:
    is_variant = record.get("category", "none") != "none"
    return (Job.of(record).key.env_id, record["category"] if is_variant else record["task_id"])


def _luck(record: Record) -> int:
    return chance(Job.of(record).key)


def examples(run: Run) -> list[Record]:
    """One failure of each kind, whatever the order of work; the first ones differ the most."""
    failed = [r for r in run.records.values() if not (r["error"] or r["is_success"])]
    chosen = {_kind(record): record for record in sorted(failed, key=_luck, reverse=True)}
    seen: collections.Counter[Any] = collections.Counter()

    def turn(record: Record) -> int:
        seen[record.get("category")] += 1
        return seen[record.get("category")]

    return sorted(sorted(chosen.values(), key=_luck), key=turn)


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
            view = {"obs_type": "pixels", **find_id(job.env_id).benchmark.video_keywords}
            with contextlib.closing(run.settings.env_for(job, **view)) as env:
                begin(env, job, run.settings)
                _film(env, np.load(file_of(folder, record, ".npy")), video)


def _film(env: ManipulationEnv, actions: np.ndarray, path: Path) -> None:
    camera = env.rig.named(None)
    with (
        replacing(path) as partial,
        VideoWriter(partial, _FRAMES_PER_SECOND) as writer,
        env.unobserved(),
    ):
        for part in [actions[:0], *np.array_split(actions, min(_FRAMES, len(actions)))]:
            for action in part:
                env.step(action)
            writer.add(env.upright(env.observe()[f"image_{camera}"]))  # type: ignore[call-overload]
