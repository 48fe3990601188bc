"""The batches of a vector env: observations, their bounds, and infos."""

from collections.abc import Callable
from itertools import chain, compress, count
from operator import is_not
from typing import Any

import numpy as np
from gymnasium import spaces

Info = dict[str, Any]
_IMMUTABLE_TYPES = {bool, int, float, str, type(None)}


def empty_like(batch: Any) -> Any:
    if isinstance(batch, dict):
        return {key: np.empty(rows.shape, rows.dtype) for key, rows in batch.items()}
    return np.empty(batch.shape, batch.dtype)


def put_row(batch: Any, index: int, observation: Any) -> None:
    if isinstance(batch, dict):
        for key, rows in batch.items():
            rows[index] = observation[key]
    else:
        batch[index] = observation


def shrink_bounds(space: spaces.Space[Any], batch_axes: int = 0) -> None:
    """Make pictures' bounds read-only views of one number. They outweigh the pictures."""
    for box in space.values() if isinstance(space, spaces.Dict) else [space]:
        if isinstance(box, spaces.Box) and len(box.shape) > 1 + batch_axes and box.low.size:
            for name in ("low", "high", "bounded_below", "bounded_above"):
                if (bound := getattr(box, name)).min() == bound.max():
                    setattr(box, name, np.broadcast_to(bound.flat[0], bound.shape))


class InfoMerger:
    """As Gymnasium's `add_info`, which is slow. Few values change, so it amends the last result."""

    def __init__(self) -> None:
        self._keys: list[list[str]] = []
        self._values: list[Any] = []
        self._places: list[tuple[str, int]] = []
        """Each value's column and row."""
        self._columns: Info = {}
        self._spare: Info = {}

    def copy_ahead(self) -> None:
        """The part of the next merge that needs none of its infos."""
        columns = self._columns
        self._spare = dict(zip(columns, map(np.ndarray.copy, columns.values()), strict=False))

    def merged(self, by_env: list[list[Info]], add_info: Callable[[Info, Info, int], Info]) -> Info:
        infos = [*chain(*by_env)]
        is_one_each = len(infos) == len(by_env) and all(by_env)
        keys, values = [*map(list, infos)], [*chain(*map(dict.values, infos))]
        if is_one_each and keys == self._keys and (amended := self._amended(values)):
            return amended
        merged: Info = {}
        for index, own in enumerate(by_env):
            for info in own:
                merged = add_info(merged, info, index)
        if is_one_each and _IMMUTABLE_TYPES.issuperset(map(type, values)):
            self._places = [(key, row) for row, info in enumerate(infos) for key in info]
            self._columns = {key: column.copy() for key, column in merged.items()}
            self._keys, self._values, self._spare = keys, values, {}
        return merged

    def _amended(self, values: list[Any]) -> Info:
        """Empty if a value has changed its type."""
        if not self._spare:
            self.copy_ahead()
        amended, self._spare, known = self._spare, {}, self._values
        for index in compress(count(), map(is_not, values, known)):
            if type(value := values[index]) is not type(known[index]):
                return {}
            key, row = self._places[index]
            amended[key][row] = self._columns[key][row] = known[index] = value
        return amended
