"""One camera's passes: opaque items, then the mirror, then translucent items."""

import numpy as np

from manipgym.envs.render.cpu import compositing
from manipgym.envs.render.cpu.canvas import Canvas, has_pixels, region, sample_buffer
from manipgym.envs.render.cpu.items import Items
from manipgym.envs.render.cpu.lights import seen_from
from manipgym.envs.render.cpu.mirror import Mirror, open_mirror
from manipgym.envs.render.cpu.raster import cover, rasterise
from manipgym.envs.render.cpu.records import EYE, ID_MASK, SAMPLES, TRIANGLE_BITS, Rectangle, copied
from manipgym.envs.render.cpu.shading import SHADING_SCRATCH, shade
from manipgym.envs.render.interface import MAX_DEPTH_M

_NO_SHADOWS = np.zeros(0, EYE)


class Camera:
    def __init__(self, height: int, width: int) -> None:
        self._canvas = Canvas(height, width)
        self._opaque_colours = np.zeros((height, width, SAMPLES), np.int32)
        self._colours = np.zeros(self._opaque_colours.shape, np.int32)
        self._layer = sample_buffer(SAMPLES * height, width, np.int64)
        self._layer_address = self._layer.ctypes.data
        self._scratch = np.zeros(1, SHADING_SCRATCH)
        self._lights_painted_with: bytes | None = None

    def draw(
        self, eye: np.ndarray, items: Items, lights: np.ndarray, shadows: np.ndarray
    ) -> np.ndarray:
        self._draw_opaque(eye, items, lights, shadows)
        if not (items.mirror or len(items.translucent)):
            return _resolved(self._opaque_colours)
        self._colours[:] = self._opaque_colours
        if items.mirror:
            self._add_reflection(items.mirror, items, lights)
        if len(items.translucent):
            order = _from_near_to_far(eye, items, items.translucent)
            for item in (*order, *order[::-1]):  # as MuJoCo draws them
                self._blend(np.array([item]), items, lights)
        return _resolved(self._colours)

    def depth_m(self) -> np.ndarray:
        """At each pixel's first sample, like OpenGL's."""
        nearness = (self._canvas.samples[::SAMPLES] >> 32).astype(np.int32).view(np.float32)
        return np.minimum(1 / np.maximum(nearness, 0.5 / MAX_DEPTH_M), MAX_DEPTH_M)

    def segmentation(self, items: Items) -> np.ndarray:
        return items.labels[(self._canvas.samples[::SAMPLES] & ID_MASK) >> TRIANGLE_BITS]

    def _draw_opaque(
        self, eye: np.ndarray, items: Items, lights: np.ndarray, shadows: np.ndarray
    ) -> None:
        # Cleared first, in case the painting is interrupted.
        painted_with, self._lights_painted_with = self._lights_painted_with, None
        area = self._canvas.update(eye, items, items.opaque)
        if len(shadows) or lights.tobytes() != painted_with:
            area = self._canvas.whole
        self._shade(items, eye, area, lights, self._opaque_colours, shadows)
        compositing.paint_sky(items.skies, eye, area, self._opaque_colours)
        self._lights_painted_with = lights.tobytes()

    def _add_reflection(self, mirror: Mirror, items: Items, lights: np.ndarray) -> None:
        eye, scratch, samples = self._layer_eye(), self._canvas.scratch, self._canvas.samples
        area = cover(items.records, np.array([mirror.item]), eye, scratch)
        area = open_mirror(
            items.records, mirror.item, mirror.half_size, eye, area, samples, self._layer
        )
        if has_pixels(area):
            rasterise(items.records, items.opaque[items.opaque != mirror.item], eye, area, scratch)
            region(self._colours, area)[:] = 0
            self._shade(items, eye, area, lights, self._colours, brightness=mirror.reflectance)
            compositing.add_colours(self._opaque_colours, area, self._colours)

    def _blend(self, item: np.ndarray, items: Items, lights: np.ndarray) -> None:
        eye, scratch = self._layer_eye(), self._canvas.scratch
        area = cover(items.records, item, eye, scratch)
        if has_pixels(area):
            region(self._layer, area, SAMPLES)[:] = (
                region(self._canvas.samples, area, SAMPLES) & ~ID_MASK
            )
            rasterise(items.records, item, eye, area, scratch)
            self._shade(items, eye, area, lights, self._colours)

    def _shade(
        self,
        items: Items,
        eye: np.ndarray,
        area: Rectangle,
        lights: np.ndarray,
        colours: np.ndarray,
        shadows: np.ndarray = _NO_SHADOWS,
        brightness: float = 1.0,
    ) -> None:
        lights = seen_from(eye, lights)
        shade(items.records, eye, area, lights, shadows, brightness, self._scratch, colours)

    def _layer_eye(self) -> np.ndarray:
        eye = copied(self._canvas.eye)
        eye["samples"] = self._layer_address
        return eye


def _resolved(colours: np.ndarray) -> np.ndarray:
    image = np.empty((*colours.shape[:2], 3), np.uint8)
    compositing.resolve(colours.reshape(-1), image.reshape(-1))
    return image


def _from_near_to_far(eye: np.ndarray, items: Items, chosen: np.ndarray) -> np.ndarray:
    from_world = eye["from_world"][0]
    offsets = items.records["pose"][chosen, :, 3] + from_world[:, 3] @ from_world[:, :3]
    distances = np.linalg.norm(offsets, axis=1) - items.records["radius"][chosen]
    return chosen[np.argsort(distances, kind="stable")]
