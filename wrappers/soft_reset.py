"""Resets that skip placing and settling when a start comes again."""

import copy
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym._util import choices
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.hooks import StepHook
from manipgym.envs.snapshot import Snapshot, checked
from manipgym.envs.starts import EPISODE_OPTIONS, Draws, Start, StoredStart
from manipgym.wrappers.base import HookWrapper

_MAX_OBSERVATION_BYTES = 256 << 20


class SoftReset(HookWrapper):
    """Skips placing, settling and drawing when a start comes again, and gives the same bits.

    Args:
        pool: With a number, every reset draws one of that many starts, so that they do come
            again. With snapshots, every reset draws one of those. A reset's `seed` picks the
            member, and its options still count.
        pool_seed: Fixes the starts of a numbered pool.
        capacity: How many of the latest starts are kept; at least as many as the pool has.
    """

    def __init__(
        self,
        env: gym.Env,
        pool: int | Iterable[Snapshot] | None = None,
        *,
        pool_seed: int = 0,
        capacity: int = 1024,
    ) -> None:
        members = _checked_pool(pool)
        super().__init__(env, pool=members, pool_seed=pool_seed, capacity=capacity)
        capacity = choices.at_least(1, "capacity", capacity)
        capacity = max(capacity, members) if isinstance(members, int) else capacity
        pool_seed = choices.at_least(0, "pool_seed", pool_seed)
        self._hook = _StartStore(self._base, capacity, members, pool_seed)


class _StartStore(StepHook):
    """Keeps the `capacity` starts that were used last."""

    needs_observations = False

    def __init__(
        self, env: ManipulationEnv, capacity: int, pool: int | list[Snapshot] | None, pool_seed: int
    ) -> None:
        self._env, self._capacity, self._pool, self._pool_seed = env, capacity, pool, pool_seed
        self._stored: OrderedDict[Start, StoredStart] = OrderedDict()
        self._space, self._stored_bytes = env.observation_space, 0

    def before_reset(
        self, options: Mapping[str, Any], draws: Draws
    ) -> tuple[Mapping[str, Any], Draws]:
        if self._env.observation_space is not self._space:  # the cameras were resized
            self._stored.clear()
            self._space, self._stored_bytes = self._env.observation_space, 0
        if self._pool is None or "snapshot" in options or "state" in options:
            return options, draws
        if isinstance(self._pool, int):
            member = int(draws.task_fraction * self._pool)
            return options, Draws.of(np.random.default_rng([self._pool_seed, member]))
        named = {name: options[name] for name in EPISODE_OPTIONS if name in options}
        fitting = [s for s in self._pool if all(s.info.get(k) == v for k, v in named.items())]
        if not fitting:
            raise ValueError(f"No snapshot in the pool has {named}. Leave those options out.")
        return {**options, "snapshot": fitting[int(draws.task_fraction * len(fitting))]}, draws

    def stored_start(self, start: Start) -> StoredStart | None:
        if stored := self._stored.get(start):
            self._stored.move_to_end(start)
        return stored and stored._replace(observation=copy.deepcopy(stored.observation))

    def after_settling(self, start: Start, observation: Any) -> None:
        if len(self._stored) >= self._capacity:
            self._stored_bytes -= _size_bytes(self._stored.popitem(last=False)[1].observation)
        if self._stored_bytes + _size_bytes(observation) > _MAX_OBSERVATION_BYTES:
            observation = None
        self._stored[start] = StoredStart(self._env.snapshot(), copy.deepcopy(observation))
        self._stored_bytes += _size_bytes(observation)


def _size_bytes(observation: Any) -> int:
    arrays = observation.values() if isinstance(observation, dict) else [observation]
    return sum(array.nbytes for array in arrays if array is not None)


def _checked_pool(pool: int | Iterable[Snapshot] | None) -> int | list[Snapshot] | None:
    if pool is None:
        return None
    if isinstance(pool, str) or not isinstance(pool, Iterable):
        return choices.at_least(1, "pool", pool)
    snapshots = list(map(checked, pool))
    if not snapshots:
        raise ValueError("pool is empty. Give some snapshots, a number of starts, or None.")
    return snapshots
