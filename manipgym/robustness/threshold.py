"""What is known of where success falls to a half, and where the next episodes tell most.

It keeps a posterior over falling logistic curves, as psychophysics does. Such a posterior does not
depend on how the strengths were chosen, or on when one stops.
"""

import itertools
from typing import Any

import numpy as np

# Curves run over the square root of a strength's share of the range, since most break early.
_WIDTHS = (0.001, 0.005, 0.015, 0.04, 0.08, 0.15, 0.25)
_TOPS, _FLOORS = (0.995, 0.9, 0.75), (0.005, 0.1, 0.3)
_BEYOND, _CHANCE_BEYOND = (1.02, 1.1, 1.3, 2.0), 0.25
_CROSSINGS_PER_CELL = (1 / 6, 1 / 2, 5 / 6)
_SETTLED_WITHIN = 0.15


class Threshold:
    """Cell k holds the crossings between `levels[k - 1]`, or 0, and `levels[k]`.

    One more cell holds those beyond the last level.
    """

    def __init__(self, levels: np.ndarray) -> None:
        self.levels, places = levels, np.sqrt(levels / levels[-1])
        sizes = np.diff(places, prepend=0)
        inside = (places - sizes)[:, None] + sizes[:, None] * _CROSSINGS_PER_CELL
        crossings, count = np.append(inside, _BEYOND), len(_CROSSINGS_PER_CELL)
        self._cells = np.minimum(np.arange(len(crossings)) // count, len(levels))
        prior = np.append(
            np.repeat(sizes / count, count) * (1 - _CHANCE_BEYOND),
            np.full(len(_BEYOND), _CHANCE_BEYOND / len(_BEYOND)),
        )
        width, top, floor = np.transpose(list(itertools.product(_WIDTHS, _TOPS, _FLOORS)))
        offset = np.log((0.5 - floor) / (top - 0.5))  # so that each curve is at a half there
        logits = (crossings[:, None] - places[:, None, None]) / width + offset
        self._rates = floor + (top - floor) * (1 + np.tanh(logits / 2)) / 2
        """By level, crossing and shape."""
        self._weights = prior[:, None] * np.full(len(width), 1 / len(width))

    def add(self, level: int, is_success: bool) -> None:
        self._weights *= self._rates[level] if is_success else 1 - self._rates[level]
        self._weights /= self._weights.sum()

    def cell_at(self, share: float) -> int:
        chances = np.bincount(self._cells, self._weights.sum(axis=1))
        return min(int(np.searchsorted(chances.cumsum(), share)), len(self.levels))

    def next_levels(self, count: int) -> list[int]:
        """Spread over where the crossing may be: the lower ones below their cells."""
        shares = (np.arange(count) + 0.5) / count
        levels = (self.cell_at(share) - (share < 0.5) for share in shares)
        return [min(max(level, 0), len(self.levels) - 1) for level in levels]

    @property
    def is_settled(self) -> bool:
        low, high = self.interval()
        is_narrow = high is not None and high - low <= _SETTLED_WITHIN * high
        return is_narrow or self.cell_at(0.025) == self.cell_at(0.975)

    def strength_at(self, share: float) -> Any:
        """The first level that breaks, by this share of the posterior. None if none does."""
        return [*self.levels.tolist(), None][self.cell_at(share)]

    def interval(self) -> tuple[float, Any]:
        """At 95 %, widened to whole cells. Its top is None if that is beyond the last level."""
        return [0, *self.levels.tolist()][self.cell_at(0.025)], self.strength_at(0.975)

    def mean_rates(self) -> np.ndarray:
        return (self._rates * self._weights).sum(axis=(1, 2))
