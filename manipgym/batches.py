"""The batches of a vector env: observations, their bounds, and infos."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
from gymnasium import spaces

Info = dict[str, Any]
_COLUMN_TYPES = {bool: bool, int: int, float: float, str: object, type(None): object}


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
    """As Gymnasium's `add_info`, but a column at a time if all infos are plain and alike."""

    def __init__(self) -> None:
        self._layout = _Layout({}, 0)

    def merged(self, by_env: list[list[Info]], add_info: Callable[[Info, Info, int], Info]) -> Info:
        if all(by_env):
            infos = [*chain(*by_env)]
            if columns := self._layout.columns_of(infos):
                return columns
            self._layout = _Layout(infos[0], len(by_env))
        merged: Info = {}
        for index, infos in enumerate(by_env):
            for info in infos:
                merged = add_info(merged, info, index)
        return merged


class _Layout:
    """The keys and types of one info. Merging has no loop in Python, as other threads wait."""

    def __init__(self, info: Info, count: int) -> None:
        types = [type(value) for value in info.values()]
        if not _COLUMN_TYPES.keys() >= set(types):
            info, types = {}, []
        self._keys, self._mask_keys = list(info), [f"_{key}" for key in info]
        self._all_keys, self._all_types = count * self._keys, count * types
        self._dtypes = [np.dtype(_COLUMN_TYPES[kind]) for kind in types]
        self._in_order = dict.fromkeys(chain(*zip(self._keys, self._mask_keys, strict=True)))
        self._masks = np.ones((len(info), count), bool)

    def columns_of(self, infos: list[Info]) -> Info:
        """Empty unless there is one info for each env, and all have this layout."""
        rows = [*map(dict.values, infos)]
        if (
            len(rows) != self._masks.shape[1]
            or [*chain(*infos)] != self._all_keys
            or [*map(type, chain(*rows))] != self._all_types
        ):
            return {}
        merged, by_key = self._in_order.copy(), zip(*rows, strict=False)
        merged.update(zip(self._keys, map(np.array, by_key, self._dtypes), strict=False))
        merged.update(zip(self._mask_keys, self._masks.copy(), strict=False))
        return merged
