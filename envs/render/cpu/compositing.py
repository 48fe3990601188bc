"""Kernels that work on whole buffers: the sky, mirrors, and resolving samples into pixels."""

import numpy as np

from manipgym.envs.kernels import inline_kernel, kernel
from manipgym.envs.lanes import WIDTH, bits_of, first_lane, lane, lane_numbers, spread
from manipgym.envs.render.cpu.records import (
    ID_MASK,
    SAMPLE_OFFSETS_X,
    SAMPLES,
    TRIANGLE_BITS,
    Record,
    Rectangle,
)
from manipgym.envs.render.cpu.sampling import GREEN, RED_AND_BLUE, cube_colour
from manipgym.envs.render.cpu.shading import identities_at
from manipgym.envs.render.cpu.surfaces import ray_through
from manipgym.envs.vectors import Vector, column, dot

_BLOCKED = (2**31 - 1) << 32  # nearer than anything, and showing no item


@kernel
def paint_sky(skies: np.ndarray, eyes: np.ndarray, area: Rectangle, colours: np.ndarray) -> None:
    """Colour the samples that show no item; black if `skies` is empty."""
    eye, zero = eyes[0], spread(0.0, np.float32)
    by_x = _sky_direction(eye, (zero + 1 / eye.focal[0], zero, zero))
    by_y = _sky_direction(eye, (zero, zero + 1 / eye.focal[1], zero))
    for y in range(area[1], area[3]):
        for x in range(area[0], area[2], WIDTH):
            gaps, sky = _gaps(eye, x, y, area[2]), spread(0, np.int32)
            if gaps and len(skies):
                ray = ray_through(eye, lane_numbers() + x, spread(y, np.int32))
                sky = cube_colour(skies[0], _sky_direction(eye, ray), by_x, by_y)
            while gaps:
                bit, gaps = first_lane(gaps), gaps & gaps - 1
                colours[y, x + bit % WIDTH, bit // WIDTH] = lane(sky, bit % WIDTH)


@inline_kernel
def _gaps(eye: Record, x: int, y: int, end: int) -> int:
    """For each of the pixels' samples in turn, a bit for each lane."""
    gaps = 0
    for sample in range(SAMPLES):
        is_gap = (identities_at(eye, x, SAMPLES * y + sample) == 0) & (lane_numbers() < end - x)
        gaps |= bits_of(is_gap) << WIDTH * sample
    return gaps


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
    for pixel in range(len(image) // 3):
        outer, inner = 0x020002, 0x000200
        for sample in range(SAMPLES):
            colour = colours[np.uint64(SAMPLES * pixel + sample)]
            outer, inner = outer + (colour & RED_AND_BLUE), inner + (colour & GREEN)
        for channel, total in enumerate((outer >> 2, inner >> 10, outer >> 18)):
            image[np.uint64(3 * pixel + channel)] = total
