"""Steps whose outcome is stored and set, as a demonstration's is, and not simulated."""

import functools
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from manipgym.datasets.columns import Row
from manipgym.datasets.tables import rows_of
from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.envs.hooks import StepHook, state_digest


def stored_step(step: int, digest: int, action: np.ndarray, moment: Mapping[str, Any]) -> Row:
    """At that step, and from the state with that digest, `action` leads to `moment`."""
    return {
        **moment,
        "step": np.array(step),
        "from_digest": np.array(digest, np.uint64),
        "action": action.astype(np.float32),
    }


class StoredSteps(StepHook):
    """Any other action, or one from another state, is simulated as usual."""

    needs_observations = False

    def __init__(self, env: ManipulationEnv, steps: Iterable[Row]) -> None:
        self._env, self._steps = env, {int(row["step"]): row for row in steps}

    def stored_step(self, action: Any) -> Row | None:
        row = self._steps.get(self._env.episode.step)
        if not row or int(row["from_digest"]) != state_digest(self._env):
            return None
        return row if np.array_equal(row["action"], action.astype(np.float32)) else None


class FollowStates(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Has a recorded episode's actions lead to the states in its file."""

    def __init__(self, env: gym.Env, path: str) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, path=path)
        gym.Wrapper.__init__(self, env)
        self._base, self._path = base_of(env, "A replay"), Path(path)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        with self._base.with_hook(self._hook):
            return self.env.step(action)

    @functools.cached_property
    def _hook(self) -> StoredSteps:
        return StoredSteps(self._base, rows_of(self._path))
