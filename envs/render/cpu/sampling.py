"""Kernels that look up textures as OpenGL does, with trilinear filtering.

A "wide" colour has red, blue and green 16 bits apart in one integer, so that one multiplication
scales all three.
"""

import numpy as np

from manipgym.envs.kernels import inline_kernel, pointer, reinterpret
from manipgym.envs.render.cpu.records import Record
from manipgym.envs.vectors import Vector

_LANES = 0x00FF_00FF_00FF
_HALVES = 0x0080_0080_0080


@inline_kernel
def widen(packed: int) -> int:
    return (np.int64(packed) | np.int64(packed) << 24) & _LANES


@inline_kernel
def pack(wide: int) -> int:
    return (wide | wide >> 24) & 0xFFFFFF


@inline_kernel
def channels(wide: int) -> Vector:
    return wide & 0xFF, wide >> 32 & 0xFF, wide >> 16 & 0xFF


@inline_kernel
def mix(first: int, second: int, weight: int) -> int:
    """Between two wide colours, by a weight from 0 to 256."""
    return (first * (256 - weight) + second * weight + _HALVES) >> 8 & _LANES


@inline_kernel
def bilinear(address: int, level: np.ndarray, u: float, v: float, repeats: bool) -> int:
    """`u` and `v` are from 0 to 1."""
    texels, width = pointer(address + 4 * level[0], np.int32), level[1]
    left, right, across = _neighbours(u, width, repeats)
    lower, upper, up = _neighbours(v, level[2], repeats)
    below = mix(widen(texels[lower * width + left]), widen(texels[lower * width + right]), across)
    above = mix(widen(texels[upper * width + left]), widen(texels[upper * width + right]), across)
    return mix(below, above, up)


@inline_kernel
def _neighbours(coordinate: float, size: int, repeats: bool) -> tuple[int, int, int]:
    fixed = np.int64(coordinate * (size << 8) + 128.5)
    second = fixed >> 8
    first = second - 1 if second > 0 else (size - 1 if repeats else 0)
    return first, second if second < size else (0 if repeats else size - 1), fixed & 0xFF


@inline_kernel
def flat_colour(texture: Record, at: Vector, by_x: Vector, by_y: Vector) -> int:
    """`by_x` and `by_y` are how the coordinates change from one pixel to the next."""
    u, v = at[0] - np.floor(at[0]), at[1] - np.floor(at[1])
    return _trilinear(texture, texture.texels, u, v, (by_x[0], by_x[1], by_y[0], by_y[1]), True)


@inline_kernel
def cube_colour(texture: Record, at: Vector, by_x: Vector, by_y: Vector) -> int:
    x, y, z = abs(at[0]), abs(at[1]), abs(at[2])
    if z >= x and z >= y:
        face = 4 if at[2] > 0 else 5
    elif x >= y:
        face = 0 if at[0] > 0 else 1
    else:
        face = 2 if at[1] > 0 else 3
    s, t, major = _on_face(at, face)
    (sx, tx, mx), (sy, ty, my) = _on_face(by_x, face), _on_face(by_y, face)
    half = 0.5 / major
    u, v = s * half, t * half
    slopes = (
        (sx - 2 * u * mx) * half,
        (tx - 2 * v * mx) * half,
        (sy - 2 * u * my) * half,
        (ty - 2 * v * my) * half,
    )
    address = texture.texels + 4 * face * texture.face_stride
    return _trilinear(texture, address, u + 0.5, v + 0.5, slopes, False)


@inline_kernel
def _on_face(direction: Vector, face: int) -> Vector:
    """OpenGL's two coordinates on a cube's face, and the distance towards it."""
    x, y, z = direction
    if face < 2:
        return (-z, -y, x) if face == 0 else (z, -y, -x)
    if face < 4:
        return (x, z, y) if face == 2 else (x, -z, -y)
    return (x, -y, z) if face == 4 else (-x, -y, -z)


@inline_kernel
def _trilinear(
    texture: Record, address: int, u: float, v: float, slopes: tuple[float, ...], repeats: bool
) -> int:
    u, v = unit_range(u), unit_range(v)
    width, height = texture.levels[0, 1], texture.levels[0, 2]
    along_x = (slopes[0] * width) ** 2 + (slopes[1] * height) ** 2
    along_y = (slopes[2] * width) ** 2 + (slopes[3] * height) ** 2
    # A float's bits are a piecewise linear logarithm, the one that Mesa uses here. The result
    # counts 256ths of a level.
    detail = (reinterpret(np.float32(max(along_x, along_y)), np.int32) - (127 << 23)) >> 16
    detail = min(max(detail, 0), texture.last_level << 8)
    colour = bilinear(address, texture.levels[detail >> 8], u, v, repeats)
    if detail & 0xFF:
        coarser = bilinear(address, texture.levels[(detail >> 8) + 1], u, v, repeats)
        colour = mix(colour, coarser, detail & 0xFF)
    return colour


@inline_kernel
def unit_range(value: float) -> float:
    """Clamped to between 0 and 1; NaN becomes 0."""
    value = value if value > 0.0 else 0.0
    return value if value < 1.0 else 1.0
