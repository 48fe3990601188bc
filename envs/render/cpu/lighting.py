"""Kernels for OpenGL's fixed lighting at triangle corners. Everything is in eye space."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.simd import (
    WIDTH,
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
from manipgym.envs.jit.simd_memory import load, load_vector, save, save_vector
from manipgym.envs.jit.vectors import Vector, add, dot, scale, subtract, vector
from manipgym.envs.render.cpu.records import MAX_LIGHTS, Record

_TINY = 1e-30
# Least-squares polynomials for log2(1 + x) / x and 2 ** x, from 0 to 1; highest power first.
_NODES = 0.5 + 0.5 * np.cos(np.pi * (np.arange(64) + 0.5) / 64)
_LOG2 = tuple(np.polyfit(_NODES, np.log2(1 + _NODES) / _NODES, 6).round(7))
_EXP2 = tuple(np.polyfit(_NODES, 2**_NODES, 3).round(7))

CORNER_ROWS = 12
CORNERS = np.dtype(
    [
        *((name, "f4", (CORNER_ROWS, 3, WIDTH)) for name in ("position", "normal")),
        *((name, "f4", (CORNER_ROWS, 3, WIDTH)) for name in ("to_eye", "to_light")),
        # The share of the light that arrives is the beam over the falloff.
        *((name, "f4", (CORNER_ROWS, WIDTH)) for name in ("beam", "falloff", "highlight")),
        ("lit", "f4", (1 + MAX_LIGHTS, CORNER_ROWS, 3, WIDTH)),
    ]
)


@inner_kernel
def light_corners(
    corners: Record, rows: int, item: Record, brightness: float, lights: np.ndarray, layers: int
) -> None:
    """Fill the first layer from the lights without shadows, and one from each other light.

    If there is only one layer, no light counts as having shadows.
    """
    rgb = scale(vector(item.rgba), brightness)
    for row in range(rows):
        save_vector(corners.normal, row, _unit(load_vector(corners.normal, row)))
        save_vector(corners.to_eye, row, scale(_unit(load_vector(corners.position, row)), -1.0))
        save_vector(corners.lit, row, scale(rgb, spread(item.emission, np.float32)))
    for light in lights:
        if light.is_spot:
            _aim_at_spot_light(corners, rows, light)
        else:
            _aim_at_far_light(corners, rows, light)
        shine = item.specular * (dot(light.specular, light.specular) != 0)
        if shine:
            _find_highlights(corners, rows, 128 * item.shininess)
        _add_light(corners, rows, light, rgb, shine, light.shadow if layers > 1 else 0)


@inline_kernel
def _aim_at_far_light(corners: Record, rows: int, light: Record) -> None:
    one = spread(1.0, np.float32)
    to_light = scale(vector(light.direction), -one)
    for row in range(rows):
        save_vector(corners.to_light, row, to_light)
        save(corners.beam, row, one)
        save(corners.falloff, row, one)


@inline_kernel
def _aim_at_spot_light(corners: Record, rows: int, light: Record) -> None:
    position, direction = vector(light.position), vector(light.direction)
    constant, linear, quadratic = vector(light.attenuation)
    for row in range(rows):
        offset = subtract(position, load_vector(corners.position, row))
        distance = sqrt(dot(offset, offset))
        to_light = scale(offset, 1 / distance)
        cosine, falloff = (
            -dot(to_light, direction),
            constant + (linear + quadratic * distance) * distance,
        )
        save_vector(corners.to_light, row, to_light)
        save(corners.beam, row, cosine)
        save(corners.falloff, row, where(cosine >= light.cutoff_cosine, falloff, np.inf))
    _raise_to(corners.beam, rows, np.float32(light.exponent))


@inline_kernel
def _find_highlights(corners: Record, rows: int, exponent: float) -> None:
    for row in range(rows):
        halfway = add(load_vector(corners.to_light, row), load_vector(corners.to_eye, row))
        save(corners.highlight, row, dot(load_vector(corners.normal, row), _unit(halfway)))
    _raise_to(corners.highlight, rows, np.float32(exponent))


@inline_kernel
def _add_light(
    corners: Record, rows: int, light: Record, rgb: Vector, shine: float, layer: int
) -> None:
    ambient, diffuse, specular = (
        vector(light.ambient),
        vector(light.diffuse),
        vector(light.specular),
    )
    for row in range(rows):
        facing = dot(load_vector(corners.normal, row), load_vector(corners.to_light, row))
        matte = add(ambient, scale(diffuse, greater(facing, 0.0)))
        colour = matte[0] * rgb[0], matte[1] * rgb[1], matte[2] * rgb[2]
        if shine:
            highlight = where(facing > 0, load(corners.highlight, row) * shine, 0.0)
            colour = add(colour, scale(specular, highlight))
        colour = scale(colour, load(corners.beam, row) / load(corners.falloff, row))
        if not layer:
            colour = add(load_vector(corners.lit, row), colour)
        save_vector(corners.lit, layer * CORNER_ROWS + row, colour)


@inline_kernel
def lit_colour(corners: Record, layer: int, row: int) -> Vector:
    red, green, blue = load_vector(corners.lit, layer * CORNER_ROWS + row)
    return lesser(red, 1.0), lesser(green, 1.0), lesser(blue, 1.0)


@inline_kernel
def _unit(a: Vector) -> Vector:
    return scale(a, 1 / sqrt(dot(a, a) + _TINY))


@inline_kernel
def _raise_to(bases: np.ndarray, rows: int, exponent: float) -> None:
    """For bases up to 1, to within about 0.1 %. The library's `pow` takes one number at a time."""
    for row in range(rows):
        bits = same_bits(greater(load(bases, row), _TINY), np.int32)
        mantissa = same_bits(bits & 0x7FFFFF | 0x3F800000, np.float32) - 1
        whole = convert((bits >> 23) - 127, np.float32)
        save(bases, row, whole + mantissa * _polynomial(_LOG2, mantissa))
    for row in range(rows):
        logarithm = lesser(greater(exponent * load(bases, row), -40.0), 40.0)
        whole = floor(logarithm)
        doubling = same_bits(convert(whole, np.int32) + 127 << 23, np.float32)
        save(bases, row, doubling * _polynomial(_EXP2, logarithm - whole))


@inline_kernel
def _polynomial(coefficients: tuple[float, ...], x: Simd) -> Simd:
    total = spread(coefficients[0], np.float32)
    for index in range(1, len(coefficients)):
        total = total * x + coefficients[index]
    return total
