"""Reading LIBERO's HDF5 demonstrations, all but their pictures. Nothing in them is trusted."""

import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import h5py
import numpy as np

from manipgym.assets.settings import DataError
from manipgym.envs import mujoco

SUFFIXES = (".hdf5", ".h5")
MAX_DEMOS, MAX_STEPS = 100_000, 100_000
_MAX_ARRAY_BYTES = 256 << 20


class Demo(NamedTuple):
    """`states[k]` is from before `actions[k]`."""

    states: np.ndarray
    actions: np.ndarray
    model_file: str
    """Empty in OpenVLA's regenerated files."""


@contextlib.contextmanager
def naming(what: object) -> Iterator[None]:
    """Meanwhile, errors say what was being read."""
    try:
        yield
    except DataError:
        raise
    except ValueError as error:
        raise ValueError(f"Cannot import {what}: {error}") from error


@contextlib.contextmanager
def _reading() -> Iterator[None]:
    """HDF5 reports damage as any of these."""
    try:
        yield
    except (DataError, PermissionError):
        raise
    except (KeyError, MemoryError, OSError, OverflowError, RuntimeError, TypeError) as error:
        raise ValueError(
            f"it is cut short, damaged or no HDF5 file ({error}). Download or copy it again."
        ) from error


class DemoFile(contextlib.AbstractContextManager["DemoFile"]):
    """`source` is a path or an open file. Errors are worded to follow `naming`."""

    def __init__(self, source: Any) -> None:
        with _reading(), contextlib.ExitStack() as stack:
            file = stack.enter_context(h5py.File(source, "r", locking=False))
            self._data = _member(file, "data", h5py.Group)
            self._stack = stack.pop_all()

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def numbers(self) -> list[int]:
        with _reading():
            if len(self._data) > MAX_DEMOS:
                raise ValueError(f"it has over {MAX_DEMOS:,} demonstrations. Split it.")
            found = (re.fullmatch(r"demo_(0|[1-9]\d{0,8})", str(name)) for name in self._data)
            numbers = sorted(int(match[1]) for match in found if match)
        return numbers

    def text(self, name: str) -> str:
        """An attribute of the whole file, or nothing."""
        with _reading():
            return _text(self._data, name)

    def demo(self, number: int) -> Demo:
        with _reading():
            group = _member(self._data, f"demo_{number}", h5py.Group)
            actions, states = _table(group, "actions"), _table(group, "states")
            model_file = _text(group, "model_file")
        if actions.shape != (len(states), 7):
            raise ValueError(
                f"its actions have shape {actions.shape}, but it has {len(states)} states. Each "
                "state needs one action of 7 numbers."
            )
        if not states.any(axis=1).all():  # as in a download that has not been filled in
            raise ValueError("some of its states are all zeros. Download or copy it again.")
        return Demo(states, actions, model_file)


def _member(group: h5py.Group, name: str, kind: type) -> Any:
    link = group.get(name, getlink=True)
    if link is not None and not isinstance(link, h5py.HardLink):
        raise ValueError(f"its {name} is a link, and links are not followed. Copy the data in.")
    if link is None or not isinstance(member := group[name], kind):
        raise ValueError(
            f"it has no {kind.__name__.lower()} {name!r}. LIBERO's files have data/demo_0/states, "
            "data/demo_0/actions and so on."
        )
    return member


def _table(group: h5py.Group, name: str) -> np.ndarray:
    table = _member(group, name, h5py.Dataset)
    if table.is_virtual or table.external:
        raise ValueError(f"its {name} lie in other files, which are not read. Copy the data in.")
    shape: tuple[int, ...] = table.shape or ()
    if table.dtype.kind not in "fiu" or len(shape) != 2 or not 0 < shape[0] <= MAX_STEPS:
        raise ValueError(
            f"its {name} are {table.dtype} of shape {shape}. They have to be 1 to {MAX_STEPS:,} "
            "rows of numbers."
        )
    if 8 * max(math.prod(shape), math.prod(table.chunks or ())) > _MAX_ARRAY_BYTES:
        raise ValueError(f"its {name} take over {_MAX_ARRAY_BYTES >> 20} MB. Split it.")
    values = np.asarray(table[()], float)
    if len(wrong := np.flatnonzero(~(np.abs(values) < mujoco.mjMAXVAL).all(axis=1))):
        raise ValueError(f"row {wrong[0]} of its {name} has NaN, infinity or a huge number.")
    return values


def _text(group: h5py.Group, name: str) -> str:
    if name not in group.attrs:
        return ""
    stored = group.attrs.get_id(name)
    if stored.shape != () or not h5py.check_string_dtype(stored.dtype):
        raise ValueError(f"its {name} is not a text.")
    value = group.attrs[name]
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
