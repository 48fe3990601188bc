"""What every expert does with its plan."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from manipgym.envs.base import ManipulationEnv


class NoWayError(Exception):
    """A skill has found no way to do what it was asked."""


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
    def _holding_still(self) -> np.ndarray: ...

    def _follow_plan(self) -> Iterator[np.ndarray]:
        with contextlib.suppress(NoWayError):
            yield from self._plan()
        self.is_done = True
        while True:
            yield self._holding_still()
