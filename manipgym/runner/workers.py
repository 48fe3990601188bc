"""Running one function over many jobs, in processes if asked, with results in order."""

import contextlib
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

import cloudpickle

from manipgym._util import choices
from manipgym._util.cores import MAX_WORKERS

Job = TypeVar("Job")
Result = TypeVar("Result")
_work: Any = None


@contextlib.contextmanager
def results_of(
    work: Callable[[Job], Result], jobs: Iterable[Job], workers: int
) -> Iterator[Iterator[Result]]:
    """Each process gets one copy of `work`. Leaving the block stops them all at once."""
    if choices.between(1, MAX_WORKERS, "workers", workers) == 1:
        yield map(work, jobs)
        return
    context = multiprocessing.get_context("spawn")
    # The workers end when this pipe closes, which it does even if we are killed.
    lifeline, held_end = context.Pipe(duplex=False)
    arguments = (cloudpickle.dumps(work), lifeline)
    with ProcessPoolExecutor(workers, context, _enlist, arguments) as pool, lifeline, held_end:
        try:
            yield _in_order(pool, jobs, ahead=2 * workers)
        except BrokenProcessPool as error:
            raise ChildProcessError(
                "A worker process has died, perhaps for lack of memory. Use fewer workers, and "
                "in a script put the call under `if __name__ == '__main__':`."
            ) from error


def _in_order(pool: ProcessPoolExecutor, jobs: Iterable[Any], ahead: int) -> Iterator[Any]:
    running: deque[Future[Any]] = deque()
    for job in jobs:
        running.append(pool.submit(_do, job))
        if len(running) >= ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _enlist(work: bytes, lifeline: Any) -> None:
    global _work
    _work = cloudpickle.loads(work)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end_with_parent() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _do(job: Any) -> Any:
    return _work(job)
