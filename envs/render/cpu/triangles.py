"""Kernels that project triangles and cut them into spans, one triangle in each lane.

A projected point is (column, row, nearness). Rows count samples, which lie at whole rows. Most of a
cluster's triangles cross no row or face away, and the others differ in height. So they wait until
there are many, and go on in groups of about one height.
"""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.simd import (
    WIDTH,
    Simd,
    bits_of,
    ceil,
    convert,
    greater,
    lane_numbers,
    lesser,
    same_bits,
    spread,
    where,
)
from manipgym.envs.jit.simd_memory import append, gather_quads, load, save_quads
from manipgym.envs.jit.vectors import Vector
from manipgym.envs.render.cpu.records import SAMPLE_OFFSETS_X, SAMPLES, Record, Rectangle, lined
from manipgym.envs.render.cpu.spans import SPANS, add_spans, draw_spans

# MuJoCo's polygon offset, which keeps surfaces from shadowing themselves.
_SHADOW_SLOPE_BIAS = 1.5
_SHADOW_DEPTH_BIAS = 4 * 2.0**-24
_OFFSET_EIGHTHS = sum(int(8 * x) << 4 * row for row, x in enumerate(SAMPLE_OFFSETS_X))
_MOST_CLUSTERS, _HEIGHTS = 48, 128

WAITING = lined(
    [
        # Projected, with each lane's numbers side by side. The first corner's fourth is the id.
        ("corners", "f4", (_MOST_CLUSTERS, 3, WIDTH, 4)),
        # A triangle's height in rows, and in the lower 16 bits its first index in `corners`.
        ("entries", "i4", (_MOST_CLUSTERS + 1) * WIDTH),
        ("by_height", "i4", (_MOST_CLUSTERS + 1) * WIDTH),
        ("starts", "i4", _HEIGHTS),
        ("spans", SPANS),
        ("clusters", "i8"),
        ("count", "i8"),
    ]
)


@inline_kernel
def rows_per_pixel(eye: Record) -> int:
    return 1 if eye.is_light else SAMPLES


@inline_kernel
def nearness(z: Simd, is_perspective: bool, far_m: float) -> Simd:
    """Positive, larger when nearer, and linear across a projected triangle."""
    return 1 / z if is_perspective else far_m - z


@inline_kernel
def _projected(eye: Record, point: Vector) -> Vector:
    near, rows = nearness(point[2], eye.perspective, eye.far), rows_per_pixel(eye)
    x, y = (point[0] * near, point[1] * near) if eye.perspective else (point[0], point[1])
    row = (0.5 * eye.height * rows - 0.5) + eye.focal[1] * rows * y
    return 0.5 * eye.width + eye.focal[0] * x, row, near


@inline_kernel
def add_triangles(
    eye: Record,
    area: Rectangle,
    corners: tuple[Vector, Vector, Vector],
    is_drawn: Simd,
    first_identity: int,
    waiting: Record,
) -> None:
    """`corners` are in eye space. Cameras see front faces only; both faces cast shadows."""
    a, b, c = _projected(eye, corners[0]), _projected(eye, corners[1]), _projected(eye, corners[2])
    twice_area = _twice_area(a, b, c)
    facing = abs(twice_area) if eye.is_light else -twice_area if eye.is_mirrored else twice_area
    row, end_row = _rows(eye, area, lesser(lesser(a[1], b[1]), c[1]), _greatest(a[1], b[1], c[1]))
    is_drawn &= (facing > 0) & (row < end_row) & (_greatest(a[0], b[0], c[0]) > area[0])
    chosen = bits_of(is_drawn & (lesser(lesser(a[0], b[0]), c[0]) < area[2]))
    if not chosen:
        return
    first, identities = 3 * waiting.clusters, same_bits(lane_numbers() + first_identity, np.float32)
    save_quads(waiting.corners, first, (a[0], a[1], a[2], identities))
    save_quads(waiting.corners, first + 1, b)
    save_quads(waiting.corners, first + 2, c)
    heights = convert(lesser(end_row - row, _HEIGHTS - 1), np.int32)
    entries = heights << 16 | (lane_numbers() + first * WIDTH) << 2
    waiting.count = append(waiting.entries, waiting.count, entries, chosen)
    waiting.clusters += 1
    if waiting.clusters == _MOST_CLUSTERS:
        draw_waiting(eye, area, waiting)


@inline_kernel
def _greatest(a: Simd, b: Simd, c: Simd) -> Simd:
    return greater(greater(a, b), c)


@inline_kernel
def _twice_area(a: Vector, b: Vector, c: Vector) -> Simd:
    return (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])


@inline_kernel
def _rows(eye: Record, area: Rectangle, low: Simd, high: Simd) -> tuple[Simd, Simd]:
    limits = area[1] * rows_per_pixel(eye), area[3] * rows_per_pixel(eye)
    return _ceil_within(low, limits), _ceil_within(high, limits)


@inner_kernel
def draw_waiting(eye: Record, area: Rectangle, waiting: Record) -> None:
    _sort_by_height(waiting)
    for first in range(0, waiting.count, WIDTH):
        _cut_into_spans(eye, area, waiting, first)
    draw_spans(eye, waiting.spans)
    waiting.clusters = waiting.count = 0


@inline_kernel
def _sort_by_height(waiting: Record) -> None:
    starts, entries, total = waiting.starts, waiting.entries, 0
    for height in range(_HEIGHTS):
        starts[height] = 0
    for i in range(waiting.count):
        starts[np.uint32(entries[i] >> 16)] += 1
    for height in range(_HEIGHTS):
        starts[height], total = total, total + starts[height]
    for i in range(waiting.count):
        own = np.uint32(entries[i] >> 16)
        waiting.by_height[np.uint32(starts[own])] = entries[i] & 0xFFFF
        starts[own] += 1


@inline_kernel
def _cut_into_spans(eye: Record, area: Rectangle, waiting: Record, first: int) -> None:
    indices, corners = (
        load(waiting.by_height, first // WIDTH),
        np.int64(waiting.corners.ctypes.data),
    )
    with_id, b = gather_quads(corners, indices), gather_quads(corners + 16 * WIDTH, indices)[:3]
    a, c = with_id[:3], gather_quads(corners + 32 * WIDTH, indices)[:3]
    low, middle, high = _sorted_by_row(a, b, c)
    row, end_row = _rows(eye, area, low[1], high[1])
    anchor = _ceil_within(a[0], (0, eye.width))
    at_anchor, by_column, by_row = _nearness_plane(eye, a, b, c, anchor)
    slopes = _slope(low, high), _slope(low, middle), _slope(middle, high)
    is_drawn, stride = lane_numbers() < waiting.count - first, eye.stride
    while bits_of(is_drawn):
        # Neighbours work out a shared edge from the same end, so they leave no gap.
        one, lower = low[0] + (row - low[1]) * slopes[0], low[0] + (row - low[1]) * slopes[1]
        other = where(row < middle[1], lower, middle[0] + (row - middle[1]) * slopes[2])
        offset = _sample_offset(eye, row)
        start = _ceil_within(lesser(one, other) - offset, (area[0], area[2]))
        end = _ceil_within(greater(one, other) - offset, (area[0], area[2]))
        sample = convert(row, np.int32) * stride + convert(start, np.int32)
        line = at_anchor + by_row * (row - a[1]) + by_column * offset, by_column, start - anchor
        counts = where(is_drawn, convert(end - start, np.int32), 0)
        add_spans(eye, waiting.spans, sample, counts, line, same_bits(with_id[3], np.int32))
        row += 1
        is_drawn &= row < end_row


@inline_kernel
def _nearness_plane(eye: Record, a: Vector, b: Vector, c: Vector, anchor: Simd) -> Vector:
    """Its value in the anchor's column and the first corner's row, and its two slopes."""
    per_area = 1 / _twice_area(a, b, c)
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
