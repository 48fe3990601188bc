"""Kernels that work on whole buffers: the sky, reflections, and resolving samples into pixels."""

import numpy as np

from manipgym.envs.kernels import inline_kernel, kernel, pointer
from manipgym.envs.lanes import WIDTH, bits_of, first_lane, lane, lane_numbers, spread
from manipgym.envs.render.cpu.records import SAMPLES, Record, Rectangle
from manipgym.envs.render.cpu.sampling import GREEN, RED_AND_BLUE, cube_colour
from manipgym.envs.render.cpu.shading import identities_at
from manipgym.envs.render.cpu.surfaces import ray_through
from manipgym.envs.vectors import Vector, column, dot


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
def _sky_direction(eye: Record, ray: Vector) -> Vector:
    """A sky's cube has y up."""
    axes = eye.from_world
    return dot(column(axes, 0), ray), dot(column(axes, 2), ray), -dot(column(axes, 1), ray)


@kernel
def add_colours(added: np.ndarray, area: Rectangle, colours: np.ndarray) -> None:
    """A channel stops at 255."""
    first, count = SAMPLES * area[0], 4 * SAMPLES * (area[2] - area[0])
    for y in range(area[1], area[3]):
        source = pointer(np.int64(added[y].ctypes.data) + 4 * first, np.uint8)
        channels = pointer(np.int64(colours[y].ctypes.data) + 4 * first, np.uint8)
        for i in range(count):
            channels[i] = min(channels[i] + source[i], 255)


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
