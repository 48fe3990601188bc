"""Rectangles of a picture, and for each band of its rows the one that has to be drawn again."""

from typing import Any

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, pointer
from manipgym.envs.render.cpu.raster import cover
from manipgym.envs.render.cpu.records import Record, Rectangle
from manipgym.envs.render.cpu.triangles import rows_per_pixel

NONE: Any = np.int64(0)
"""For an address. A plain 0 would have a kernel compiled once more, for that constant."""


@inline_kernel
def has_pixels(area: Rectangle) -> bool:
    return area[0] < area[2] and area[1] < area[3]


@inline_kernel
def overlap(a: Rectangle, b: Rectangle) -> Rectangle:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


@inline_kernel
def whole(eye: Record) -> Rectangle:
    return np.int64(0), np.int64(0), eye.width, eye.height


@inline_kernel
def area_of(band: np.ndarray) -> Rectangle:
    return band[0], band[1], band[2], band[3]


@inner_kernel
def include(bands: np.ndarray, band_rows: int, area: Rectangle) -> None:
    """Grow the bands' rectangles, which begin as zeros, until together they hold `area`."""
    if not has_pixels(area):
        return
    for index in range(area[1] // band_rows, (area[3] - 1) // band_rows + 1):
        band = bands[index]
        part = overlap(area, (area[0], index * band_rows, area[2], (index + 1) * band_rows))
        old = area_of(band) if has_pixels(area_of(band)) else part
        band[0], band[1] = min(old[0], part[0]), min(old[1], part[1])
        band[2], band[3] = max(old[2], part[2]), max(old[3], part[3])


@inner_kernel
def include_items(
    bands: np.ndarray,
    band_rows: int,
    items: np.ndarray,
    chosen: np.ndarray,
    eye: Record,
    within: Rectangle,
    scratch: Record,
) -> None:
    for index in chosen:
        include(bands, band_rows, overlap(cover(items[index], eye, scratch), within))


def moved_between(earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
    """The numbers of the items whose poses differ in the two tables."""
    return np.flatnonzero((earlier["pose"] != later["pose"]).any(axis=(1, 2)))


@inner_kernel
def fill(eye: Record, area: Rectangle, words: int, buffer: int, source: int) -> None:
    """From another buffer whose samples have so many 32-bit words, or with zeros if that is 0."""
    for row in range(rows_per_pixel(eye) * area[1], rows_per_pixel(eye) * area[3]):
        offset, count = 4 * words * (row * eye.stride + area[0]), words * (area[2] - area[0])
        into, given = pointer(buffer + offset, np.int32), pointer(source + offset, np.int32)
        if source:
            for i in range(count):
                into[i] = given[i]
        else:
            for i in range(count):
                into[i] = 0
