"""What a light sees, redrawn only where something has moved."""

import numpy as np

from manipgym.envs.jit.kernels import kernel
from manipgym.envs.jit.simd import WIDTH
from manipgym.envs.render.cpu.areas import (
    NONE,
    area_of,
    fill,
    has_pixels,
    include_items,
    moved_between,
    whole,
)
from manipgym.envs.render.cpu.items import Items
from manipgym.envs.render.cpu.raster import RASTER_SCRATCH, rasterise
from manipgym.envs.render.cpu.records import copied, paged_zeros

_BAND_ROWS = 128


class ShadowMap:
    def __init__(self, eye: np.ndarray, items: Items) -> None:
        side = int(eye["width"][0])
        self._nearness = paged_zeros(side * int(eye["stride"][0]) + WIDTH, np.dtype(np.float32))
        self.eye = copied(eye)
        self.eye["samples"] = self._nearness.ctypes.data
        self._bands = np.zeros((-(-side // _BAND_ROWS), 4), np.int64)
        self._scratch = paged_zeros(1, RASTER_SCRATCH)
        self._items, self._drawn = items, copied(items.records)
        self.follow_items(is_blank=True)

    def follow_items(self, *, is_blank: bool = False) -> None:
        """Then it holds what a new map would, bit for bit."""
        records, casters = self._items.records, self._items.shadow_casters
        tables, moved = (self._drawn, records), moved_between(self._drawn, records)
        _redraw(tables, moved, casters, is_blank, self.eye, self._bands, self._scratch)
        self._drawn = copied(records)


@kernel
def _redraw(
    tables: tuple[np.ndarray, np.ndarray],
    moved: np.ndarray,
    casters: np.ndarray,
    is_blank: bool,
    eyes: np.ndarray,
    bands: np.ndarray,
    scratches: np.ndarray,
) -> None:
    items, eye, scratch = tables[1], eyes[0], scratches[0]
    if is_blank:  # clearing it would make all its pages take memory
        rasterise(items, casters, eye, whole(eye), scratch)
        return
    bands[:] = 0
    for table in tables:
        include_items(bands, _BAND_ROWS, table, moved, eye, whole(eye), scratch)
    for band in bands:
        if has_pixels(area_of(band)):
            fill(eye, area_of(band), 1, eye.samples, NONE)
            rasterise(items, casters, eye, area_of(band), scratch)
