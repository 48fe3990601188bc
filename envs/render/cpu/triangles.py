"""Kernels that write triangles into a buffer, wherever they are the nearest thing so far.

Each lane has a triangle. A projected point is (column, row, nearness). Rows count samples, which
lie at whole rows. A camera's sample keeps the maximum of nearness and triangle id packed together,
so the result does not depend on the order of drawing.
"""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, pointer, reinterpret
from manipgym.envs.jit.simd import (
    WIDTH,
    Simd,
    bits_of,
    ceil,
    convert,
    first_lane,
    greater,
    lane_numbers,
    lesser,
    load_at,
    same_bits,
    save,
    spread,
    where,
)
from manipgym.envs.jit.vectors import Vector
from manipgym.envs.render.cpu.records import SAMPLE_OFFSETS_X, SAMPLES, Record, Rectangle

# MuJoCo's polygon offset, which keeps surfaces from shadowing themselves.
_SHADOW_SLOPE_BIAS = 1.5
_SHADOW_DEPTH_BIAS = 4 * 2.0**-24
_OFFSET_EIGHTHS = sum(int(8 * x) << 4 * row for row, x in enumerate(SAMPLE_OFFSETS_X))

# One row of each triangle. Its nearness is `at_anchor` plus `slope` for each column from there.
SPANS = np.dtype(
    [
        *((name, "i4", WIDTH) for name in ("first", "count", "from_anchor")),
        *((name, "f4", WIDTH) for name in ("at_anchor", "slope")),
    ]
)


@inline_kernel
def rows_per_pixel(eye: Record) -> int:
    return 1 if eye.is_light else SAMPLES


@inline_kernel
def nearness(eye: Record, z: Simd) -> Simd:
    """Positive, larger when nearer, and linear across a projected triangle."""
    return 1 / z if eye.perspective else eye.far - z


@inline_kernel
def _projected(eye: Record, point: Vector) -> Vector:
    near, rows = nearness(eye, point[2]), rows_per_pixel(eye)
    x, y = (point[0] * near, point[1] * near) if eye.perspective else (point[0], point[1])
    row = (0.5 * eye.height * rows - 0.5) + eye.focal[1] * rows * y
    return 0.5 * eye.width + eye.focal[0] * x, row, near


@inner_kernel
def draw_triangles(
    eye: Record,
    area: Rectangle,
    corners: tuple[Vector, Vector, Vector],
    is_drawn: Simd,
    first_identity: int,
    spans: Record,
) -> None:
    """`corners` are in eye space. Cameras see front faces only; both faces cast shadows."""
    a, b, c = _projected(eye, corners[0]), _projected(eye, corners[1]), _projected(eye, corners[2])
    twice_area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
    facing = abs(twice_area) if eye.is_light else -twice_area if eye.is_mirrored else twice_area
    low, middle, high = _sorted_by_row(a, b, c)
    rows = area[1] * rows_per_pixel(eye), area[3] * rows_per_pixel(eye)
    row, end_row = _ceil_within(low[1], rows), _ceil_within(high[1], rows)
    is_drawn &= (facing > 0) & (row < end_row)
    is_drawn &= greater(greater(a[0], b[0]), c[0]) > area[0]
    is_drawn &= lesser(lesser(a[0], b[0]), c[0]) < area[2]
    if not bits_of(is_drawn):
        return

    anchor = _ceil_within(a[0], (0, eye.width))
    at_anchor, by_column, by_row = _nearness_plane(eye, a, b, c, twice_area, anchor)
    save(spans.slope, by_column)
    slopes = _slope(low, high), _slope(low, middle), _slope(middle, high)
    while bits_of(is_drawn):
        # Neighbours work out a shared edge from the same end, so they leave no gap.
        one, lower = low[0] + (row - low[1]) * slopes[0], low[0] + (row - low[1]) * slopes[1]
        other = where(row < middle[1], lower, middle[0] + (row - middle[1]) * slopes[2])
        offset = _sample_offset(eye, row)
        start = _ceil_within(lesser(one, other) - offset, (area[0], area[2]))
        end = _ceil_within(greater(one, other) - offset, (area[0], area[2]))
        chosen = bits_of(is_drawn & (start < end))
        if chosen:
            save(spans.first, convert(row, np.int32) * eye.width + convert(start, np.int32))
            save(spans.count, convert(end - start, np.int32))
            save(spans.from_anchor, convert(start - anchor, np.int32))
            save(spans.at_anchor, at_anchor + by_row * (row - a[1]) + by_column * offset)
            _draw_spans(eye, spans, chosen, first_identity)
        row += 1
        is_drawn &= row < end_row


@inline_kernel
def _nearness_plane(
    eye: Record, a: Vector, b: Vector, c: Vector, twice_area: Simd, anchor: Simd
) -> Vector:
    """Its value in the anchor's column and the first corner's row, and its two slopes."""
    per_area = 1 / twice_area
    by_column = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) * per_area
    by_row = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) * per_area
    change = by_column * (anchor - a[0])
    if eye.is_light:
        depth_range = 1 / eye.near if eye.perspective else eye.far
        change -= _SHADOW_SLOPE_BIAS * greater(abs(by_column), abs(by_row))
        change -= _SHADOW_DEPTH_BIAS * depth_range
    return a[2] + change, by_column, by_row


@inline_kernel
def _sample_offset(eye: Record, row: Simd) -> Simd:
    if eye.is_light:
        return spread(0.5, np.float32)
    eighths = _OFFSET_EIGHTHS >> ((convert(row, np.int32) & 3) << 2) & 7
    return convert(eighths, np.float32) * 0.125


@inline_kernel
def _draw_spans(eye: Record, spans: Record, chosen: int, first_identity: int) -> None:
    while chosen:
        i, chosen = np.uint64(first_lane(chosen)), chosen & chosen - 1
        line = spans.at_anchor[i], spans.slope[i], spans.from_anchor[i]
        if eye.is_light:
            _shadow_span(eye.samples + 4 * spans.first[i], spans.count[i], line)
        else:
            address, identity = eye.samples + 8 * spans.first[i], first_identity + np.int64(i)
            _camera_span(address, spans.count[i], line, identity)


@inline_kernel
def _camera_span(address: int, count: int, line: Vector, identity: int) -> None:
    if count == 1:  # most are, on detailed meshes
        bits = reinterpret(line[0] + line[1] * np.float32(line[2]), np.int32)
        sample = pointer(address, np.int64)
        sample[0] = max(sample[0], np.int64(bits) << 32 | identity)
        return
    for done in range(0, count, WIDTH):
        samples = convert(_nearness_bits(line, done, count), np.int64) << 32 | identity
        place = address + 8 * done
        save(place, greater(load_at(place, np.int64), samples))


@inline_kernel
def _shadow_span(address: int, count: int, line: Vector) -> None:
    for done in range(0, count, WIDTH):
        place = address + 4 * done
        save(place, greater(load_at(place, np.int32), _nearness_bits(line, done, count)))


@inline_kernel
def _nearness_bits(line: Vector, done: int, count: int) -> Simd:
    """Positive floats order as their bits do. Past the span's end they are -1, which never wins."""
    columns = lane_numbers() + done
    values = line[0] + line[1] * convert(columns + line[2], np.float32)
    return where(columns < count, same_bits(values, np.int32), -1)


@inline_kernel
def _sorted_by_row(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector]:
    a, b = _lower_first(a, b)
    b, c = _lower_first(b, c)
    a, b = _lower_first(a, b)
    return a, b, c


@inline_kernel
def _lower_first(a: Vector, b: Vector) -> tuple[Vector, Vector]:
    kept = a[1] <= b[1]
    return (
        (where(kept, a[0], b[0]), where(kept, a[1], b[1]), where(kept, a[2], b[2])),
        (where(kept, b[0], a[0]), where(kept, b[1], a[1]), where(kept, b[2], a[2])),
    )


@inline_kernel
def _slope(start: Vector, end: Vector) -> Simd:
    return (end[0] - start[0]) / (end[1] - start[1])


@inline_kernel
def _ceil_within(value: Simd, limits: tuple[int, int]) -> Simd:
    """NaN gives the lower limit, so that no input can reach outside the buffer."""
    return ceil(lesser(greater(value, limits[0]), limits[1]))
