"""A submitted job: its queue of episodes, and their results on disk."""

import contextlib
import dataclasses
import json
import re
import threading
import time
from collections import deque
from pathlib import Path
from typing import Any

from manipgym._util.files import write_atomically
from manipgym.evaluation import folder
from manipgym.evaluation.folder import Record, Run
from manipgym.evaluation.plan import Job, Plan
from manipgym.evaluation.reporting import write_report
from manipgym.evaluation.settings import Settings, renderer_of_run
from manipgym.registry.ebench.ids import id_of
from manipgym.wrappers.ebench_interface import task_name_of

_TIME_FORMAT = "%Y-%m-%d_%H_%M_%S"


def checked_run_id(given: object) -> str:
    if given is None:
        return time.strftime(_TIME_FORMAT)
    if (
        not (isinstance(given, str) and re.fullmatch(r"\w[\w .:=+@/-]{0,199}", given))
        or ".." in given
    ):
        raise ValueError(
            f"The run_id {given!r:.80} cannot name a folder. Use up to 200 letters, digits, "
            "dashes and single dots."
        )
    return given


class ServedJob:
    """Episodes that already have a result under the same `run_id` are skipped."""

    def __init__(
        self, plan: Plan, run_id: str, out: Path, renderer: str | None, version: int = 0
    ) -> None:
        self.name, self.run_id, self.root = "ebench", run_id, out / "ebench" / run_id
        self._lock, self._waiting = threading.RLock(), deque[Job]()
        self._task_names: dict[Job, str] = {}
        with contextlib.ExitStack() as stack:
            stack.enter_context(folder.held(self.root))
            self._run = self._resumed(renderer, version)
            self.settings = self._run.settings
            self.add(plan)
            self._held = stack.pop_all()

    def _resumed(self, renderer: str | None, version: int) -> Run:
        earlier = folder.earlier_run(self.root)
        renderer = renderer_of_run(renderer, earlier.settings if earlier else None)
        ids, keywords = [id_of("generalist", version)], {"renderer": renderer}
        settings = Settings(ids, self.run_id, keywords=keywords, version=version or None)
        if earlier and (found := folder.differences(earlier.settings, settings)):
            text = folder.differences_text(found, "there", "now")
            raise ValueError(
                f"{self.root} holds a run with other settings: {text}. Use another run_id."
            )
        return dataclasses.replace(earlier, settings=settings) if earlier else Run(settings, [])

    def add(self, plan: Plan) -> None:
        """Store that these episodes belong to the run. If that fails, nothing has changed."""
        with self._lock:
            planned = list({job.key: job for job in (*self._run.planned, *plan)}.values())
            folder.write_run(self.root, run := dataclasses.replace(self._run, planned=planned))
            self._run = run

    def begin(self, plan: Plan) -> None:
        """Queue those of an added plan's episodes that have no result."""
        with self._lock:
            self._task_names = {job: task_name_of(task, job.split) for job, task in plan.items()}
            self._waiting = deque(job for job in plan if job.key not in self._run.records)
            if not self._waiting:  # a full disk may have kept them from being written
                with contextlib.suppress(OSError):
                    self._write_totals()

    def claim(self) -> Job | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting else None

    def give_back(self, job: Job) -> None:
        with self._lock:
            if job.key not in self._run.records:
                self._waiting.appendleft(job)

    def folder_of(self, job: Job) -> Path:
        return self.root / self._task_names[job] / f"{job.episode:03}"

    def finish(self, job: Job, record: Record) -> dict[str, Any]:
        """Store an episode, and return its `episode_result`."""
        result = {"score": record["score"], "success_rate": int(record["is_success"])}
        with self._lock:
            steps = {"steps": record["steps"]}
            _write_json(self.folder_of(job) / "result_info.json", result | steps)
            folder.append_record(self.root, self._run, record)
            self._write_totals()
        task_name, seed = self._task_names[job], f"{job.episode:03}"
        names = {"episode_id": f"ebench/{self.run_id}/{task_name}/{seed}", "task_name": task_name}
        return names | {"seed": seed, "score": result["score"], "sr": float(record["is_success"])}

    def _write_totals(self) -> None:
        is_complete = self.finished == len(self._task_names)
        _write_json(self.root / ("result.json" if is_complete else "progress.json"), self.metric())
        if is_complete:
            write_report(self.root, self._run, [self.root])

    @property
    def finished(self) -> int:
        return sum(job.key in self._run.records for job in self._task_names)

    def metric(self) -> dict[str, dict[str, float]]:
        metric = {}
        for name, records in self._by_task().items():
            done = list(filter(None, records))
            count = f"({len(done)}/{len(records)})" if done else ""
            label = f"{'*' * (len(done) < len(records))}{count}{name}"
            metric[label] = {"score": _mean(done, "score"), "sr": _mean(done, "is_success")}
        return metric

    def status(self, workers: list[str], in_progress: int) -> dict[str, Any]:
        is_complete = self.finished == len(self._task_names)
        done = {name: list(filter(None, records)) for name, records in self._by_task().items()}
        return {
            "status": "complete" if is_complete else "running" if workers else "incomplete",
            "benchmark_id": self.name,
            "run_id": self.run_id,
            "total_episodes": len(self._task_names),
            "completed_episodes": self.finished,
            "in_progress_episodes": in_progress,
            "active_workers": workers,
            "results": {name: _mean(records, "score") for name, records in done.items() if records},
        }

    def close(self) -> None:
        self._held.close()

    def _by_task(self) -> dict[str, list[Record | None]]:
        groups: dict[str, list[Record | None]] = {}
        for job, name in self._task_names.items():
            groups.setdefault(name, []).append(self._run.records.get(job.key))
        return groups


def _mean(records: list[Record], field: str) -> float:
    return sum(record[field] for record in records) / max(len(records), 1)


def _write_json(path: Path, content: Any) -> None:
    write_atomically(path, json.dumps(content, indent=1).encode())
