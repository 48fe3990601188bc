"""Kernels that work on whole buffers: the sky, mirrors, and resolving samples into pixels."""

import numpy as np

from manipgym.envs.kernels import inline_kernel, kernel
from manipgym.envs.render.cpu.records import (
    ID_MASK,
    SAMPLE_OFFSETS_X,
    SAMPLES,
    TRIANGLE_BITS,
    Record,
    Rectangle,
)
from manipgym.envs.render.cpu.sampling import channels, cube_colour, pack, widen
from manipgym.envs.vectors import Vector, column, dot

_BLOCKED = (2**31 - 1) << 32  # nearer than anything, and showing no item


@kernel
def paint_sky(
    skies: np.ndarray, eyes: np.ndarray, area: Rectangle, samples: np.ndarray, colours: np.ndarray
) -> None:
    """Colour the samples that show no item; black if `skies` is empty."""
    eye = eyes[0]
    by_x, by_y = (
        _sky_direction(eye, (1 / eye.focal[0], 0.0, 0.0)),
        _sky_direction(eye, (0.0, 1 / eye.focal[1], 0.0)),
    )
    for row in range(SAMPLES * area[1], SAMPLES * area[3]):
        line = samples[row, area[0] : area[2]]
        if not _has_gap(line):
            continue
        for x in range(area[0], area[2]):
            if samples[row, x] == 0:
                direction = _sky_direction(eye, _ray(eye, x + 0.5, row // SAMPLES + 0.5))
                colour = pack(cube_colour(skies[0], direction, by_x, by_y)) if len(skies) else 0
                colours[row // SAMPLES, x, row % SAMPLES] = colour


@inline_kernel
def _has_gap(line: np.ndarray) -> bool:
    gaps = 0
    for index in range(len(line)):
        gaps += line[index] == 0
    return gaps > 0


@inline_kernel
def _ray(eye: Record, x: float, y: float) -> Vector:
    return (x - 0.5 * eye.width) / eye.focal[0], (y - 0.5 * eye.height) / eye.focal[1], 1.0


@inline_kernel
def _sky_direction(eye: Record, ray: Vector) -> Vector:
    """A sky's cube has y up."""
    axes = eye.from_world
    return dot(column(axes, 0), ray), dot(column(axes, 2), ray), -dot(column(axes, 1), ray)


@kernel
def open_mirror(
    item: int,
    face: np.ndarray,
    eyes: np.ndarray,
    area: Rectangle,
    samples: np.ndarray,
    layer: np.ndarray,
) -> Rectangle:
    """Let `layer` take triangles only where the mirror's face shows; returns where that is.

    `face` maps a ray to a point (x / z, y / z) that lies within +-1 if the ray hits the face.
    """
    eye = eyes[0]
    left, bottom, right, top = area[2], area[3], area[0], area[1]
    for row in range(SAMPLES * area[1], SAMPLES * area[3]):
        for x in range(area[0], area[2]):
            layer[row, x] = _BLOCKED
            if (samples[row, x] & ID_MASK) >> TRIANGLE_BITS == item + 1:
                ray = _ray(eye, x + SAMPLE_OFFSETS_X[row & 3], (row + 0.5) / SAMPLES)
                if max(abs(dot(face[0], ray)), abs(dot(face[1], ray))) <= dot(face[2], ray):
                    layer[row, x] = 0
                    left, right = min(left, x), max(right, x + 1)
                    bottom, top = min(bottom, row // SAMPLES), max(top, row // SAMPLES + 1)
    return left, bottom, right, top


@kernel
def resolve(colours: np.ndarray, image: np.ndarray) -> None:
    """Each pixel is the mean of its samples."""
    for pixel in range(len(image)):
        total = 0x0002_0002_0002
        for sample in range(SAMPLES):
            total += widen(colours[pixel, sample])
        image[pixel, 0], image[pixel, 1], image[pixel, 2] = channels(total >> 2)
