"""Kernels that sweep an area: adding reflections, and turning samples into pixels."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, pointer, reinterpret
from manipgym.envs.jit.simd import WIDTH, spread
from manipgym.envs.jit.simd_memory import load_at, save_at
from manipgym.envs.render.cpu.records import ID_MASK, SAMPLES, TRIANGLE_BITS, Record, Rectangle
from manipgym.envs.render.cpu.sampling import GREEN, RED_AND_BLUE
from manipgym.envs.render.interface import MAX_DEPTH_M


@inner_kernel
def add_colours(eye: Record, area: Rectangle, added: int, colours: int) -> None:
    """A channel stops at 255."""
    for row in range(SAMPLES * area[1], SAMPLES * area[3]):
        offset = 4 * (row * eye.stride + area[0])
        source, channels = pointer(added + offset, np.uint8), pointer(colours + offset, np.uint8)
        for i in range(4 * (area[2] - area[0])):
            channels[i] = min(channels[i] + source[i], 255)


@inner_kernel
def resolve(eye: Record, area: Rectangle, colours: int, image: np.ndarray) -> None:
    """Each pixel is the mean of its samples. It spoils their colours."""
    count, row_bytes = area[2] - area[0], 4 * eye.stride
    for y in range(area[1], area[3]):
        first = colours + SAMPLES * y * row_bytes + 4 * area[0]
        for place in range(first, first + 4 * count, 4 * WIDTH):
            outer, inner = spread(0x020002, np.int32), spread(0x000200, np.int32)
            for sample in range(SAMPLES):
                colour = load_at(place + sample * row_bytes, np.int32)
                outer, inner = outer + (colour & RED_AND_BLUE), inner + (colour & GREEN)
            save_at(place, outer >> 2 & RED_AND_BLUE | inner >> 2 & GREEN)
        _copy_rgb(first, count, np.int64(image.ctypes.data) + 3 * (y * eye.width + area[0]))


@inline_kernel
def _copy_rgb(source: int, count: int, destination: int) -> None:
    for i in range(count - 1):  # the next pixel replaces the fourth byte
        pointer(destination + 3 * i, np.int32)[0] = pointer(source, np.int32)[i]
    for i in range(3):
        last = pointer(source, np.uint8)[4 * (count - 1) + i]
        pointer(destination, np.uint8)[3 * (count - 1) + i] = last


@inner_kernel
def read_depth(eye: Record, area: Rectangle, depth_m: np.ndarray) -> None:
    """At each pixel's first sample, like OpenGL's."""
    least, most_m = np.float32(0.5 / MAX_DEPTH_M), np.float32(MAX_DEPTH_M)
    for y in range(area[1], area[3]):
        samples = pointer(eye.samples + 8 * SAMPLES * y * eye.stride, np.int64)
        for x in range(area[0], area[2]):
            nearness = reinterpret(np.int32(samples[x] >> 32), np.float32)
            depth_m[y, np.uint64(x)] = min(np.float32(1) / max(nearness, least), most_m)


@inner_kernel
def read_labels(eye: Record, area: Rectangle, of_items: np.ndarray, labels: np.ndarray) -> None:
    for y in range(area[1], area[3]):
        samples = pointer(eye.samples + 8 * SAMPLES * y * eye.stride, np.int64)
        for x in range(area[0], area[2]):
            labels[y, np.uint64(x)] = of_items[(samples[x] & ID_MASK) >> TRIANGLE_BITS]
