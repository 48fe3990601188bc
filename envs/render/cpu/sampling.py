"""Kernels that look up textures as OpenGL does, with trilinear filtering. A colour is 0xBBGGRR."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.simd import (
    WIDTH,
    Simd,
    bits_of,
    convert,
    first_lane,
    floor,
    greater,
    lane,
    lesser,
    same_bits,
    spread,
    where,
)
from manipgym.envs.jit.simd_memory import gather, gather_pairs, load, load_vector, save
from manipgym.envs.jit.vectors import Vector
from manipgym.envs.render.cpu.records import BATCH_ROWS, FLAT, Record

RED_AND_BLUE, GREEN = 0xFF00FF, 0x00FF00
Pair = tuple[Simd, Simd]
Footprint = tuple[Simd, Simd, Simd, Simd, Simd]
"""The left texel in two rows, the step to the right one, and the weights across and up."""

LOOKUPS = np.dtype(
    [
        *((name, "f4", (BATCH_ROWS, 3, WIDTH)) for name in ("at", "by_x", "by_y")),
        *((name, "f4", (BATCH_ROWS, WIDTH)) for name in ("u", "v")),
        *((name, "i4", BATCH_ROWS * WIDTH) for name in ("face", "detail", "colours")),
        ("footprints", "i4", (BATCH_ROWS, 5, WIDTH)),
    ]
)


@inline_kernel
def mix(first: Simd, second: Simd, weight: Simd) -> Simd:
    """By a weight from 0 to 256. Red and blue lie far enough apart to share a multiplication."""
    rest = 256 - weight
    outer = (first & RED_AND_BLUE) * rest + (second & RED_AND_BLUE) * weight + 0x800080
    inner = (first & GREEN) * rest + (second & GREEN) * weight + 0x8000
    return outer >> 8 & RED_AND_BLUE | inner >> 8 & GREEN


@inner_kernel
def look_up(texture: Record, lookups: Record, rows: int) -> None:
    """Fill in the colours, from the coordinates and how they change from one pixel to the next."""
    is_flat, between_levels = texture.kind == FLAT, 0
    for row in range(rows):
        at, by_x = load_vector(lookups.at, row), load_vector(lookups.by_x, row)
        if is_flat:
            _place_in_picture(texture, lookups, row, at, by_x, load_vector(lookups.by_y, row))
        else:
            _place_on_cube(texture, lookups, row, at, by_x, load_vector(lookups.by_y, row))
        between_levels |= (bits_of(load(lookups.detail, row) & 0xFF != 0) != 0) << row
    for coarser in range(2):
        chosen = between_levels if coarser else (1 << rows) - 1
        _find_footprints(texture, lookups, chosen, 0xFF * coarser)
        while chosen:
            row, chosen = first_lane(chosen), chosen & chosen - 1
            colour = blend(texture.texels, _footprint_in(lookups.footprints[row]))
            if coarser:
                colour = mix(load(lookups.colours, row), colour, load(lookups.detail, row) & 0xFF)
            save(lookups.colours, row, colour)


@inline_kernel
def _find_footprints(texture: Record, lookups: Record, chosen: int, rounding: int) -> None:
    while chosen:
        row, chosen = first_lane(chosen), chosen & chosen - 1
        level = (load(lookups.detail, row) + rounding) >> 8
        if bits_of(level != lane(level, 0)):
            start = gather(texture.level_starts, level, np.int32)
        else:
            start = spread(texture.level_starts[lane(level, 0)], np.int32)
        size = greater(texture.width >> level, 1), greater(texture.height >> level, 1)
        u, v, first = load(lookups.u, row), load(lookups.v, row), load(lookups.face, row) + start
        for index, part in enumerate(footprint(first, size, u, v, texture.kind == FLAT)):
            save(lookups.footprints[row], index, part)


@inline_kernel
def _footprint_in(rows: np.ndarray) -> Footprint:
    return load(rows, 0), load(rows, 1), load(rows, 2), load(rows, 3), load(rows, 4)


@inline_kernel
def footprint(first: Simd, size: Pair, u: Simd, v: Simd, repeats: bool) -> Footprint:
    """In the picture of that width and height from texel `first`. `u` and `v` are from 0 to 1."""
    left, right, across = _neighbours(u, size[0], repeats)
    lower, upper, up = _neighbours(v, size[1], repeats)
    return first + left + lower * size[0], first + left + upper * size[0], right - left, across, up


@inline_kernel
def blend(texels: int, where_from: Footprint) -> Simd:
    lower, upper, to_right, across, up = where_from
    if bits_of(to_right != 1):  # at the picture's edge
        below = gather(texels, lower, np.int32), gather(texels, lower + to_right, np.int32)
        above = gather(texels, upper, np.int32), gather(texels, upper + to_right, np.int32)
    else:
        below, above = gather_pairs(texels, lower), gather_pairs(texels, upper)
    return mix(mix(below[0], below[1], across), mix(above[0], above[1], across), up)


@inline_kernel
def _neighbours(coordinate: Simd, size: Simd, repeats: bool) -> Vector:
    fixed = convert(coordinate * convert(size << 8, np.float32) + 128.5, np.int32)
    second, last = fixed >> 8, size - 1
    first = where(second > 0, second - 1, last * repeats)
    return first, where(second < size, second, last * (not repeats)), fixed & 0xFF


@inline_kernel
def _place_in_picture(
    texture: Record, lookups: Record, row: int, at: Vector, by_x: Vector, by_y: Vector
) -> None:
    place, face = (at[0] - floor(at[0]), at[1] - floor(at[1])), spread(0, np.int32)
    _place(texture, lookups, row, face, place, (by_x[0], by_x[1], by_y[0], by_y[1]))


@inline_kernel
def _place_on_cube(
    texture: Record, lookups: Record, row: int, at: Vector, by_x: Vector, by_y: Vector
) -> None:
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
    _place(texture, lookups, row, face * texture.face_stride, (u + 0.5, v + 0.5), slopes)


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
def _place(
    texture: Record, lookups: Record, row: int, face: Simd, place: Pair, slopes: tuple[Simd, ...]
) -> None:
    save(lookups.face, row, face)
    save(lookups.u, row, unit_range(place[0]))
    save(lookups.v, row, unit_range(place[1]))
    along_x = _squared(slopes[0] * texture.width) + _squared(slopes[1] * texture.height)
    along_y = _squared(slopes[2] * texture.width) + _squared(slopes[3] * texture.height)
    # A float's bits are a piecewise linear logarithm, the one that Mesa uses here. The result
    # counts 256ths of a level.
    detail = (same_bits(greater(greater(along_x, along_y), 1.0), np.int32) - (127 << 23)) >> 16
    save(lookups.detail, row, lesser(detail, texture.last_level << 8))


@inline_kernel
def _squared(value: Simd) -> Simd:
    return value * value


@inline_kernel
def unit_range(value: Simd) -> Simd:
    """Clamped to between 0 and 1; NaN becomes 0."""
    return lesser(greater(value, 0.0), 1.0)
