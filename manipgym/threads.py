"""Sharing a vector env's members among threads, for steps that may last only milliseconds."""

import os
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import numpy as np

from manipgym.envs import helping, turns
from manipgym.envs.sim import code_copies
from manipgym.tools.workers import core_count

_PROMPT_S = 0.0005


class Rounds:
    """Calls a function for each index, on this thread and on helpers.

    If the calls draw, a thread that finds no index left joins in the others' drawing.
    """

    def __init__(self, count: int, threads: int, draws: bool = False) -> None:
        self._helpers, self._taken_s = threads - 1, [0.0] * count
        self._kind = _DrawingRound if draws and self._helpers else _Round
        self._order = list(range(count))
        self._ended_s, self._has_returned = 0.0, np.zeros(1, np.int64)

    def run(self, work: Callable[[int], None]) -> None:
        """After an error, no further call begins. It is raised once the others have ended."""
        had_returned, self._has_returned = self._has_returned, np.zeros(1, np.int64)
        # Helpers stay awake for a caller that comes straight back, and else leave it the cores.
        is_prompt = time.perf_counter() - self._ended_s < _PROMPT_S
        next_flag = self._has_returned if is_prompt else None
        job = self._kind(work, self._order, self._taken_s, next_flag)
        turns.TURN[0] = 1
        _POOL.offer(job, self._helpers)
        had_returned[0] = 1
        job.work_off()
        # The slowest go first next time, so that the threads end together.
        self._order = sorted(self._order, key=self._taken_s.__getitem__, reverse=True)
        job.wait()
        self._ended_s = time.perf_counter()


class _Round:
    def __init__(
        self,
        work: Callable[[int], None],
        order: list[int],
        taken_s: list[float],
        next_flag: np.ndarray | None,
    ) -> None:
        self._work, self._taken_s, self._next_flag = work, taken_s, next_flag
        self._waiting = iter(order)
        self._ended: list[int] = []
        self._errors: list[BaseException] = []
        self._end_flag = np.zeros(1, np.int64)
        self._end_signal: SimpleQueue[None] = SimpleQueue()

    def work_off(self) -> None:
        for index in self._waiting:
            began_s = time.perf_counter()
            try:
                if not self._errors:
                    self._work(index)
            except BaseException as error:
                self._errors.append(error)
            self._taken_s[index] = time.perf_counter() - began_s
            self._ended.append(index)
            if len(self._ended) == len(self._taken_s):
                self._end()

    def _end(self) -> None:
        self._end_flag[0] = 1
        self._end_signal.put(None)

    def wait(self) -> None:
        if not self._end_flag[0]:
            turns.give_up_until(turns.TURN, self._end_flag)
            self._end_signal.get()
        if self._errors:
            raise self._errors[0]

    def help(self, has_turn: bool) -> bool:
        """Returns whether the helper has the turn, for a round that has followed."""
        if not has_turn:
            turns.take(turns.TURN)
        self.work_off()
        if self._next_flag is None:
            turns.give_up(turns.TURN)
            return False
        return bool(turns.give_up_until(turns.TURN, self._next_flag))


class _DrawingRound(_Round):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._requests: SimpleQueue[helping.Request | None] = SimpleQueue()

    def work_off(self) -> None:
        outer, helping.THIS_THREAD.requests = helping.THIS_THREAD.requests, self._requests
        try:
            super().work_off()
            turns.give_up(turns.TURN)
            while request := self._requests.get():
                request.join_in()
        finally:
            self._requests.put(None)  # lets the next thread go, also after Ctrl-C
            helping.THIS_THREAD.requests = outer

    def _end(self) -> None:
        super()._end()
        self._requests.put(None)


class _Pool:
    """A queue for each helper, lest a sleeping one take the round that another has spun for."""

    def __init__(self) -> None:
        self._queues: list[SimpleQueue[_Round]] = []

    def forget_helpers(self) -> None:
        self._queues.clear()

    def offer(self, job: _Round, helpers: int) -> None:
        while len(self._queues) < helpers:
            queue: SimpleQueue[_Round] = SimpleQueue()
            is_worth_it = len(self._queues) < 2 * core_count()  # a copy takes 5 MB
            code = code_copies.new_copy() if is_worth_it else code_copies.ORIGINAL
            threading.Thread(None, _serve, "manipgym-vector", [queue, code], daemon=True).start()
            self._queues.append(queue)
        for queue in self._queues[:helpers]:
            queue.put(job)


def _serve(offers: SimpleQueue[_Round], code: np.ndarray) -> None:
    code_copies.THIS_THREAD.code, has_turn = code, False
    while True:
        has_turn = offers.get().help(has_turn)


_POOL = _Pool()
if hasattr(os, "register_at_fork"):  # a parent's threads do not survive a fork
    os.register_at_fork(after_in_child=_POOL.forget_helpers)
