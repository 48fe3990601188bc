"""A buffer of samples that is redrawn only where something has moved."""

import mmap

import numpy as np

from manipgym.envs.kernels import kernel
from manipgym.envs.lanes import WIDTH
from manipgym.envs.render.cpu.items import Items
from manipgym.envs.render.cpu.raster import RASTER_SCRATCH, cover, rasterise
from manipgym.envs.render.cpu.records import EYE, ITEM, SAMPLES, Rectangle, copied
from manipgym.envs.vectors import dot, store, vector


def has_pixels(area: Rectangle) -> bool:
    return area[0] < area[2] and area[1] < area[3]


def region(buffer: np.ndarray, area: Rectangle, rows_per_pixel: int = 1) -> np.ndarray:
    return buffer[rows_per_pixel * area[1] : rows_per_pixel * area[3], area[0] : area[2]]


def sample_buffer(rows: int, width: int, kind: type) -> np.ndarray:
    """Zeros, with room behind them, since kernels take whole lanes up to a row's end.

    Most of a shadow map is never written. NumPy's huge pages would make all of it take memory.
    """
    size = (rows * width + WIDTH) * np.dtype(kind).itemsize
    memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    return np.frombuffer(memory, kind)[:-WIDTH].reshape(rows, width)


def new_eye(
    position: np.ndarray,
    axes: np.ndarray,
    focal: tuple[float, float],
    height: int,
    width: int,
    clip_m: tuple[float, float],
) -> np.ndarray:
    """`axes` has the world's directions for right, up and ahead as its rows."""
    eye = np.zeros(1, EYE)
    _aim(eye, position, axes, focal, height, width, clip_m)
    return eye


@kernel
def _aim(
    eyes: np.ndarray,
    position: np.ndarray,
    axes: np.ndarray,
    focal: tuple[float, float],
    height: int,
    width: int,
    clip_m: tuple[float, float],
) -> None:
    eye = eyes[0]
    for row in range(3):
        store(eye.from_world[row][:3], vector(axes[row]))
        eye.from_world[row, 3] = -dot(axes[row], position)
    eye.focal[0], eye.focal[1] = focal
    eye.height, eye.width, eye.perspective = height, width, True
    eye.near, eye.far = clip_m


class Canvas:
    """After `update`, the samples are what a fresh canvas would hold, bit for bit."""

    def __init__(self, height: int, width: int, *, for_light: bool = False) -> None:
        self._rows_per_pixel = 1 if for_light else SAMPLES
        kind = np.float32 if for_light else np.int64
        self.samples = sample_buffer(self._rows_per_pixel * height, width, kind)
        self._address = self.samples.ctypes.data
        self.eye = np.zeros(1, EYE)
        self.whole: Rectangle = (0, 0, width, height)
        self.scratch = np.zeros(1, RASTER_SCRATCH)
        self._is_blank = True
        self._items: Items | None = None
        self._drawn: np.ndarray = np.zeros(0, ITEM)

    def update(self, eye: np.ndarray, items: Items, chosen: np.ndarray) -> Rectangle:
        """Returns the part that may have changed."""
        eye["samples"] = self._address
        area = self.whole
        if items is self._items and eye.tobytes() == self.eye.tobytes():
            area = self._where_items_moved(items.records, chosen)
        if has_pixels(area):
            self._items = None  # in case the drawing is interrupted
            was_blank, self._is_blank = self._is_blank, False
            if not was_blank:
                region(self.samples, area, self._rows_per_pixel)[:] = 0
            rasterise(items.records, chosen, eye, area, self.scratch)
        self.eye, self._items, self._drawn = eye, items, copied(items.records)
        return area

    def _where_items_moved(self, records: np.ndarray, chosen: np.ndarray) -> Rectangle:
        moved = np.empty_like(chosen)
        moved = moved[: _list_moved(self._drawn, records, chosen, moved)]
        before, now = (
            cover(table, moved, self.eye, self.scratch) for table in (self._drawn, records)
        )
        return (
            min(before[0], now[0]),
            min(before[1], now[1]),
            max(before[2], now[2]),
            max(before[3], now[3]),
        )


@kernel
def _list_moved(before: np.ndarray, now: np.ndarray, chosen: np.ndarray, moved: np.ndarray) -> int:
    """Returns how many it has listed."""
    count = 0
    for index in chosen:
        has_moved = False
        for row in range(3):
            for column in range(4):
                has_moved |= before[index].pose[row, column] != now[index].pose[row, column]
        moved[count] = index
        count += has_moved
    return count
