"""Kernels for OpenGL's fixed lighting at triangle corners. Everything is in eye space."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.simd import (
    Simd,
    convert,
    floor,
    greater,
    lesser,
    same_bits,
    spread,
    sqrt,
    where,
)
from manipgym.envs.jit.vectors import Vector, add, dot, scale, subtract, vector
from manipgym.envs.render.cpu.records import Record, save_vector

_TINY = 1e-30
# Least-squares polynomials for log2(1 + x) / x and 2 ** x, from 0 to 1; highest power first.
_NODES = 0.5 + 0.5 * np.cos(np.pi * (np.arange(64) + 0.5) / 64)
_LOG2 = tuple(np.polyfit(_NODES, np.log2(1 + _NODES) / _NODES, 6).round(7))
_EXP2 = tuple(np.polyfit(_NODES, 2**_NODES, 3).round(7))


@inner_kernel
def light_corner(
    layers: np.ndarray,
    position: Vector,
    normal: Vector,
    item: Record,
    brightness: float,
    lights: np.ndarray,
) -> None:
    """Fill the first of `layers` from the lights without shadows, and one from each other light.

    If there is only one layer, no light counts as having shadows.
    """
    normal, to_eye = _unit(normal), scale(_unit(position), -1.0)
    rgb, one = scale(vector(item.rgba), brightness), spread(1.0, np.float32)
    unshadowed = scale(rgb, one * item.emission)
    for light in lights:
        colour = _lit_by(light, position, normal, to_eye, rgb, item)
        if light.shadow and len(layers) > 1:
            save_vector(layers[light.shadow], _at_most_one(colour))
        else:
            unshadowed = add(unshadowed, colour)
    save_vector(layers[0], _at_most_one(unshadowed))


@inline_kernel
def _lit_by(
    light: Record, position: Vector, normal: Vector, to_eye: Vector, rgb: Vector, item: Record
) -> Vector:
    strength = spread(1.0, np.float32)
    to_light = scale(vector(light.direction), -strength)
    if light.is_spot:
        to_light, strength = _from_spot_light(light, position)
    facing = dot(normal, to_light)
    matte = add(vector(light.ambient), scale(vector(light.diffuse), greater(facing, 0.0)))
    colour = matte[0] * rgb[0], matte[1] * rgb[1], matte[2] * rgb[2]
    if item.specular and dot(light.specular, light.specular):
        highlight = _power(dot(normal, _unit(add(to_light, to_eye))), 128 * item.shininess)
        shine = where(facing > 0, highlight * item.specular, 0.0)
        colour = add(colour, scale(vector(light.specular), shine))
    return scale(colour, strength)


@inline_kernel
def _from_spot_light(light: Record, position: Vector) -> tuple[Vector, Simd]:
    """The direction towards it, and the share of it that arrives."""
    offset = subtract(vector(light.position), position)
    distance = sqrt(dot(offset, offset))
    to_light = scale(offset, 1 / distance)
    cosine = -dot(to_light, light.direction)
    constant, linear, quadratic = vector(light.attenuation)
    strength = _power(cosine, light.exponent) / (
        constant + (linear + quadratic * distance) * distance
    )
    return to_light, where(cosine >= light.cutoff_cosine, strength, 0.0)


@inline_kernel
def _at_most_one(colour: Vector) -> Vector:
    return lesser(colour[0], 1.0), lesser(colour[1], 1.0), lesser(colour[2], 1.0)


@inline_kernel
def _unit(a: Vector) -> Vector:
    return scale(a, 1 / sqrt(dot(a, a) + _TINY))


@inline_kernel
def _power(base: Simd, exponent: float) -> Simd:
    """For a base up to 1, to within about 0.1 %. The library's `pow` takes one number at a time."""
    bits = same_bits(greater(base, _TINY), np.int32)
    mantissa = same_bits(bits & 0x7FFFFF | 0x3F800000, np.float32) - 1
    logarithm = convert((bits >> 23) - 127, np.float32) + mantissa * _polynomial(_LOG2, mantissa)
    scaled = lesser(greater(exponent * logarithm, -40.0), 40.0)
    whole = floor(scaled)
    doubling = same_bits(convert(whole, np.int32) + 127 << 23, np.float32)
    return doubling * _polynomial(_EXP2, scaled - whole)


@inline_kernel
def _polynomial(coefficients: tuple[float, ...], x: Simd) -> Simd:
    total = spread(coefficients[0], np.float32)
    for index in range(1, len(coefficients)):
        total = total * x + coefficients[index]
    return total
