"""Kernels that write one triangle into a buffer, wherever it is the nearest thing so far.

A projected point is (column, row, nearness). Rows count samples, which lie at whole rows. A
camera's sample keeps the maximum of nearness and triangle id packed together, so the result does
not depend on the order of drawing.
"""

import numpy as np

from manipgym.envs.kernels import inline_kernel, inner_kernel, pointer, reinterpret
from manipgym.envs.render.cpu.records import SAMPLE_OFFSETS_X, SAMPLES, Record, Rectangle
from manipgym.envs.vectors import Vector

# MuJoCo's polygon offset, which keeps surfaces from shadowing themselves.
_SHADOW_SLOPE_BIAS = 1.5
_SHADOW_DEPTH_BIAS = 4 * 2.0**-24


@inline_kernel
def rows_per_pixel(eye: Record) -> int:
    return 1 if eye.is_light else SAMPLES


@inline_kernel
def nearness(eye: Record, z: float) -> float:
    """Positive, larger when nearer, and linear across a projected triangle."""
    return 1 / z if eye.perspective else eye.far - z


@inline_kernel
def project(eye: Record, point: Vector) -> Vector:
    near = nearness(eye, point[2])
    scale = near if eye.perspective else 1.0
    row = (0.5 * eye.height + eye.focal[1] * scale * point[1]) * rows_per_pixel(eye) - 0.5
    return 0.5 * eye.width + eye.focal[0] * scale * point[0], row, near


@inline_kernel
def draw_triangle(
    eye: Record, area: Rectangle, a: Vector, b: Vector, c: Vector, identity: int
) -> None:
    """Cameras see front faces only; both faces cast shadows."""
    twice_area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
    facing = abs(twice_area) if eye.is_light else -twice_area if eye.is_mirrored else twice_area
    if facing > 0:
        _fill(eye, area, a, b, c, twice_area, identity)


@inner_kernel
def _fill(
    eye: Record, area: Rectangle, a: Vector, b: Vector, c: Vector, twice_area: float, identity: int
) -> None:
    by_column = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) / twice_area
    by_row = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) / twice_area
    origin = a[2] - by_column * a[0] - by_row * a[1]
    if eye.is_light:
        depth_range = 1 / eye.near if eye.perspective else eye.far
        origin -= (
            _SHADOW_SLOPE_BIAS * max(abs(by_column), abs(by_row)) + _SHADOW_DEPTH_BIAS * depth_range
        )

    low, middle, high = _sorted_by_row(a, b, c)
    long_slope, lower_slope, upper_slope = (
        _slope(low, high),
        _slope(low, middle),
        _slope(middle, high),
    )
    first_row, end_row = area[1] * rows_per_pixel(eye), area[3] * rows_per_pixel(eye)
    for row in range(
        _ceil_within(low[1], first_row, end_row), _ceil_within(high[1], first_row, end_row)
    ):
        # Neighbours work out a shared edge from the same end, so they leave no gap.
        one = low[0] + (row - low[1]) * long_slope
        if row < middle[1]:
            other = low[0] + (row - low[1]) * lower_slope
        else:
            other = middle[0] + (row - middle[1]) * upper_slope
        offset = 0.5 if eye.is_light else SAMPLE_OFFSETS_X[row & 3]
        start = _ceil_within(min(one, other) - offset, area[0], area[2])
        end = _ceil_within(max(one, other) - offset, area[0], area[2])
        at_zero = origin + by_row * row + by_column * offset
        if eye.is_light:
            _shadow_span(eye.samples + 4 * row * eye.width, start, end, at_zero, by_column)
        else:
            _camera_span(
                eye.samples + 8 * row * eye.width, start, end, at_zero, by_column, identity
            )


@inline_kernel
def _camera_span(
    address: int, start: int, end: int, at_zero: float, by_column: float, identity: int
) -> None:
    samples = pointer(address, np.int64)
    for column in range(start, end):
        bits = reinterpret(np.float32(at_zero + by_column * np.int32(column)), np.int32)
        samples[column] = max(samples[column], np.int64(bits) << 32 | identity)


@inline_kernel
def _shadow_span(address: int, start: int, end: int, at_zero: float, by_column: float) -> None:
    samples = pointer(address, np.int32)  # positive floats order as their bits do
    for column in range(start, end):
        bits = reinterpret(np.float32(at_zero + by_column * np.int32(column)), np.int32)
        samples[column] = max(samples[column], bits)


@inline_kernel
def _sorted_by_row(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector]:
    a, b = (a, b) if a[1] <= b[1] else (b, a)
    b, c = (b, c) if b[1] <= c[1] else (c, b)
    a, b = (a, b) if a[1] <= b[1] else (b, a)
    return a, b, c


@inline_kernel
def _slope(start: Vector, end: Vector) -> float:
    return (end[0] - start[0]) / (end[1] - start[1])


@inline_kernel
def _ceil_within(value: float, low: int, high: int) -> int:
    """NaN gives `low`, so that no input can reach outside the buffer."""
    value = value if value > low else np.float64(low)
    return np.int64(np.ceil(value if value < high else np.float64(high)))
