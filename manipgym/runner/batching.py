"""One policy that many workers share. Whatever requests are waiting are answered as a batch."""

import functools
import itertools
import queue
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, NamedTuple

import numpy as np

from manipgym.policies.client import Request
from manipgym.policies.host import PolicyHost
from manipgym.policies.loading import Policy, is_named
from manipgym.runner.backends import Backend
from manipgym.runner.remote import (
    Fault,
    InProcess,
    InThread,
    LostError,
    PoolError,
    RaisedError,
    Remote,
    Remotes,
    SilentError,
)

Batch = list[tuple[Request, Future[np.ndarray]]]


class SharedPolicy(NamedTuple):
    given: str | Policy
    action_size: int
    chunk_steps: int | None = None
    gpus: int = 0
    """It is loaded once on each."""
    batch_size: int | None = None

    def servers(
        self, backend: Backend, remotes: Remotes, timeout_s: float | None
    ) -> list["PolicyServer"]:
        starts: list[Callable[[], Remote]] = [
            functools.partial(backend.for_gpu, number) for number in range(self.gpus)
        ] or [InProcess if is_named(self.given) else InThread]
        return [PolicyServer(self, start, remotes, timeout_s) for start in starts]


class PolicyServer:
    """One loaded copy of the policy. A thread runs `serve`, and the workers' threads `ask`."""

    def __init__(
        self,
        policy: SharedPolicy,
        start: Callable[[], Remote],
        remotes: Remotes,
        timeout_s: float | None,
    ) -> None:
        self._policy, self._start, self._remotes = policy, start, remotes
        self._timeout_s, self._closed = timeout_s, Future[Any]()
        self._waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def ask(self, request: Request, alone: bool) -> np.ndarray:
        """A retried episode is answered `alone`, so that another's fault cannot fail it again."""
        self._waiting.put((request, alone, answer := Future[np.ndarray]()))
        wait([answer, self._closed], return_when=FIRST_COMPLETED)
        return answer.result(timeout=0)

    def close(self) -> None:
        self._closed.set_result(None)
        self._waiting.put(None)

    def serve(self) -> None:
        host, loss = self._loaded(), None
        begun: set[int] = set()  # slots whose episode this copy of the policy saw start
        while batches := self._next_batches():
            for batch in batches:
                begun |= {request.slot for request, _ in batch if request.step == 0}
                _refuse([entry for entry in batch if entry[0].slot not in begun], loss)
                try:
                    self._answer(host, [entry for entry in batch if entry[0].slot in begun])
                except RaisedError as error:
                    _refuse(batch, error)
                except SilentError as error:
                    cure = "If it is only slow, raise the timeout."
                    raise PoolError(f"The policy {error}. {cure}") from error
                except LostError as error:
                    _refuse(batch, error)
                    self._remotes.retire(host)
                    host, loss, begun = self._loaded(), error, set()

    def _loaded(self) -> Remote:
        try:
            return self._remotes.make(self._start, (PolicyHost, *self._policy[:3]), None)
        except (LostError, RaisedError) as error:
            fault = Fault("While it was loaded, the policy", error)
            raise PoolError(f"{fault.traceback}{fault}") from error

    def _answer(self, host: Remote, batch: Batch) -> None:
        if requests := [request for request, _ in batch]:
            chunks = host.call("answer", requests, timeout_s=self._timeout_s)
            for (_, answer), chunk in zip(batch, chunks, strict=True):
                answer.set_result(chunk)

    def _next_batches(self) -> list[Batch]:
        waiting, size = [self._waiting.get()], self._policy.batch_size
        while not self._waiting.empty():
            waiting.append(self._waiting.get())
        if None in waiting:
            return []
        together = iter([(request, answer) for request, alone, answer in waiting if not alone])
        batches = list(iter(lambda: list(itertools.islice(together, size)), []))
        return batches + [[(request, answer)] for request, alone, answer in waiting if alone]


def _refuse(batch: Batch, error: Any) -> None:
    for _, answer in batch:
        if not answer.done():
            answer.set_exception(Fault("The policy", error))
