"""What decides an episode's start."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from manipgym.envs.perturb.perturbations import OF_THE_START, ParsedRequest, Perturbations
from manipgym.envs.snapshot import Snapshot, checked

EPISODE_OPTIONS = ("task_id", "init_state", "episode", "episode_seed")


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
    if "state" in options:
        raise ValueError("The options have both a snapshot and a state. Give one of them.")
    for name in EPISODE_OPTIONS:
        if name in options and options[name] != snapshot.info.get(name):
            raise ValueError(
                f"The snapshot has {name} {snapshot.info.get(name)}, but the options ask for "
                f"{options[name]}. Leave {name} out."
            )
    return snapshot


def perturbed(snapshot: Snapshot, request: ParsedRequest) -> Snapshot:
    """The same moment, under other perturbations."""
    earlier = Perturbations.from_info(snapshot.info)
    perturbations = earlier.overlaid(request, int(snapshot.info["episode_seed"]))
    if kept := [n for n in OF_THE_START if getattr(perturbations, n) != getattr(earlier, n)]:
        raise ValueError(
            "A saved moment keeps its robot and layout, with its objects and distractors. "
            f"Leave {' and '.join(kept)} out of perturb."
        )
    return dataclasses.replace(snapshot, info=snapshot.info | {"perturb": str(perturbations)})


class StoredStart(NamedTuple):
    snapshot: Snapshot
    observation: Any
    """None if it has to be drawn again."""
