"""Kernels that sweep an area: the sky, reflections, and turning samples into pixels."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, pointer, reinterpret
from manipgym.envs.jit.simd import WIDTH, bits_of, first_lane, lane, lane_numbers, spread
from manipgym.envs.jit.vectors import Vector, column, dot
from manipgym.envs.render.cpu.records import ID_MASK, SAMPLES, TRIANGLE_BITS, Record, Rectangle
from manipgym.envs.render.cpu.sampling import GREEN, RED_AND_BLUE, cube_colour
from manipgym.envs.render.cpu.shading import identities_at
from manipgym.envs.render.cpu.surfaces import ray_through
from manipgym.envs.render.interface import MAX_DEPTH_M


@inner_kernel
def paint_sky(skies: np.ndarray, eye: Record, area: Rectangle, colours: int) -> None:
    """Colour the samples that show no item; black if `skies` is empty."""
    zero = spread(0.0, np.float32)
    by_x = _sky_direction(eye, (zero + 1 / eye.focal[0], zero, zero))
    by_y = _sky_direction(eye, (zero, zero + 1 / eye.focal[1], zero))
    for y in range(area[1], area[3]):
        for x in range(area[0], area[2], WIDTH):
            gaps, sky = _gaps(eye, x, y, area[2]), spread(0, np.int32)
            if gaps and len(skies):
                ray = ray_through(eye, lane_numbers() + x, spread(y, np.int32))
                sky = cube_colour(skies[0], _sky_direction(eye, ray), by_x, by_y)
            samples = pointer(_first_sample(colours, eye, x, y), np.int32)
            while gaps:
                bit, gaps = first_lane(gaps), gaps & gaps - 1
                samples[SAMPLES * (bit % WIDTH) + bit // WIDTH] = lane(sky, bit % WIDTH)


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


@inline_kernel
def _first_sample(colours: int, eye: Record, x: int, y: int) -> int:
    return colours + 4 * SAMPLES * (y * eye.width + x)


@inner_kernel
def add_colours(eye: Record, area: Rectangle, added: int, colours: int) -> None:
    """A channel stops at 255."""
    for y in range(area[1], area[3]):
        source = pointer(_first_sample(added, eye, area[0], y), np.uint8)
        channels = pointer(_first_sample(colours, eye, area[0], y), np.uint8)
        for i in range(4 * SAMPLES * (area[2] - area[0])):
            channels[i] = min(channels[i] + source[i], 255)


@inner_kernel
def resolve(eye: Record, area: Rectangle, colours: int, image: np.ndarray) -> None:
    """Each pixel is the mean of its samples."""
    for y in range(area[1], area[3]):
        samples = pointer(_first_sample(colours, eye, area[0], y), np.int32)
        channels = pointer(np.int64(image[y, area[0]].ctypes.data), np.uint8)
        for pixel in range(area[2] - area[0]):
            outer, inner = 0x020002, 0x000200
            for sample in range(SAMPLES):
                colour = samples[SAMPLES * pixel + sample]
                outer, inner = outer + (colour & RED_AND_BLUE), inner + (colour & GREEN)
            for channel, total in enumerate((outer >> 2, inner >> 10, outer >> 18)):
                channels[3 * pixel + channel] = total


@inner_kernel
def read_depth(eye: Record, area: Rectangle, depth_m: np.ndarray) -> None:
    """At each pixel's first sample, like OpenGL's."""
    least, most_m = np.float32(0.5 / MAX_DEPTH_M), np.float32(MAX_DEPTH_M)
    for y in range(area[1], area[3]):
        samples = pointer(eye.samples + 8 * SAMPLES * y * eye.width, np.int64)
        for x in range(area[0], area[2]):
            nearness = reinterpret(np.int32(samples[x] >> 32), np.float32)
            depth_m[y, np.uint64(x)] = min(np.float32(1) / max(nearness, least), most_m)


@inner_kernel
def read_labels(eye: Record, area: Rectangle, of_items: np.ndarray, labels: np.ndarray) -> None:
    for y in range(area[1], area[3]):
        samples = pointer(eye.samples + 8 * SAMPLES * y * eye.width, np.int64)
        for x in range(area[0], area[2]):
            labels[y, np.uint64(x)] = of_items[(samples[x] & ID_MASK) >> TRIANGLE_BITS]
