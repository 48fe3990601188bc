"""Resets that skip placing and settling when a start comes again."""

from collections.abc import Iterable
from typing import Any

import gymnasium as gym

from manipgym._util import choices
from manipgym.envs.base import base_of
from manipgym.envs.snapshot import Snapshot, checked
from manipgym.envs.starts import STORE_OPTION, StartStore


class SoftReset(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Keeps the last `capacity` starts. A repeated reset gives the same bits as the first.

    With a number as `pool`, every reset draws one of that many starts, which `pool_seed` fixes.
    With snapshots, it draws one of those.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        pool: int | Iterable[Snapshot] | None = None,
        *,
        pool_seed: int = 0,
        capacity: int = 1024,
    ) -> None:
        members = _checked_pool(pool)
        gym.utils.RecordConstructorArgs.__init__(
            self, pool=members, pool_seed=pool_seed, capacity=capacity
        )
        gym.Wrapper.__init__(self, env)
        self._base = base_of(env, "SoftReset")
        capacity = choices.at_least(1, "capacity", capacity)
        self._store = StartStore(
            max(capacity, members) if isinstance(members, int) else capacity,
            members,
            choices.at_least(0, "pool_seed", pool_seed),
        )
        self._space_of_kept = self._base.observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if self._base.observation_space is not self._space_of_kept:  # the cameras were resized
            self._store.clear()
            self._space_of_kept = self._base.observation_space
        return self.env.reset(seed=seed, options={**(options or {}), STORE_OPTION: self._store})


def _checked_pool(pool: int | Iterable[Snapshot] | None) -> int | list[Snapshot] | None:
    if pool is None:
        return None
    if isinstance(pool, str) or not isinstance(pool, Iterable):
        return choices.at_least(1, "pool", pool)
    snapshots = list(map(checked, pool))
    if not snapshots:
        raise ValueError("pool is empty. Give some snapshots, a number of starts, or None.")
    return snapshots
