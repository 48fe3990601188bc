"""Kernels for OpenGL's fixed lighting at triangle corners, in loops that vectorise."""

import numpy as np

from manipgym.envs.kernels import inline_kernel, inner_kernel, reinterpret
from manipgym.envs.render.cpu.records import MAX_LIGHTS, Record
from manipgym.envs.vectors import (
    Vector,
    add,
    column,
    dot,
    rotate,
    scale,
    subtract,
    transform,
    vector,
)

MAX_CORNERS = 3 * 128
CORNERS = np.dtype(
    [
        ("position", "f4", (3, MAX_CORNERS)),  # in eye space, like the next two
        ("normal", "f4", (3, MAX_CORNERS)),
        ("to_eye", "f4", (3, MAX_CORNERS)),
        ("rgb", "f4", (3, MAX_CORNERS)),
        ("emission", "f4", MAX_CORNERS),
        ("specular", "f4", MAX_CORNERS),
        ("shininess", "f4", MAX_CORNERS),
        # How strongly the light at hand reaches each corner, in its three ways.
        ("ambient_share", "f4", MAX_CORNERS),
        ("diffuse_share", "f4", MAX_CORNERS),
        ("specular_share", "f4", MAX_CORNERS),
        # The result: first for all lights without shadows, then for each light with one.
        ("lit", "f4", (1 + MAX_LIGHTS, 3, MAX_CORNERS)),
    ],
    align=True,
)

_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-30)
# Least-squares polynomials for log2(1 + x) / x and 2 ** x, from 0 to 1; highest power first.
_NODES = 0.5 + 0.5 * np.cos(np.pi * (np.arange(64) + 0.5) / 64)
_LOG2 = tuple(np.polyfit(_NODES, np.log2(1 + _NODES) / _NODES, 6).round(7).astype(np.float32))
_EXP2 = tuple(np.polyfit(_NODES, 2**_NODES, 3).round(7).astype(np.float32))


@inner_kernel
def light_corners(
    corners: Record, count: int, lights: np.ndarray, eye: Record, shadow_count: int
) -> None:
    """With no shadow maps, every light counts as one without shadows."""
    for i in range(count):
        normal, to_eye = _unit(column(corners.normal, i)), _unit(column(corners.position, i))
        for axis in range(3):
            corners.normal[axis, i], corners.to_eye[axis, i] = normal[axis], -to_eye[axis]
    for channel in range(3):
        for i in range(count):
            corners.lit[0, channel, i] = corners.emission[i] * corners.rgb[channel, i]

    for layer in range(1, 1 + shadow_count):
        corners.lit[layer, :, :count] = 0
    for light in lights:
        backwards = _single(scale(rotate(eye.from_world, vector(light.direction)), -1.0))
        if light.is_spot:
            place = _single(transform(eye.from_world, vector(light.position)))
            _share_spot_light(corners, count, light, place, backwards)
        else:
            for i in range(count):
                _share(corners, i, backwards, _ONE)
        _add_light(corners, count, light, light.shadow if shadow_count else 0)
    for layer in range(1 + shadow_count):
        for channel in range(3):
            for i in range(count):
                corners.lit[layer, channel, i] = min(corners.lit[layer, channel, i], _ONE)


@inner_kernel
def _share_spot_light(
    corners: Record, count: int, light: Record, place: Vector, backwards: Vector
) -> None:
    constant, linear, quadratic = vector(light.attenuation)
    exponent, cutoff_cosine = light.exponent, light.cutoff_cosine
    for i in range(count):
        offset = subtract(place, column(corners.position, i))
        distance = np.sqrt(dot(offset, offset))
        to_light = scale(offset, _ONE / distance)
        cosine = dot(to_light, backwards)
        strength = _power(cosine, exponent) / (
            constant + (linear + quadratic * distance) * distance
        )
        _share(corners, i, to_light, strength if cosine >= cutoff_cosine else _ZERO)


@inline_kernel
def _share(corners: Record, i: int, to_light: Vector, strength: float) -> None:
    normal = column(corners.normal, i)
    facing = dot(normal, to_light)
    highlight = _power(
        dot(normal, _unit(add(to_light, column(corners.to_eye, i)))), corners.shininess[i]
    )
    corners.ambient_share[i] = strength
    corners.diffuse_share[i] = strength * (facing if facing > _ZERO else _ZERO)
    corners.specular_share[i] = (
        strength * corners.specular[i] * (highlight if facing > _ZERO else _ZERO)
    )


@inner_kernel
def _add_light(corners: Record, count: int, light: Record, layer: int) -> None:
    for channel in range(3):
        ambient, diffuse, specular = (
            light.ambient[channel],
            light.diffuse[channel],
            light.specular[channel],
        )
        lit, rgb = corners.lit[layer, channel], corners.rgb[channel]
        for i in range(count):
            matte = ambient * corners.ambient_share[i] + diffuse * corners.diffuse_share[i]
            lit[i] += rgb[i] * matte + specular * corners.specular_share[i]


@inline_kernel
def _single(a: Vector) -> Vector:
    return np.float32(a[0]), np.float32(a[1]), np.float32(a[2])


@inline_kernel
def _unit(a: Vector) -> Vector:
    return scale(a, _ONE / np.sqrt(dot(a, a) + _TINY))


@inline_kernel
def _power(base: float, exponent: float) -> float:
    """For a base up to 1, to within about 0.1 %. The library's `pow` would not vectorise."""
    bits = reinterpret(base if base > _TINY else _TINY, np.int32)
    mantissa = reinterpret(np.int32(bits & 0x7FFFFF | 0x3F800000), np.float32) - _ONE
    scaled = exponent * (
        np.float32(np.int32((bits >> 23) - 127)) + mantissa * _polynomial(_LOG2, mantissa)
    )
    scaled = scaled if scaled > np.float32(-40) else np.float32(-40)
    whole = np.floor(scaled)
    return reinterpret(np.int32(np.int32(whole) + 127 << 23), np.float32) * _polynomial(
        _EXP2, scaled - whole
    )


@inline_kernel
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = _ZERO
    for index in range(len(coefficients)):
        total = total * x + coefficients[index]
    return total
