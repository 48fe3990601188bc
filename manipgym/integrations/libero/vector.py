"""Upstream's vector envs. Observations are object arrays of dicts, and no env resets by itself."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from manipgym._util.cores import core_count
from manipgym.integrations.libero.unoffered import Partial
from manipgym.vector.threads import ParallelFor

Ids = int | Sequence[int] | np.ndarray | None


class DummyVectorEnv(Partial):
    """The envs that `env_fns` make, stepped in turn. `id` picks some of them."""

    _upstream_name = "VectorEnv"
    _uses_threads = False

    def __init__(self, env_fns: Sequence[Callable[[], Any]]) -> None:
        self._envs = [make() for make in env_fns]
        self.env_num = len(self._envs)
        if len(set(map(id, self._envs))) < self.env_num:
            raise ValueError("Two of the functions give the same env. Have each make its own.")

    def __len__(self) -> int:
        return self.env_num

    def seed(self, seed: int | Sequence[int] | None = None) -> list[Any]:
        """Given one number, env i gets that plus i."""
        count = self.env_num
        seeds = [seed] * count if seed is None else seed + np.arange(count) * np.isscalar(seed)
        return self._call("seed", None, seeds)

    def reset(self, id: Ids = None) -> np.ndarray:
        """Returns each env's observation."""
        return np.stack(self._call("reset", id))

    def set_init_state(self, init_state: Sequence[np.ndarray], id: Ids = None) -> np.ndarray:
        """Takes a row for each env, and passes over any more."""
        return np.stack(self._call("set_init_state", id, init_state[: len(self._picked(id))]))

    def step(self, action: Sequence[np.ndarray], id: Ids = None) -> tuple[np.ndarray, ...]:
        """Returns the observations, rewards, successes and infos, which have `env_id`."""
        results = self._call("step", id, action)
        for number, (*_, info) in zip(self._picked(id), results, strict=True):
            info["env_id"] = number
        return tuple(map(np.stack, zip(*results, strict=True)))

    def check_success(self) -> list[bool]:
        """Of each env."""
        return self._call("check_success", None)

    def get_sim_state(self) -> list[np.ndarray]:
        """Of each env."""
        return self._call("get_sim_state", None)

    def get_segmentation_of_interest(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Of each env, given its segmentation."""
        return self._call("get_segmentation_of_interest", None, images)

    def get_env_attr(self, key: str, id: Ids = None) -> list[Any]:
        """An attribute of each env."""
        return [getattr(self._envs[number], key) for number in self._picked(id)]

    def close(self) -> None:
        """Close each env."""
        self._call("close", None)

    def _picked(self, ids: Ids) -> list[int]:
        picked = list(range(self.env_num)) if ids is None else np.atleast_1d(ids).tolist()
        if len({range(self.env_num)[number] for number in picked}) < len(picked):
            raise ValueError(f"id is {ids}. Name each env at most once.")
        return picked

    def _call(self, method: str, ids: Ids, *columns: Any) -> list[Any]:
        methods, results = self.get_env_attr(method, ids), dict[int, Any]()
        if any(len(column) != len(methods) for column in columns):
            raise ValueError(f"{method} got {len(columns[0])} rows for {len(methods)} envs.")

        def call(row: int) -> None:
            results[row] = methods[row](*(column[row] for column in columns))

        threads = min(core_count(), len(methods)) if self._uses_threads else 1
        ParallelFor(len(methods), threads).run(call)
        return [results[row] for row in range(len(methods))]


class SubprocVectorEnv(DummyVectorEnv):
    """Its envs step side by side. That is on threads, which share their meshes and textures."""

    _uses_threads = True
