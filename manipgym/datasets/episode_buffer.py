"""One episode on its way to disk."""

import contextlib
import platform
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from manipgym._util.video import VideoWriter
from manipgym.datasets import actions
from manipgym.datasets.columns import Columns, Row, columns_of
from manipgym.datasets.edits import EditLog
from manipgym.datasets.layout import EpisodeFiles, Layout, video_info, write_json
from manipgym.datasets.staging import staging_folder
from manipgym.datasets.states import stored_step
from manipgym.datasets.statistics import histogram_of
from manipgym.datasets.store import append, claim
from manipgym.datasets.tables import TableWriter
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.hooks import Bookmark, Observation, Outcome

_CONVENTIONS = ("control_mode", "reward_type", "image_orientation")
_MAX_QUEUED_STEPS = 8


class EpisodeBuffer:
    """It starts at the env's present moment. A thread encodes its frames while the env steps."""

    def __init__(
        self,
        env: ManipulationEnv,
        observation: Observation,
        root: Path,
        lossless: bool,
        camera_keys: str | None,
    ) -> None:
        self._env, self._columns, self._keywords = env, columns_of(env, camera_keys), env.keywords()
        self._layout, self._lossless = layout_of(env, self._columns, lossless), lossless
        self._root = claim(root, self._layout, by_rate=has_several_rates(env.tasks))
        self._start = env.snapshot()
        self._row, self._bookmark = self._columns.before(observation), Bookmark(env)
        self._edits = EditLog(env)
        self.length, self.has_succeeded = 0, False
        self._info, self._has_states = self._start.info, False
        # Opened at the first step, so that a reset leaves nothing to clear away.
        self._folder, self._writers = contextlib.ExitStack(), contextlib.ExitStack()
        self._queued: deque[Future[None]] = deque()

    def is_continued(self) -> bool:
        return self._bookmark.is_current()

    def note_edits(self) -> None:
        """Before each step. Its row then shows the scene as it was edited."""
        if self._edits.before_step():
            self._env.episode.sim.judge_again()
            self._row = self._columns.before(self._env.observe())

    def add(self, action: Any, outcome: Outcome, moment: Mapping[str, np.ndarray] | None) -> None:
        """`moment` is what was set, if the step was not simulated."""
        if not self.length:
            self._open()
        if moment:
            number, self._has_states = self._env.episode.step - 1, True
            self._states.add_row(stored_step(number, self._bookmark.state_digest, action, moment))
        row = self._row | self._columns.after(action, outcome)
        self._row, self._bookmark = self._columns.before(outcome[0]), Bookmark(self._env)
        self._edits.after_step()
        digest = np.array(self._bookmark.state_digest, np.uint64)
        step = actions.packed(action) | {"state_digest": digest}
        self._queued.append(self._thread.submit(self._write, row, step))
        self._info = dict(outcome[4])
        self.length += 1
        self.has_succeeded |= outcome[4]["is_success"]
        while self._queued and (len(self._queued) > _MAX_QUEUED_STEPS or self._queued[0].done()):
            self._queued.popleft().result()

    def keep(self, terminated: bool, truncated: bool) -> None:
        self._finish(terminated, truncated)
        append(self._root, self._layout, self._files)

    def hand_over(self, folder: Path, **notes: Any) -> tuple[Layout, EpisodeFiles]:
        """In place of `keep`: its files, in a new folder, with more in their summary."""
        self._finish(False, True, **notes)
        folder.mkdir()
        rows, videos, own = self._files
        videos = {key: path.rename(folder / path.name) for key, path in videos.items()}
        rows, own = (path.rename(folder / path.name) for path in (rows, own))
        return self._layout, EpisodeFiles(rows, videos, own)

    def _finish(self, terminated: bool, truncated: bool, **notes: Any) -> None:
        while self._queued:
            self._queued.popleft().result()
        self._writers.close()
        np.savez_compressed(self._files.start, **self._start.arrays)  # type: ignore[arg-type]
        np.savez_compressed(self._files.final_observation, **self._row)  # type: ignore[arg-type]
        if self._edits.by_step:
            self._edits.write(self._files.edits)
        write_json(self._files.summary, self._summary(terminated, truncated) | notes)

    def close(self) -> None:
        with self._folder, contextlib.suppress(OSError):  # a full disk has been reported once
            self._writers.close()

    def _open(self) -> None:
        folder = self._folder.enter_context(staging_folder(self._root))
        enter = self._writers.enter_context
        videos = {key: folder / f"{key}.mp4" for key in self._layout.video_keys}
        self._files = files = EpisodeFiles(folder / "rows.parquet", videos, folder / "own")
        files.own.mkdir()
        self._rows, self._steps = enter(TableWriter(files.rows)), enter(TableWriter(files.steps))
        self._states = enter(TableWriter(files.states))
        self._videos = {
            key: enter(
                VideoWriter(path, self._layout.fps, for_training=True, lossless=self._lossless)
            )
            for key, path in videos.items()
        }
        self._histograms = {key: np.zeros((3, 256), np.int64) for key in videos}
        self._thread = enter(ThreadPoolExecutor(1))

    def _write(self, row: Row, step: Row) -> None:
        digest = np.array(self._columns.picture_digest(row), np.uint64)
        self._steps.add_row(step | {"picture_digest": digest})
        for key, video in self._videos.items():
            self._histograms[key] += histogram_of(row[key])
            video.add(row.pop(key))
        self._rows.add_row(row)

    def _summary(self, terminated: bool, truncated: bool) -> dict[str, Any]:
        start = self._start
        others = {"numpy": np.__version__, "platform": f"{platform.system()} {platform.machine()}"}
        return {
            "env_id": self._env.env_id,
            "keywords": self._keywords,
            "versions": start.versions | others,
            "start": {
                "info": start.info,
                "step": start.step,
                "format_version": start.format_version,
            },
            "length": self.length,
            "is_success": self.has_succeeded,
            "is_edited": bool(self._edits.by_step),
            **({"has_states": True} if self._has_states else {}),
            "terminated": bool(terminated),
            "truncated": bool(truncated),
            "final_info": self._info,
            "histograms": {key: counts.tolist() for key, counts in self._histograms.items()},
        }


def has_several_rates(tasks: tuple[Any, ...]) -> bool:
    return len({getattr(task, "control_hz", None) for task in tasks}) > 1


def layout_of(env: ManipulationEnv, columns: Columns, lossless: bool) -> Layout:
    features, fps = columns.features(), env.metadata["render_fps"]
    for feature in features.values():
        if feature["dtype"] == "video":
            feature["info"] = video_info(feature["shape"][0], feature["shape"][1], fps, lossless)
    conventions = {name: value for name, value in env.keywords().items() if name in _CONVENTIONS}
    conventions |= {"version": str(env.benchmark.version)} if env.benchmark.version else {}
    return Layout(columns.robot_type or env.benchmark.name, fps, conventions, features)
