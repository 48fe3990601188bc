"""Letting a vector env's idle threads join in the drawing of one that is still busy."""

import threading
from collections.abc import Callable
from queue import SimpleQueue


class Request:
    def __init__(self, work: Callable[[], None]) -> None:
        self._work: Callable[[], None] | None = work
        self._helper_is_in = threading.Lock()

    def join_in(self) -> None:
        with self._helper_is_in:
            if work := self._work:
                with_help(work)  # which asks the next idle thread

    def withdraw(self) -> None:
        """Waits for a helper that has begun."""
        self._work = None
        with self._helper_is_in:
            pass


class _ThisThread(threading.local):
    requests: SimpleQueue[Request | None] | None = None
    """Where idle threads wait, if there may be any."""


THIS_THREAD = _ThisThread()


def with_help(work: Callable[[], None]) -> None:
    """Other threads may call `work` at the same time. It has to take pieces until none is left."""
    if THIS_THREAD.requests is None:
        return work()
    request = Request(work)
    try:
        THIS_THREAD.requests.put(request)
        return work()
    finally:
        request.withdraw()
