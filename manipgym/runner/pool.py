"""Keeping env workers and policies busy, and replacing those that die."""

import contextlib
import itertools
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

import numpy as np

from manipgym.evaluation import EvaluationError
from manipgym.evaluation.plan import Job
from manipgym.evaluation.player import End, Pause
from manipgym.policies.host import Request
from manipgym.runner.remote import LostError, RaisedError, Remote, SilentError

# A new worker may have to wait for a node, fetch the data and compile.
_FIRST_ANSWER_S = 1800.0
_STARTS_TRIED = 3


class Fault(Exception):
    """An attempt at an episode has gone wrong, and another may not."""

    def __init__(self, who: str, error: LostError | RaisedError) -> None:
        has_raised = isinstance(error, RaisedError)
        super().__init__(f"{who} raised {error}" if has_raised else f"{who} {error}")
        self.traceback: str = error.args[1] if has_raised else ""


class Attempt(NamedTuple):
    order: int
    job: Job
    number: int = 1


class Recipe(NamedTuple):
    place: Callable[[], Remote]
    make: tuple[Any, ...]
    """A class and its arguments."""


class Crew:
    """A thread for each worker and policy. The caller submits attempts and reads `outcomes`."""

    def __init__(self, timeout_s: float, batch_size: int | None) -> None:
        self._timeout_s, self._batch_size = timeout_s, batch_size
        self._attempts: queue.PriorityQueue[Attempt] = queue.PriorityQueue()
        self._outcomes: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._desks: list[queue.SimpleQueue[Any]] = []
        self._remotes: set[Remote] = set()
        self._lock, self._is_closed, self._lanes = threading.Lock(), False, 0

    def start(self, worker: Recipe, workers: int, policies: list[Recipe]) -> None:
        self._desks, self._lanes = [queue.SimpleQueue() for _ in policies], workers
        for desk, recipe in zip(self._desks, policies, strict=True):
            self._in_thread(self._serve_policy, desk, recipe)
        for slot in range(workers):
            self._in_thread(self._drive_worker, slot, worker)

    def submit(self, attempt: Attempt) -> None:
        self._attempts.put(attempt)

    def next_outcome(self) -> tuple[Attempt, End | Fault]:
        outcome = self._outcomes.get()
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            remotes = list(self._remotes)
        for remote in remotes:
            remote.stop()
        for desk in self._desks:
            desk.put(None)
        for _ in range(self._lanes):
            self.submit(Attempt(-1, Job("", "", 0, 0)))

    def _in_thread(self, work: Callable[..., None], *arguments: Any) -> None:
        def reporting() -> None:
            try:
                work(*arguments)
            except BaseException as error:
                self._outcomes.put(error)

        threading.Thread(target=reporting, daemon=True).start()

    def _made(self, recipe: Recipe, timeout_s: float | None) -> Remote:
        with self._lock:
            if self._is_closed:
                raise EvaluationError("The run is over.")
            self._remotes.add(remote := recipe.place())
        try:
            remote.call("make", *recipe.make, timeout_s=timeout_s)
        except BaseException:
            self._retire(remote)
            raise
        return remote

    def _retire(self, remote: Remote) -> None:
        remote.stop()
        with self._lock:
            self._remotes.discard(remote)

    def _drive_worker(self, slot: int, recipe: Recipe) -> None:
        # The worker comes before the attempt, so that no episode waits for a node that is gone.
        while worker := self._new_worker(recipe):
            timeout_s = max(self._timeout_s, _FIRST_ANSWER_S)
            with contextlib.suppress(LostError):
                while (attempt := self._attempts.get()).order >= 0:
                    self._attempt(worker, slot, attempt, timeout_s)
                    timeout_s = self._timeout_s
                return
            self._retire(worker)

    def _new_worker(self, recipe: Recipe) -> Remote | None:
        """None if there is no room for it, while other workers go on."""
        for _ in range(_STARTS_TRIED):
            try:
                return self._made(recipe, max(self._timeout_s, _FIRST_ANSWER_S))
            except RaisedError as error:
                raise EvaluationError(f"A worker could not start: {error}") from error
            except LostError as error:
                lost = error
        with self._lock:
            self._lanes -= 1
            if not self._lanes:
                raise EvaluationError(f"No worker can be started: the last {lost}.")
        return None

    def _attempt(self, worker: Remote, slot: int, attempt: Attempt, start_timeout_s: float) -> None:
        try:
            turn = worker.call("start", attempt.job, timeout_s=start_timeout_s)
            info = turn.info
            while isinstance(turn, Pause):
                request = Request(slot, turn.step, turn.observation, info)
                actions = self._ask(request, alone=attempt.number > 1)
                turn = worker.call("advance", actions, timeout_s=self._timeout_s)
        except Fault as fault:
            self._outcomes.put((attempt, fault))
        except (LostError, RaisedError) as error:
            self._outcomes.put((attempt, Fault("The env worker", error)))
            if isinstance(error, LostError):
                raise
        else:
            self._outcomes.put((attempt, turn))

    def _ask(self, request: Request, alone: bool) -> np.ndarray | None:
        if not self._desks:
            return None
        answer: Future[np.ndarray] = Future()
        self._desks[request.slot % len(self._desks)].put((request, alone, answer))
        while not wait([answer], timeout=1).done:
            if self._is_closed:
                raise EvaluationError("The run is over.")
        return answer.result()

    def _serve_policy(self, desk: "queue.SimpleQueue[Any]", recipe: Recipe) -> None:
        policy, loss = self._new_policy(recipe), None
        begun: set[int] = set()  # slots whose episode this copy of the policy saw start
        while batches := _batches_waiting(desk, self._batch_size):
            for batch in batches:
                begun |= {request.slot for request, _ in batch if request.step == 0}
                _refuse([entry for entry in batch if entry[0].slot not in begun], loss)
                try:
                    self._answer(policy, [entry for entry in batch if entry[0].slot in begun])
                except RaisedError as error:
                    _refuse(batch, error)
                except SilentError as error:
                    raise EvaluationError(
                        f"The policy {error}. If it is only slow, raise the timeout."
                    ) from error
                except LostError as error:
                    _refuse(batch, error)
                    self._retire(policy)
                    policy, loss, begun = self._new_policy(recipe), error, set()

    def _answer(self, policy: Remote, batch: list[tuple[Request, Future[np.ndarray]]]) -> None:
        if batch:
            chunks = policy.call(
                "answer", [request for request, _ in batch], timeout_s=self._timeout_s
            )
            for (_, answer), chunk in zip(batch, chunks, strict=True):
                answer.set_result(chunk)

    def _new_policy(self, recipe: Recipe) -> Remote:
        try:
            return self._made(recipe, None)
        except (LostError, RaisedError) as error:
            fault = Fault("While it was loaded, the policy", error)
            raise EvaluationError(f"{fault.traceback}{fault}") from error


def _batches_waiting(desk: "queue.SimpleQueue[Any]", size: int | None) -> list[list[Any]]:
    """A retried episode is answered alone, so that another's fault cannot fail it again."""
    waiting = [desk.get()]
    while not desk.empty():
        waiting.append(desk.get())
    if None in waiting:
        return []
    together = iter([(request, answer) for request, alone, answer in waiting if not alone])
    batches = list(iter(lambda: list(itertools.islice(together, size)), []))
    return batches + [[(request, answer)] for request, alone, answer in waiting if alone]


def _refuse(batch: list[tuple[Request, Future[np.ndarray]]], error: Any) -> None:
    for _, answer in batch:
        if not answer.done():
            answer.set_exception(Fault("The policy", error))
