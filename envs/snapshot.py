"""A saved moment of an episode."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from manipgym._util.files import check_format

FORMAT_VERSION = 2
"""Format 1 lacks `info["perturb"]`, which is then read as empty."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """All that an episode's future depends on. It can be pickled and restored in any process.

    It holds edits to the env's `data`, but none to its `model`.
    Pickles name this class by its module, so it has to stay importable from here.
    """

    info: dict[str, bool | int | float | str]
    """What `step` reported at this moment, which includes the task and the episode's seed."""
    step: int
    arrays: dict[str, np.ndarray] = field(repr=False)
    versions: dict[str, str]
    """Of manipgym and MuJoCo. The future repeats bit for bit only under the same ones."""
    format_version: int = FORMAT_VERSION


def copies_of(live: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name: array.copy() for name, array in live.items()}


def refill(live: Mapping[str, np.ndarray], saved: Mapping[str, np.ndarray]) -> None:
    """In place, since kernels and other objects hold views of the live arrays."""
    for name, array in live.items():
        array[:] = saved[name]


class Stateful:
    """Its state is the live arrays that `_memory` names."""

    def _memory(self) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def save(self) -> dict[str, np.ndarray]:
        return copies_of(self._memory())

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        refill(self._memory(), arrays)


def checked(snapshot: object) -> Snapshot:
    if not isinstance(snapshot, Snapshot):
        raise ValueError(
            f"Expected what env.unwrapped.snapshot() returns, not a {type(snapshot).__name__}."
        )
    check_format("This snapshot", snapshot.format_version, FORMAT_VERSION)
    return snapshot
