"""What the routes do: jobs, workers, and the four simulation calls."""

import contextlib
import pickle
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from manipgym.envs.ebench.action_dicts import read_action
from manipgym.envs.ebench.control import Command
from manipgym.serving import wire
from manipgym.serving.job import ServedJob, checked_run_id
from manipgym.serving.job_paths import plan_for
from manipgym.serving.plain_pickles import read_plain
from manipgym.serving.replay_layer import MAX_WORKERS, PICKLE_PROTOCOL, ReplayLayer, worker_names
from manipgym.serving.worker import Worker
from manipgym.wrappers.action_chunk import MAX_CHUNK

Chunk = list[dict[str, Command]]


class Simulator:
    def __init__(self, out: Path, renderer: str | None, *, traced: bool, version: int = 0) -> None:
        self._out, self._renderer, self._is_traced = out, renderer, traced
        self._version = version
        self._lock = threading.RLock()
        self._job: ServedJob | None = None
        self._workers: dict[str, Worker] = {}
        self.replay_layer = ReplayLayer(self.operate)

    def start_job(self, paths: object, run_id: object) -> None:
        paths = [paths] if isinstance(paths, str) else paths
        if not (
            isinstance(paths, list)
            and len(paths) <= 1000
            and all(isinstance(p, str) for p in paths)
        ):
            raise ValueError(
                "config_path is a list of paths, such as ebench/generalist/val_unseen."
            )
        plan, run_id = plan_for(paths, self._version), checked_run_id(run_id)
        with self._lock:
            # All that can refuse the new job comes before the running one is ended.
            if (job := self._job) and job.run_id == run_id:
                job.add(plan)
            else:
                job = ServedJob(plan, run_id, self._out, self._renderer, self._version)
            self._switch_to(job)
            job.begin(plan)

    def close(self) -> None:
        with self._lock:
            self._switch_to(None)

    def _switch_to(self, job: ServedJob | None) -> None:
        self.kill(list(self._workers))
        self.replay_layer.begin_epoch()
        if self._job and self._job is not job:
            self._job.close()
        self._job = job

    def status(self) -> dict[str, Any]:
        job, workers = self._job, dict(self._workers)
        if job:
            return job.status(list(workers), sum(w.episode is not None for w in workers.values()))
        counts = dict.fromkeys(("total_episodes", "completed_episodes", "in_progress_episodes"), 0)
        blank: dict[str, Any] = {
            "benchmark_id": None,
            "run_id": None,
            "active_workers": [],
            "results": {},
        }
        return {"status": "idle", **counts, **blank}

    def create(self, names: Sequence[str]) -> None:
        with self._lock:
            if self._job is None:
                raise ValueError(
                    "There is no job. Submit one, or name one when the server starts, as in "
                    "`manipgym serve ebench/generalist/val_unseen`."
                )
            if len({*self._workers, *names}) > MAX_WORKERS:
                raise ValueError(f"The server takes {MAX_WORKERS} workers. Kill some first.")
            for name in names:
                self._workers.setdefault(name, Worker(self._job, traced=self._is_traced))

    def kill(self, names: Sequence[str]) -> None:
        with self._lock:
            self.replay_layer.retire(names)
            for worker in filter(None, [self._workers.pop(name, None) for name in names]):
                with worker.lock:
                    worker.is_killed = True
                    worker.abandon()

    def operate(self, operation: str, body: bytes, stream_workers: Sequence[str] | None) -> bytes:
        """`stream_workers` is None on the plain routes."""
        request, chunk = read_plain(body), None
        if operation.startswith("step"):
            chunk = _chunk_of([request] if operation == "step" else request)
            names = list(dict.fromkeys(name for actions in chunk for name in actions))
        else:
            names = worker_names(request)
        if stream_workers is None:
            self.replay_layer.check_unowned(names)
        elif not set(names) <= set(stream_workers):
            raise ValueError(f"The stream has the workers {stream_workers}, not all of {names}.")
        if operation == "reset":
            self.create(names)
        # A client looks for each of its workers in every answer, even one that it did not step.
        others = [name for name in stream_workers or () if chunk and name in self._workers]
        with self._holding(list(dict.fromkeys([*names, *others])), operation) as workers:
            for worker in workers.values() if operation == "reset" else ():
                worker.reset()
            executed = _run(chunk, workers) if chunk else 0
            entries = {name: worker.entry() for name, worker in workers.items()}
        answer = wire.encoded(entries, as_jpeg=stream_workers is not None)
        if chunk and operation == "step_chunk":
            answer = {
                "obs": answer,
                "executed_steps": executed,
                "stopped_early": executed < len(chunk),
            }
        return pickle.dumps(answer, PICKLE_PROTOCOL)

    @contextlib.contextmanager
    def _holding(self, names: list[str], operation: str) -> Iterator[dict[str, Worker]]:
        known = dict(self._workers)
        with contextlib.ExitStack() as locks:
            for name in sorted(names):
                if name not in known or not (known[name].has_started or operation == "reset"):
                    raise ValueError(f"Worker {name!r} has no episode. Reset it first.")
                locks.enter_context(known[name].lock)
                if known[name].is_killed:
                    raise HTTPException(409, f"Worker {name!r} has been killed. Reset it.")
            yield {name: known[name] for name in names}


def _chunk_of(request: Any) -> Chunk:
    """All of it is checked first, so that a bad action leaves every episode as it was."""
    is_list = isinstance(request, list | tuple) and 0 < len(request) <= MAX_CHUNK
    if not (is_list and all(isinstance(actions, dict) and actions for actions in request)):
        raise ValueError(
            f"A step maps workers to actions, and a chunk is a list of 1 to {MAX_CHUNK:,} steps."
        )
    return [{name: read_action(action) for name, action in actions.items()} for actions in request]


def _run(chunk: Chunk, workers: dict[str, Worker]) -> int:
    for count, commands in enumerate(chunk, 1):
        endings = [workers[name].step(command) for name, command in commands.items()]
        if any(endings):
            return count
    return len(chunk)
