"""Kernels that look up textures as OpenGL does, with trilinear filtering. A colour is 0xBBGGRR."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.simd import (
    Simd,
    bits_of,
    convert,
    floor,
    gather,
    greater,
    lesser,
    same_bits,
    spread,
    where,
)
from manipgym.envs.jit.vectors import Vector
from manipgym.envs.render.cpu.records import Record

RED_AND_BLUE, GREEN = 0xFF00FF, 0x00FF00
Pair = tuple[Simd, Simd]


@inline_kernel
def mix(first: Simd, second: Simd, weight: Simd) -> Simd:
    """By a weight from 0 to 256. Red and blue lie far enough apart to share a multiplication."""
    rest = 256 - weight
    outer = (first & RED_AND_BLUE) * rest + (second & RED_AND_BLUE) * weight + 0x800080
    inner = (first & GREEN) * rest + (second & GREEN) * weight + 0x8000
    return outer >> 8 & RED_AND_BLUE | inner >> 8 & GREEN


@inner_kernel
def bilinear(address: int, first: Simd, size: Pair, u: Simd, v: Simd, repeats: bool) -> Simd:
    """In the picture of that width and height from texel `first`. `u` and `v` are from 0 to 1."""
    left, right, across = _neighbours(u, size[0], repeats)
    lower, upper, up = _neighbours(v, size[1], repeats)
    below = _along_row(address, first + lower * size[0], left, right, across)
    return mix(below, _along_row(address, first + upper * size[0], left, right, across), up)


@inline_kernel
def _along_row(address: int, row: Simd, left: Simd, right: Simd, weight: Simd) -> Simd:
    return mix(
        gather(address, row + left, np.int32), gather(address, row + right, np.int32), weight
    )


@inline_kernel
def _neighbours(coordinate: Simd, size: Simd, repeats: bool) -> Vector:
    fixed = convert(coordinate * convert(size << 8, np.float32) + 128.5, np.int32)
    second, last = fixed >> 8, size - 1
    first = where(second > 0, second - 1, last * repeats)
    return first, where(second < size, second, last * (not repeats)), fixed & 0xFF


@inline_kernel
def flat_colour(texture: Record, at: Vector, by_x: Vector, by_y: Vector) -> Simd:
    """`by_x` and `by_y` are how the coordinates change from one pixel to the next."""
    place = (at[0] - floor(at[0]), at[1] - floor(at[1]))
    slopes = (by_x[0], by_x[1], by_y[0], by_y[1])
    return _trilinear(texture, spread(0, np.int32), place, slopes, True)


@inner_kernel
def cube_colour(texture: Record, at: Vector, by_x: Vector, by_y: Vector) -> Simd:
    x, y, z = abs(at[0]), abs(at[1]), abs(at[2])
    axes = (z >= x) & (z >= y), x >= y
    is_positive = where(axes[0], at[2], where(axes[1], at[0], at[1])) > 0
    face = where(axes[0], 4, where(axes[1], 0, 2)) + where(is_positive, 0, 1)
    s, t, major = _on_face(at, axes, is_positive)
    sx, tx, mx = _on_face(by_x, axes, is_positive)
    sy, ty, my = _on_face(by_y, axes, is_positive)
    half = 0.5 / major
    u, v = s * half, t * half
    slopes = (
        (sx - 2 * u * mx) * half,
        (tx - 2 * v * mx) * half,
        (sy - 2 * u * my) * half,
        (ty - 2 * v * my) * half,
    )
    return _trilinear(texture, face * texture.face_stride, (u + 0.5, v + 0.5), slopes, False)


@inline_kernel
def _on_face(direction: Vector, axes: Pair, is_positive: Simd) -> Vector:
    """OpenGL's two coordinates on a cube's face, and the distance towards it.

    `axes` say whether the face is across z, and else whether it is across x.
    """
    (x, y, z), (is_z, is_x) = direction, axes
    signed_x, signed_z = where(is_positive, x, -x), where(is_positive, z, -z)
    return (
        where(is_z, signed_x, where(is_x, -signed_z, x)),
        where(is_z | is_x, -y, signed_z),
        where(is_z, signed_z, where(is_x, signed_x, where(is_positive, y, -y))),
    )


@inline_kernel
def _trilinear(
    texture: Record, first: Simd, place: Pair, slopes: tuple[Simd, ...], repeats: bool
) -> Simd:
    place = unit_range(place[0]), unit_range(place[1])
    along_x = _squared(slopes[0] * texture.width) + _squared(slopes[1] * texture.height)
    along_y = _squared(slopes[2] * texture.width) + _squared(slopes[3] * texture.height)
    # A float's bits are a piecewise linear logarithm, the one that Mesa uses here. The result
    # counts 256ths of a level.
    detail = (same_bits(greater(greater(along_x, along_y), 1.0), np.int32) - (127 << 23)) >> 16
    detail = lesser(detail, texture.last_level << 8)
    colour = _in_level(texture, first, detail >> 8, place, repeats)
    if bits_of(detail & 0xFF != 0):
        coarser = _in_level(texture, first, (detail + 0xFF) >> 8, place, repeats)
        colour = mix(colour, coarser, detail & 0xFF)
    return colour


@inline_kernel
def _in_level(texture: Record, first: Simd, level: Simd, place: Pair, repeats: bool) -> Simd:
    first += gather(np.int64(texture.level_starts.ctypes.data), level, np.int32)
    size = greater(texture.width >> level, 1), greater(texture.height >> level, 1)
    return bilinear(texture.texels, first, size, place[0], place[1], repeats)


@inline_kernel
def _squared(value: Simd) -> Simd:
    return value * value


@inline_kernel
def unit_range(value: Simd) -> Simd:
    """Clamped to between 0 and 1; NaN becomes 0."""
    return lesser(greater(value, 0.0), 1.0)
