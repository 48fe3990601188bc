"""What every expert does with its plan."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from manipgym.envs.base import ManipulationEnv

T = TypeVar("T")


class NoWayError(Exception):
    """A skill has found no way to do what it was asked."""


def required(found: T | None, what: str) -> T:
    if found is None:
        raise NoWayError(f"no {what}")
    return found


def first_or_best(options: Iterable[T], excess: Callable[[T], float]) -> T | None:
    """The first option whose `excess` is not above 0, or else the one with the least."""
    best, least = None, math.inf
    for option in options:
        if (amount := excess(option)) <= 0:
            return option
        if best is None or amount < least:
            best, least = option, amount
    return best


class Expert(ABC):
    def __init__(self, env: ManipulationEnv) -> None:
        self._env, self._episode, self._control_mode = env, env.episode, env.control_mode
        self._space = env.action_spec.space()
        self._actions = self._follow_plan()
        self.is_done = False
        """Whether its plan has ended, or has met something that it cannot do."""

    def __call__(self) -> np.ndarray:
        if self._env.episode is not self._episode:
            raise ValueError(
                "The env has been reset. Call manipgym.expert(env) for the new episode."
            )
        return next(self._actions).clip(self._space.low, self._space.high).astype(np.float32)

    @abstractmethod
    def _plan(self) -> Iterator[np.ndarray]:
        """Each action is worked out only once the one before has been taken."""

    @abstractmethod
    def _hold_still(self) -> Iterator[np.ndarray]:
        """Without end."""

    def _follow_plan(self) -> Iterator[np.ndarray]:
        with contextlib.suppress(NoWayError):
            yield from self._plan()
        self.is_done = True
        yield from self._hold_still()
