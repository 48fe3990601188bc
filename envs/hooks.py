"""How wrappers take part in the unwrapped env's own resets and steps."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xxhash

from manipgym.envs.starts import Draws, Start, StoredStart

if TYPE_CHECKING:
    from manipgym.envs.base import ManipulationEnv

Observation = dict[str, np.ndarray] | np.ndarray
Outcome = tuple[Observation, float, bool, bool, dict[str, Any]]


class StepHook:
    """Sees the env's own actions and observations, whatever the wrappers between make of them.

    A wrapper sets one for the length of a call, with `env.with_hook`. The methods are listed in
    the order in which they are called, and do nothing until they are overridden.
    """

    needs_observations = True
    """Whether the env has to draw every frame, even those that nobody else asks for."""

    def before_reset(
        self, options: Mapping[str, Any], draws: Draws
    ) -> tuple[Mapping[str, Any], Draws]:
        """The options and random draws from which the env is to choose its start."""
        return options, draws

    def stored_start(self, start: Start) -> StoredStart | None:
        """What `start` has settled to before, which spares the env that work."""
        return None

    def after_settling(self, start: Start, observation: Observation) -> None: ...

    def after_reset(self, observation: Observation) -> None: ...

    def before_step(self) -> None: ...

    def stored_step(self, action: Any) -> Mapping[str, np.ndarray] | None:
        """The moment that `action` is known to lead to, which is then set and not simulated."""
        return None

    def after_jump(self, moment: Mapping[str, np.ndarray]) -> None: ...

    def after_step(self, action: Any, outcome: Outcome) -> None: ...


def digest(*arrays: np.ndarray) -> int:
    checksum = xxhash.xxh3_64()
    for array in arrays:
        checksum.update(np.ascontiguousarray(array).data)
    return checksum.intdigest()


def state_digest(env: "ManipulationEnv") -> int:
    data = env.episode.sim.data
    return digest(data.qpos, data.qvel)


class Bookmark:
    """Where an env stood after a reset or a step."""

    def __init__(self, env: "ManipulationEnv") -> None:
        self._env = env
        self._place, self.state_digest = self._present_place(), state_digest(env)

    def is_current(self) -> bool:
        """False if the env has been stepped, restored or edited since."""
        return (self._present_place(), state_digest(self._env)) == (self._place, self.state_digest)

    def _present_place(self) -> tuple[object, ...]:
        episode = self._env.episode
        return episode.task.name, episode.perturbations, episode.seed, episode.step
