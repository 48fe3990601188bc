"""What wrappers share that watch the unwrapped env's own steps."""

from typing import Any

import numpy as np
import xxhash

from manipgym.envs.base import ManipulationEnv
from manipgym.envs.ebench.control import Command
from manipgym.envs.ebench.env import EBenchEnv


def digest(*arrays: np.ndarray) -> int:
    checksum = xxhash.xxh3_64()
    for array in arrays:
        checksum.update(np.ascontiguousarray(array).data)
    return checksum.intdigest()


def state_digest(env: ManipulationEnv) -> int:
    return digest(env.data.qpos, env.data.qvel)


class Bookmark:
    """Where an env stood after a reset or a step."""

    def __init__(self, env: ManipulationEnv) -> None:
        self._env = env
        self._place, self.state_digest = self._present_place(), state_digest(env)
        self._targets = (
            env.episode.controller.targets.copy() if isinstance(env, EBenchEnv) else None
        )

    def is_current(self) -> bool:
        """False if the env has been stepped, restored or edited since."""
        return (self._present_place(), state_digest(self._env)) == (self._place, self.state_digest)

    def _present_place(self) -> tuple[object, ...]:
        episode = self._env.episode
        return episode.task.name, episode.perturbations, episode.seed, episode.step

    def plain_action(self, action: Any) -> np.ndarray:
        """The action that has just been taken from here, in the env's control mode."""
        if not isinstance(action, Command):
            return np.asarray(action)
        assert isinstance(self._env, EBenchEnv) and self._targets is not None
        controller = self._env.episode.controller
        return controller.action_between(self._targets, controller.targets, self._env.control_mode)
