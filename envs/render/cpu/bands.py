"""Kernels that take a band of a picture through every pass, in buffers that fit a core's cache.

The passes are the backdrop, other opaque items, the mirror, and translucent items. A buffer is
handed on as the address at which the picture's first row would lie.
"""

from typing import NamedTuple

import numpy as np

from manipgym.envs.jit.kernels import fixed_kernel, inline_kernel, pointer
from manipgym.envs.jit.simd import WIDTH
from manipgym.envs.render.cpu import compositing
from manipgym.envs.render.cpu.areas import NONE, area_of, fill, has_pixels, overlap
from manipgym.envs.render.cpu.backdrop import Backdrop
from manipgym.envs.render.cpu.lights import see_lights
from manipgym.envs.render.cpu.mirror import Mirror, open_mirror, reflect_eye
from manipgym.envs.render.cpu.raster import RASTER_SCRATCH, cover, rasterise
from manipgym.envs.render.cpu.records import (
    EYE,
    ID_MASK,
    LIGHT,
    MAX_LIGHTS,
    SAMPLES,
    Pass,
    Record,
    Rectangle,
)
from manipgym.envs.render.cpu.shading import SHADING_SCRATCH, shade

BAND_PIXELS = 12288
_ROOM = SAMPLES * BAND_PIXELS + WIDTH  # kernels take whole lanes up to a row's end
WORKSPACE = np.dtype(
    [
        ("samples", "i8", _ROOM),
        ("layer", "i8", _ROOM),
        ("colours", "i4", _ROOM),
        ("reflection", "i4", _ROOM),
        ("shading", SHADING_SCRATCH),
        ("raster", RASTER_SCRATCH),
        ("eyes", EYE, 2),  # of the samples and of the layer
        ("lights", LIGHT, MAX_LIGHTS),
    ],
    align=True,
)


class Moment(NamedTuple):
    """What there is to see, for any camera."""

    items: np.ndarray
    opaque: np.ndarray
    labels: np.ndarray
    skies: np.ndarray
    mirror: Mirror
    lights: np.ndarray
    shadows: np.ndarray


class Picture(NamedTuple):
    """`depth` and `labels` are empty unless they are wanted."""

    eyes: np.ndarray
    image: np.ndarray
    depth: np.ndarray
    labels: np.ndarray
    blend_order: np.ndarray
    bands: np.ndarray
    opaque: np.ndarray
    """Those that are not part of the backdrop."""
    backdrop: Backdrop


class _Band(NamedTuple):
    area: Rectangle
    eye: Record
    layer_eye: Record
    lights: np.ndarray
    colours: int
    workspace: Record


@fixed_kernel
def draw_bands(moment: Moment, picture: Picture, workspaces: np.ndarray) -> None:
    _refresh_backdrop(moment, picture, workspaces[0])
    for index in range(len(picture.bands)):
        area = area_of(picture.bands[index])
        if has_pixels(area):
            workspace = workspaces[0]
            workspace.eyes[0] = picture.eyes[0]
            eye, lights = workspace.eyes[0], workspace.lights[: len(moment.lights)]
            eye.samples = _origin(workspace.samples, eye, area)
            colours = _origin(workspace.colours, eye, area)
            band = _Band(area, eye, workspace.eyes[1], lights, colours, workspace)
            _draw_opaque(moment, band, picture.opaque, picture.backdrop)
            if moment.mirror.reflectance > 0:
                _add_reflection(moment, band)
            for turn in range(len(picture.blend_order)):
                _blend(moment, band, picture.blend_order[turn : turn + 1])
            compositing.resolve(band.eye, area, band.colours, picture.image)
            if picture.depth.size:
                compositing.read_depth(band.eye, area, picture.depth)
            if picture.labels.size:
                compositing.read_labels(band.eye, area, moment.labels, picture.labels)


@inline_kernel
def _origin(buffer: np.ndarray, eye: Record, area: Rectangle) -> int:
    return np.int64(buffer.ctypes.data) - buffer.itemsize * SAMPLES * eye.stride * area[1]


@inline_kernel
def _address(buffer: np.ndarray) -> int:
    return np.int64(buffer.ctypes.data) if len(buffer) else 0


@inline_kernel
def _refresh_backdrop(moment: Moment, picture: Picture, workspace: Record) -> None:
    workspace.eyes[0], backdrop = picture.eyes[0], picture.backdrop
    eye, colours = workspace.eyes[0], _address(backdrop.colours)
    eye.samples = _address(backdrop.samples)
    for index in range(len(backdrop.stale)):
        area = area_of(backdrop.stale[index])
        if has_pixels(area):
            fill(eye, area, 2, eye.samples, NONE)
            rasterise(moment.items, backdrop.opaque, eye, area, workspace.raster)
            if colours:
                _shade_opaque(moment, workspace, area, colours, NONE)
            backdrop.stale[index] = 0


@inline_kernel
def _draw_opaque(moment: Moment, band: _Band, chosen: np.ndarray, backdrop: Backdrop) -> None:
    area, eye, behind = band.area, band.eye, 0
    fill(eye, area, 2, eye.samples, _address(backdrop.samples))
    rasterise(moment.items, chosen, eye, area, band.workspace.raster)
    if len(backdrop.colours):
        fill(eye, area, 1, band.colours, _address(backdrop.colours))
        behind = _address(backdrop.samples) - eye.samples
    _shade_opaque(moment, band.workspace, area, band.colours, behind)


@inline_kernel
def _shade_opaque(
    moment: Moment, workspace: Record, area: Rectangle, colours: int, behind: int
) -> None:
    eye, lights = workspace.eyes[0], workspace.lights[: len(moment.lights)]
    skies, shadows, scratch = moment.skies[: 0 if behind else 1], moment.shadows, workspace.shading
    see_lights(moment.lights, eye, eye, lights)
    shade(Pass(moment.items, skies, eye, lights, shadows, 1.0, scratch, colours, behind), area)


@inline_kernel
def _shade_layer(
    moment: Moment, band: _Band, area: Rectangle, brightness: float, colours: int
) -> None:
    """Without the sky or shadows."""
    eye, scratch = band.layer_eye, band.workspace.shading
    see_lights(moment.lights, band.eye, eye, band.lights)
    items, skies, shadows = moment.items, moment.skies[:0], moment.shadows[:0]
    shade(Pass(items, skies, eye, band.lights, shadows, brightness, scratch, colours, NONE), area)


@inline_kernel
def _reset_layer_eye(band: _Band) -> None:
    band.workspace.eyes[1] = band.eye
    band.layer_eye.samples = _origin(band.workspace.layer, band.eye, band.area)


@inline_kernel
def _add_reflection(moment: Moment, band: _Band) -> None:
    mirror, eye, workspace = moment.mirror, band.layer_eye, band.workspace
    item = moment.items[mirror.item]
    _reset_layer_eye(band)
    area = overlap(band.area, cover(item, eye, workspace.raster))
    area = open_mirror(mirror, item, band.eye, area, eye.samples)
    if has_pixels(area):
        reflect_eye(mirror, item, eye)
        rasterise(moment.items, mirror.reflected, eye, area, workspace.raster)
        colours = _origin(workspace.reflection, eye, band.area)
        fill(eye, area, 1, colours, NONE)
        _shade_layer(moment, band, area, mirror.reflectance, colours)
        compositing.add_colours(eye, area, colours, band.colours)


@inline_kernel
def _blend(moment: Moment, band: _Band, one: np.ndarray) -> None:
    eye, workspace = band.layer_eye, band.workspace
    area = overlap(band.area, cover(moment.items[one[0]], band.eye, workspace.raster))
    if has_pixels(area):
        _reset_layer_eye(band)
        _copy_nearness(band.eye, area, eye)
        rasterise(moment.items, one, eye, area, workspace.raster)
        _shade_layer(moment, band, area, 1.0, band.colours)


@inline_kernel
def _copy_nearness(source: Record, area: Rectangle, destination: Record) -> None:
    for row in range(SAMPLES * area[1], SAMPLES * area[3]):
        offset = 8 * (row * source.stride + area[0])
        samples = pointer(source.samples + offset, np.int64)
        layer = pointer(destination.samples + offset, np.int64)
        for i in range(area[2] - area[0]):
            layer[i] = samples[i] & ~ID_MASK
