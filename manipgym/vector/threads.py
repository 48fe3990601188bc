"""Sharing a vector env's members among threads, for steps that may last only milliseconds."""

import contextlib
import functools
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue

# Unlike ThreadPoolExecutor's locks, a SimpleQueue is left intact by a Ctrl-C at any moment.
Inbox = SimpleQueue[Callable[[], None]]


class ParallelFor:
    """Calls a function for each index, on this thread and on helper threads."""

    def __init__(self, count: int, threads: int) -> None:
        self._helpers, self._taken_s = threads - 1, [0.0] * count

    def run(self, work: Callable[[int], None]) -> None:
        """After an error or Ctrl-C, no further call begins. It is raised once none is running."""
        taken_s, errors = self._taken_s, list[BaseException]()
        # The slowest go first, so that the threads end together.
        waiting = deque(sorted(range(len(taken_s)), key=taken_s.__getitem__, reverse=True))
        busy = [threading.Lock() for _ in range(self._helpers)]

        def work_off(lock: contextlib.AbstractContextManager[object]) -> None:
            with lock, contextlib.suppress(IndexError):  # none is left
                while not errors:
                    index, began_s = waiting.popleft(), time.perf_counter()
                    try:
                        work(index)
                    except BaseException as error:
                        errors.append(error)
                    taken_s[index] = time.perf_counter() - began_s

        while True:
            try:
                if not errors:
                    for number, lock in enumerate(busy):
                        _inbox_of_helper(number, os.getpid()).put(functools.partial(work_off, lock))
                    work_off(contextlib.nullcontext())
                for lock in busy:  # a helper that has yet to begin will find nothing to do
                    with lock:
                        pass
                break
            except BaseException as error:
                errors.append(error)
        if errors:
            raise errors[0]


@functools.cache
def _inbox_of_helper(number: int, process_id: int) -> Inbox:
    """By process, since a parent's threads do not survive a fork."""
    inbox = Inbox()

    def serve() -> None:
        while True:
            inbox.get()()

    threading.Thread(target=serve, name=f"manipgym-vector-{number}", daemon=True).start()
    return inbox
