"""The batches of a vector env: observations, their bounds, and infos."""

import functools
from collections.abc import Callable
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


def merged_infos(by_env: list[list[Info]], add_info: Callable[[Info, Info, int], Info]) -> Info:
    """As Gymnasium's `add_info` merges them, but a column at a time if all are plain and alike."""
    rows = [infos[0] for infos in by_env if len(infos) == 1]
    layouts = {(*info, *map(type, info.values())) for info in rows}
    merged: Info = {}
    if len(rows) == len(by_env) and len(layouts) == 1 and (columns := _columns(*layouts)):
        everywhere = np.array([True] * len(rows))
        by_key = zip(*map(dict.values, rows), strict=True)
        for (key, mask_key, dtype), values in zip(columns, by_key, strict=True):
            merged[key], merged[mask_key] = np.array(values, dtype), everywhere.copy()
        return merged
    for index, infos in enumerate(by_env):
        for info in infos:
            merged = add_info(merged, info, index)
    return merged


@functools.lru_cache(maxsize=64)
def _columns(layout: tuple[Any, ...]) -> list[tuple[str, str, np.dtype[Any]]]:
    """From an info's keys and then its values' types. Empty unless all are plain."""
    keys, types = layout[: len(layout) // 2], layout[len(layout) // 2 :]
    if not all(kind in _COLUMN_TYPES for kind in types):
        return []
    pairs = zip(keys, types, strict=True)
    return [(key, f"_{key}", np.dtype(_COLUMN_TYPES[kind])) for key, kind in pairs]
