"""Kernels that find the nearest triangle at each sample: cull clusters, clip and fill."""

from typing import Any

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, record_at
from manipgym.envs.jit.simd import (
    WIDTH,
    Simd,
    bits_of,
    first_lane,
    greater,
    lane,
    lane_numbers,
    lesser,
    spread,
    sqrt,
    where,
)
from manipgym.envs.jit.simd_memory import load, load_vector
from manipgym.envs.jit.vectors import (
    Vector,
    add,
    column,
    dot,
    rotate,
    scale,
    store,
    subtract,
    transform,
    vector,
)
from manipgym.envs.render.cpu.records import (
    BOUNDS,
    CLUSTER,
    TRIANGLE_BITS,
    Record,
    Rectangle,
    item_pose_in,
)
from manipgym.envs.render.cpu.triangles import WAITING, add_triangles, draw_waiting

_PLANES = 6  # near, mirror and four sides, facing inwards in eye space
_MAX_CLIPPED_CORNERS = 3 + _PLANES
Triangles = tuple[Vector, Vector, Vector]

RASTER_SCRATCH = np.dtype(
    [
        ("waiting", WAITING),
        ("polygons", "f8", (2, _MAX_CLIPPED_CORNERS, 3)),
        ("frustum", "f4", (_PLANES, 4)),
        # Triangles are cut well outside the picture, so that float32 can hold their corners.
        ("guard", "f4", (_PLANES, 4)),
    ],
    align=True,
)


@inner_kernel
def rasterise(
    items: np.ndarray, chosen: np.ndarray, eye: Record, area: Rectangle, scratch: Record
) -> None:
    """Draw the `chosen` items into the part of the eye's buffer that `area` covers."""
    _set_planes(eye, area, scratch.frustum)
    _set_planes(eye, (-eye.width, -eye.height, 2 * eye.width, 2 * eye.height), scratch.guard)
    for index in chosen:
        item = items[index]
        pose = item_pose_in(eye, item)
        origin = _in_all_lanes(column(pose, 3))
        if bits_of(_depth_inside(scratch.frustum, origin) > -item.radius):
            _draw_item(eye, area, item, pose, index + 1 << TRIANGLE_BITS, scratch)
    draw_waiting(eye, area, scratch.waiting)


@inner_kernel
def cover(item: Record, eye: Record, scratch: Record) -> Rectangle:
    """A rectangle that holds all that is in view of an item. It may be empty."""
    planes, pose = scratch.frustum, item_pose_in(eye, item)
    _set_planes(eye, (0, 0, eye.width, eye.height), planes)
    across = up = spread(np.inf, np.float32), spread(-np.inf, np.float32)
    for block in range(item.bounds_count):
        bounds = record_at(item.bounds, block, BOUNDS)
        centre, radius = transform(pose, load_vector(bounds.centre, 0)), load(bounds.radius, 0)
        is_in_view = _depth_inside(planes, centre) > -radius
        across = _widened(across, _projected_range(eye, 0, centre, radius), is_in_view)
        up = _widened(up, _projected_range(eye, 1, centre, radius), is_in_view)
    (left, right), (bottom, top) = _pixels(across, eye.width), _pixels(up, eye.height)
    return left, bottom, right, top


@inline_kernel
def _projected_range(eye: Record, axis: int, centre: Vector, radius: Simd) -> tuple[Simd, Simd]:
    focal, z = eye.focal[axis], centre[2]
    low, high = (centre[axis] - radius) * focal, (centre[axis] + radius) * focal
    if not eye.perspective:
        return low, high
    most, least = 1 / greater(z - radius, eye.near), 1 / (z + radius)
    return lesser(low * most, low * least), greater(high * most, high * least)


@inline_kernel
def _widened(ends: Any, others: Any, counts: Simd) -> tuple[Simd, Simd]:
    return (
        where(counts, lesser(others[0], ends[0]), ends[0]),
        where(counts, greater(others[1], ends[1]), ends[1]),
    )


@inner_kernel
def _pixels(from_centre: tuple[Simd, Simd], size: int) -> tuple[int, int]:
    low, high = np.inf, -np.inf
    for i in range(WIDTH):
        low, high = min(low, lane(from_centre[0], i)), max(high, lane(from_centre[1], i))
    low, high = 0.5 * size + low - 1, 0.5 * size + high + 2
    return np.int64(min(max(low, 0.0), size)), np.int64(min(max(high, 0.0), size))


@inner_kernel
def _set_planes(eye: Record, area: Rectangle, planes: np.ndarray) -> None:
    for index in range(4):
        planes[0, index] = (0.0, 0.0, 1.0, -eye.near)[index]
        planes[1, index] = eye.mirror[index] if eye.is_mirrored else planes[0, index]
    for side in range(4):
        axis, inwards, plane = side % 2, 1.0 if side < 2 else -1.0, planes[2 + side]
        edge = (area[side] - 0.5 * (eye.width, eye.height)[axis]) / eye.focal[axis]
        norm = np.sqrt(1 + edge * edge) if eye.perspective else 1.0
        plane[axis], plane[1 - axis] = inwards / norm, 0.0
        plane[2] = -inwards * edge / norm if eye.perspective else 0.0
        plane[3] = 0.0 if eye.perspective else -inwards * edge


@inline_kernel
def _distance(plane: np.ndarray, point: Vector) -> Any:
    return dot(plane, point) + plane[3]


@inline_kernel
def _depth_inside(planes: np.ndarray, point: Vector) -> Simd:
    depth = _distance(planes[0], point)
    for index in range(1, _PLANES):
        depth = lesser(depth, _distance(planes[index], point))
    return depth


@inline_kernel
def _in_all_lanes(point: Vector) -> Vector:
    return spread(point[0], np.float32), spread(point[1], np.float32), spread(point[2], np.float32)


@inner_kernel
def _draw_item(
    eye: Record, area: Rectangle, item: Record, pose: Any, identity: int, scratch: Record
) -> None:
    for block in range(item.bounds_count):
        shown, cut = _clusters_to_draw(eye, record_at(item.bounds, block, BOUNDS), pose, scratch)
        while shown:
            i, shown = first_lane(shown), shown & shown - 1
            points = record_at(item.clusters, block * WIDTH + i, CLUSTER).corners
            corners = (
                transform(pose, load_vector(points, 0)),
                transform(pose, load_vector(points, 1)),
                transform(pose, load_vector(points, 2)),
            )
            first, is_whole = identity + (block * WIDTH + i) * WIDTH, lane_numbers() >= 0
            if cut >> i & 1:
                is_whole = _draw_cut_ones(eye, area, corners, first, scratch)
            add_triangles(eye, area, corners, is_whole, first, scratch.waiting)


@inline_kernel
def _clusters_to_draw(eye: Record, bounds: Record, pose: Any, scratch: Record) -> tuple[int, int]:
    """Those that may be seen, and those that may have to be cut."""
    centre, radius = transform(pose, load_vector(bounds.centre, 0)), load(bounds.radius, 0)
    is_shown = _depth_inside(scratch.frustum, centre) > -radius
    if not eye.is_light:
        away = dot(centre, rotate(pose, load_vector(bounds.axis, 0)))
        is_shown &= away <= load(bounds.cone_sine, 0) * sqrt(dot(centre, centre)) + radius
    return bits_of(is_shown), bits_of(_depth_inside(scratch.guard, centre) < radius)


@inner_kernel
def _draw_cut_ones(
    eye: Record, area: Rectangle, corners: Triangles, first: int, scratch: Record
) -> Simd:
    """Returns which triangles need no cutting, and so are still to be drawn."""
    is_whole = may_be_seen = lane_numbers() >= 0
    for corner in corners:
        is_whole &= _depth_inside(scratch.guard, corner) >= 0
    for plane in scratch.frustum:
        a = _distance(plane, corners[0])
        b = _distance(plane, corners[1])
        c = _distance(plane, corners[2])
        may_be_seen &= greater(greater(a, b), c) >= 0
    chosen, polygon = bits_of(may_be_seen & ~is_whole), scratch.polygons[0]
    while chosen:
        i, chosen = first_lane(chosen), chosen & chosen - 1
        for number, (x, y, z) in enumerate(corners):
            store(polygon[number], (lane(x, i), lane(y, i), lane(z, i)))
        count = 3
        for index in range(_PLANES):  # an even number, so the result is back in the first polygon
            there = scratch.polygons[1 - index % 2]
            count = _clip(scratch.polygons[index % 2], count, scratch.guard[index], there)
        for last in range(2, count):
            part = (
                _in_all_lanes(vector(polygon[0])),
                _in_all_lanes(vector(polygon[last - 1])),
                _in_all_lanes(vector(polygon[last])),
            )
            add_triangles(eye, area, part, lane_numbers() == i, first, scratch.waiting)
    return is_whole


@inner_kernel
def _clip(polygon: np.ndarray, count: int, plane: np.ndarray, result: np.ndarray) -> int:
    """Keep the part of a convex polygon on the plane's positive side."""
    kept = 0
    for corner in range(count):
        here, there = vector(polygon[corner]), vector(polygon[(corner + 1) % count])
        is_inside = _distance(plane, here) >= 0
        if is_inside and kept < _MAX_CLIPPED_CORNERS:
            store(result[kept], here)
            kept += 1
        if is_inside != (_distance(plane, there) >= 0) and kept < _MAX_CLIPPED_CORNERS:
            # From the inner end, so that the neighbour gets the same point.
            inner, outer = (here, there) if is_inside else (there, here)
            height = _distance(plane, inner)
            share = height / (height - _distance(plane, outer))
            store(result[kept], add(inner, scale(subtract(outer, inner), share)))
            kept += 1
    return kept
