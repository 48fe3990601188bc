"""The one pool of workers: it keeps them busy, limits their time, and replaces those that die."""

import contextlib
import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import cloudpickle

from manipgym._util import choices
from manipgym._util.cores import MAX_WORKERS
from manipgym.envs.episode import versions
from manipgym.registry.ids import Registrations
from manipgym.runner.backends import Backend, LocalBackend
from manipgym.runner.batching import SharedPolicy
from manipgym.runner.remote import Fault, LostError, PoolError, RaisedError, Remote, Remotes
from manipgym.runner.worker import Done, EpisodeWorker

# A new worker may have to wait for a node, fetch the data and compile.
_FIRST_ANSWER_S = 1800.0
_STARTS_TRIED = 3


class Attempt(NamedTuple):
    order: int
    job: Any
    number: int = 1


class WorkerPool:
    """Each worker gets one copy of `work`, and a thread here that drives it. Close it after use.

    Args:
        timeout_s: How long a worker or the policy may take over one answer.
        attempts: How often a job is tried before its fault is its outcome.
        policy: What answers the requests that `work` yields.
    """

    def __init__(
        self,
        work: Callable[[Any], Any],
        workers: int,
        backend: Backend | None = None,
        *,
        timeout_s: float | None = None,
        attempts: int = 1,
        policy: SharedPolicy | None = None,
    ) -> None:
        self._backend, self._timeout_s = backend or LocalBackend(), timeout_s
        self._first_timeout_s = timeout_s and max(timeout_s, _FIRST_ANSWER_S)
        self._pickled, self._attempts = cloudpickle.dumps((Registrations(), work)), attempts
        self._waiting: queue.PriorityQueue[Attempt] = queue.PriorityQueue()
        self._settled: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._remotes, self._workers, self._given_up = Remotes(), workers, itertools.count(1)
        self._has_started = False
        self._servers = policy.servers(self._backend, self._remotes, timeout_s) if policy else []

    def outcomes(
        self, jobs: Sequence[Any], on_fault: Callable[[Attempt, Fault], object] | None = None
    ) -> Iterator[tuple[Any, Any]]:
        """Each job with its result or its last `Fault`, as soon as that is known.

        Once they have all been taken, the same workers can be given more.
        """
        self._start()
        self._submit(enumerate(jobs))
        for _ in jobs:
            attempt, outcome = self._next_settled(on_fault)
            yield attempt.job, outcome

    def results(self, jobs: Sequence[Any]) -> Iterator[Any]:
        """In the jobs' order, and only a few are begun ahead. A fault is raised in its turn."""
        self._start()
        numbered, ready = enumerate(jobs), dict[int, Any]()
        for order in range(len(jobs)):
            self._submit(itertools.islice(numbered, 1 if order else 2 * self._workers))
            while order not in ready:
                attempt, outcome = self._next_settled(None)
                ready[attempt.order] = outcome
            if isinstance(outcome := ready.pop(order), Fault):
                raise outcome.original() from Exception(outcome.traceback or outcome)
            yield outcome

    def close(self) -> None:
        """Stop every worker at once."""
        self._remotes.close()
        for server in self._servers:
            server.close()
        for _ in range(self._workers):
            self._waiting.put(Attempt(-1, None))

    def _start(self) -> None:
        if self._has_started:
            return
        self._has_started = True
        for server in self._servers:
            self._in_thread(server.serve)
        for slot in range(self._workers):
            self._in_thread(self._drive_worker, slot)

    def _submit(self, numbered: Iterable[tuple[int, Any]]) -> None:
        for order, job in numbered:
            self._waiting.put(Attempt(order, job))

    def _next_settled(self, on_fault: Callable[[Attempt, Fault], object] | None) -> Any:
        while not isinstance(settled := self._settled.get(), BaseException):
            attempt, outcome = settled
            if isinstance(outcome, Fault) and on_fault:
                on_fault(attempt, outcome)
            if not isinstance(outcome, Fault) or attempt.number == self._attempts:
                return settled
            self._waiting.put(attempt._replace(number=attempt.number + 1))
        raise settled

    def _in_thread(self, work: Callable[..., None], *arguments: Any) -> None:
        def reporting() -> None:
            try:
                work(*arguments)
            except BaseException as error:
                self._settled.put(error)

        threading.Thread(target=reporting, daemon=True).start()

    def _drive_worker(self, slot: int) -> None:
        # The worker comes before the attempt, so that no job waits for a node that is gone.
        while worker := self._new_worker():
            timeout_s = self._first_timeout_s
            with contextlib.suppress(LostError):
                while (attempt := self._waiting.get()).order >= 0:
                    self._attempt(worker, slot, attempt, timeout_s)
                    timeout_s = self._timeout_s
                return
            self._remotes.retire(worker)

    def _new_worker(self) -> Remote | None:
        """None if there is no room for it, while other workers go on."""
        recipe = EpisodeWorker, versions(), self._pickled
        for _ in range(_STARTS_TRIED):
            try:
                return self._remotes.make(self._backend.for_worker, recipe, self._first_timeout_s)
            except RaisedError as error:
                raise PoolError(f"A worker could not start: {error}") from error
            except LostError as error:
                lost = error
        if next(self._given_up) == self._workers:
            raise PoolError(f"No worker can be started: the last {lost}.")
        return None

    def _attempt(
        self, worker: Remote, slot: int, attempt: Attempt, timeout_s: float | None
    ) -> None:
        try:
            reply = worker.call("start", attempt.job, timeout_s=timeout_s)
            while not isinstance(reply, Done):
                if reply is not None:
                    server = self._servers[slot % len(self._servers)]
                    reply = server.ask(reply._replace(slot=slot), alone=attempt.number > 1)
                reply = worker.call("resume", reply, timeout_s=self._timeout_s)
            self._settled.put((attempt, reply.result))
        except Fault as fault:
            self._settled.put((attempt, fault))
        except (LostError, RaisedError) as error:
            self._settled.put((attempt, Fault("The env worker", error)))
            if isinstance(error, LostError):
                raise


@contextlib.contextmanager
def results_of(
    work: Callable[[Any], Any], jobs: Sequence[Any], workers: int, **options: Any
) -> Iterator[Iterator[Any]]:
    """In order. With one worker and no `options` for a pool, the work stays in this thread."""
    if choices.between(1, MAX_WORKERS, "workers", workers) == 1 and not options:
        yield (work(job) for job in jobs)
        return
    with contextlib.closing(WorkerPool(work, workers, **options)) as pool:
        yield pool.results(jobs)
