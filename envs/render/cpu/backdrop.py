"""What stands still before a camera that does, kept as samples for the rest to be drawn over."""

from typing import NamedTuple

import numpy as np

from manipgym.envs.jit.simd import WIDTH
from manipgym.envs.render.cpu.records import SAMPLES, paged_zeros

MOST_PIXELS = 512 * 512
"""A pixel takes 48 bytes."""
_PICTURES_TO_REST = 4  # so that a thing that trembles is not drawn in and out again and again


class Backdrop(NamedTuple):
    samples: np.ndarray
    colours: np.ndarray
    """Empty if there are shadows, since those move over it."""
    waits: np.ndarray
    """For each item, in how many more pictures it has to stand still to be part of this."""
    opaque: np.ndarray
    stale: np.ndarray
    """For each band, the rectangle of this that has to be drawn again."""


def new_backdrop(eye: np.ndarray, bands: np.ndarray, items: int, has_shadows: bool) -> Backdrop:
    """With all of it still to be drawn."""
    count = SAMPLES * int(eye["height"][0] * eye["stride"][0]) + WIDTH
    samples, colours = (paged_zeros(count, np.dtype(kind)) for kind in (np.int64, np.int32))
    colours = colours[:0] if has_shadows else colours
    return Backdrop(samples, colours, np.zeros(items, np.int64), _NONE, bands.copy())


def after_moves(
    backdrop: Backdrop, moved: np.ndarray, opaque: np.ndarray
) -> tuple[Backdrop, np.ndarray, np.ndarray]:
    """Also which opaque items are not part of it, and which have just joined or left it."""
    waits = np.maximum(backdrop.waits - 1, 0)
    waits[moved] = _PICTURES_TO_REST
    is_still, was_still = waits[opaque] == 0, backdrop.waits[opaque] == 0
    later = backdrop._replace(waits=waits, opaque=opaque[is_still])
    return later, opaque[~is_still], opaque[is_still != was_still]


_NONE = np.zeros(0, np.int64)
NO_BACKDROP = Backdrop(_NONE, np.zeros(0, np.int32), _NONE, _NONE, np.zeros((0, 4), np.int64))
