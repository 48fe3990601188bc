"""What decides an episode's start, and a store of starts that have been settled before."""

import copy
import dataclasses
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from manipgym.envs.perturb.perturbations import ParsedRequest, Perturbations
from manipgym.envs.snapshot import Snapshot, checked

STORE_OPTION = "manipgym_start_store"
"""The option of `reset` under which a wrapper hands its `StartStore` down to the env."""
_EPISODE_OPTIONS = ("task_id", "init_state", "episode", "episode_seed")
_MAX_OBSERVATION_BYTES = 256 << 20


class Draws(NamedTuple):
    """What a reset draws for the choices that its options leave open; fractions are in [0, 1)."""

    task_fraction: float
    start_fraction: float
    episode_seed: int

    @classmethod
    def of(cls, generator: np.random.Generator) -> "Draws":
        task_fraction, start_fraction = generator.random(2)
        return cls(task_fraction, start_fraction, int(generator.integers(2**31)))


class Start(NamedTuple):
    task: Any
    number: int
    """LIBERO's start state, or EBench's episode."""
    episode_seed: int
    perturbations: Perturbations


def sole_snapshot(options: Mapping[str, Any]) -> Snapshot:
    """The options' snapshot, if the others do not contradict it."""
    snapshot = checked(options["snapshot"])
    for name in _EPISODE_OPTIONS:
        if name in options and options[name] != snapshot.info.get(name):
            raise ValueError(
                f"The snapshot has {name} {snapshot.info.get(name)}, but the options ask for "
                f"{options[name]}. Leave {name} out."
            )
    return snapshot


def perturbed(snapshot: Snapshot, request: ParsedRequest) -> Snapshot:
    """The same moment, with another look or wording."""
    earlier = Perturbations.from_info(snapshot.info)
    perturbations = earlier.overlaid(request, int(snapshot.info["episode_seed"]))
    if (perturbations.robot, perturbations.layout) != (earlier.robot, earlier.layout):
        raise ValueError(
            "A saved moment keeps its robot and layout. Leave those two out of perturb."
        )
    return dataclasses.replace(snapshot, info=snapshot.info | {"perturb": str(perturbations)})


class Kept(NamedTuple):
    snapshot: Snapshot
    observation: Any
    """None if there was no room for it."""
    observation_bytes: int


class StartStore:
    """Keeps the `capacity` starts that were used last."""

    def __init__(
        self, capacity: int, pool: int | Sequence[Snapshot] | None = None, pool_seed: int = 0
    ) -> None:
        self._capacity, self._pool, self._pool_seed = capacity, pool, pool_seed
        self._kept: OrderedDict[Start, Kept] = OrderedDict()
        self._observation_bytes = 0

    def pooled(self, options: Mapping[str, Any], draws: Draws) -> tuple[Mapping[str, Any], Draws]:
        """The options and draws of the pool's member that `draws` point to."""
        if self._pool is None or "snapshot" in options:
            return options, draws
        if isinstance(self._pool, int):
            member = int(draws.task_fraction * self._pool)
            return options, Draws.of(np.random.default_rng([self._pool_seed, member]))
        named = {name: options[name] for name in _EPISODE_OPTIONS if name in options}
        fitting = [s for s in self._pool if all(s.info.get(k) == v for k, v in named.items())]
        if not fitting:
            raise ValueError(f"No snapshot in the pool has {named}. Leave those options out.")
        return {**options, "snapshot": fitting[int(draws.task_fraction * len(fitting))]}, draws

    def find(self, start: Start) -> Kept | None:
        if start in self._kept:
            self._kept.move_to_end(start)
        return self._kept.get(start)

    def keep(self, start: Start, snapshot: Snapshot, observation: Any) -> None:
        if len(self._kept) >= self._capacity:
            self._observation_bytes -= self._kept.popitem(last=False)[1].observation_bytes
        arrays = observation.values() if isinstance(observation, dict) else [observation]
        size = sum(array.nbytes for array in arrays)
        if self._observation_bytes + size > _MAX_OBSERVATION_BYTES:
            observation, size = None, 0
        self._kept[start] = Kept(snapshot, copy.deepcopy(observation), size)
        self._observation_bytes += size

    def clear(self) -> None:
        self._kept.clear()
        self._observation_bytes = 0
