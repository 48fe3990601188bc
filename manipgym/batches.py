"""The batches of a vector env: observations, their bounds, and infos."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

Info = dict[str, Any]
_COLUMN_TYPES = {bool: bool, int: int, float: float, str: object, type(None): object}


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


class Infos:
    """Gymnasium's merging would keep all threads waiting, so each fills in what is plain."""

    def __init__(self, count: int) -> None:
        self._by_env: list[list[Info]] = [[]] * count
        self._columns_by_layout: dict[Any, Info] = {}

    def put(self, index: int, infos: list[Info]) -> None:
        self._by_env[index] = infos
        info = infos[0] if len(infos) == 1 else {}
        layout = (*info, *map(type, info.values()))
        tables = self._columns_by_layout
        if columns := tables.get(layout) or tables.setdefault(layout, self._new_columns(info)):
            for key, value in info.items():
                columns[key][index] = value

    def _new_columns(self, info: Info) -> Info:
        if not all(type(value) in _COLUMN_TYPES for value in info.values()):
            return {}
        count, columns = len(self._by_env), Info()
        for (key, value), mask in zip(info.items(), np.ones((len(info), count), bool), strict=True):
            columns[key], columns[f"_{key}"] = np.empty(count, _COLUMN_TYPES[type(value)]), mask
        return columns

    def merged(self, add_info: Callable[[Info, Info, int], Info]) -> Info:
        columns, *others = self._columns_by_layout.values()
        if columns and not others:
            return columns
        merged: Info = {}
        for index, infos in enumerate(self._by_env):
            for info in infos:
                merged = add_info(merged, info, index)
        return merged
