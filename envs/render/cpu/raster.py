"""Kernels that find the nearest triangle at each sample: cull clusters, project, clip and fill."""

from typing import Any

import numpy as np

from manipgym.envs.kernels import inline_kernel, inner_kernel, kernel, record_at
from manipgym.envs.render.cpu.records import (
    BOUNDS,
    CLUSTER,
    CLUSTER_SIZE,
    TRIANGLE_BITS,
    Record,
    Rectangle,
    item_pose_in,
)
from manipgym.envs.render.cpu.triangles import draw_triangle, project
from manipgym.envs.vectors import (
    Vector,
    add,
    column,
    dot,
    length,
    rotate,
    scale,
    store,
    subtract,
    transform,
    vector,
)

_MAX_CLIPPED_CORNERS = 5

RASTER_SCRATCH = np.dtype(
    [
        ("projected", "f8", (3, CLUSTER_SIZE)),
        ("next_row", "f8", CLUSTER_SIZE),
        ("polygons", "f8", (3, _MAX_CLIPPED_CORNERS, 3)),
        ("planes", "f8", (6, 4)),  # near, mirror and four sides, facing inwards in eye space
    ],
    align=True,
)


@kernel
def rasterise(
    items: np.ndarray, chosen: np.ndarray, eyes: np.ndarray, area: Rectangle, scratches: np.ndarray
) -> None:
    """Draw the `chosen` items into the part of the eye's buffer that `area` covers."""
    eye, scratch = eyes[0], scratches[0]
    _set_planes(eye, area, scratch.planes)
    for index in chosen:
        item = items[index]
        pose = item_pose_in(eye, item)
        if _reaches(scratch.planes, (pose[0][3], pose[1][3], pose[2][3]), item.radius):
            _draw_item(eye, area, item, pose, index + 1 << TRIANGLE_BITS, scratch)


@kernel
def cover(
    items: np.ndarray, chosen: np.ndarray, eyes: np.ndarray, scratches: np.ndarray
) -> Rectangle:
    """A rectangle that holds all that is in view of the `chosen` items. It may be empty."""
    eye, planes = eyes[0], scratches[0].planes
    _set_planes(eye, (0, 0, eye.width, eye.height), planes)
    low_x = low_y = np.inf
    high_x = high_y = -np.inf
    for index in chosen:
        item = items[index]
        pose = item_pose_in(eye, item)
        for cluster in range(item.cluster_count):
            bounds = record_at(item.bounds, cluster, BOUNDS)
            centre = transform(pose, vector(bounds.centre))
            if _reaches(planes, centre, bounds.radius):
                x_range = _projected_range(eye, 0, centre, bounds.radius)
                y_range = _projected_range(eye, 1, centre, bounds.radius)
                low_x, high_x = min(low_x, x_range[0]), max(high_x, x_range[1])
                low_y, high_y = min(low_y, y_range[0]), max(high_y, y_range[1])
    width, height = eye.width, eye.height
    return (
        _pixel(low_x - 1, width),
        _pixel(low_y - 1, height),
        _pixel(high_x + 2, width),
        _pixel(high_y + 2, height),
    )


@inline_kernel
def _projected_range(eye: Record, axis: int, centre: Vector, radius: float) -> tuple[float, float]:
    focal, z = eye.focal[axis], centre[2]
    low, high = (centre[axis] - radius) * focal, (centre[axis] + radius) * focal
    if not eye.perspective:
        return low, high
    nearest, furthest = max(z - radius, eye.near), z + radius
    return min(low / nearest, low / furthest), max(high / nearest, high / furthest)


@inline_kernel
def _pixel(from_centre: float, size: int) -> int:
    return np.int64(min(max(0.5 * size + from_centre, 0.0), np.float64(size)))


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
def _distance(plane: np.ndarray, point: Vector) -> float:
    return dot(plane, point) + plane[3]


@inline_kernel
def _reaches(planes: np.ndarray, centre: Vector, radius: float) -> bool:
    inside = True
    for index in range(6):
        inside &= _distance(planes[index], centre) > -radius
    return inside


@inner_kernel
def _draw_item(
    eye: Record, area: Rectangle, item: Record, pose: Any, identity: int, scratch: Record
) -> None:
    planes = scratch.planes
    for index in range(item.cluster_count):
        bounds, first = record_at(item.bounds, index, BOUNDS), identity + index * CLUSTER_SIZE
        centre, radius = transform(pose, vector(bounds.centre)), bounds.radius
        away = dot(centre, rotate(pose, vector(bounds.axis)))
        faces_away = away > bounds.cone_sine * length(centre) + radius
        if (faces_away and not eye.is_light) or not _reaches(planes, centre, radius):
            continue
        cluster = record_at(item.clusters, index, CLUSTER)
        if min(_distance(planes[0], centre), _distance(planes[1], centre)) < radius:
            _draw_clipped(eye, area, cluster, pose, first, scratch)
        else:
            _draw_cluster(eye, area, cluster, pose, first, scratch)


@inner_kernel
def _draw_cluster(
    eye: Record, area: Rectangle, cluster: Record, pose: Any, first: int, scratch: Record
) -> None:
    projected, next_row = scratch.projected, scratch.next_row
    for point in range(cluster.point_count):
        x, row, near = project(eye, transform(pose, column(cluster.points, point)))
        projected[0, point], projected[1, point], projected[2, point] = x, row, near
        next_row[point] = np.ceil(row)
    for triangle in range(cluster.triangle_count):
        a, b, c = vector(cluster.triangles[triangle])
        if next_row[a] != next_row[b] or next_row[a] != next_row[c]:  # else it lies between rows
            corners = column(projected, a), column(projected, b), column(projected, c)
            draw_triangle(eye, area, corners[0], corners[1], corners[2], first + triangle)


@inner_kernel
def _draw_clipped(
    eye: Record, area: Rectangle, cluster: Record, pose: Any, first: int, scratch: Record
) -> None:
    polygons = scratch.polygons
    for triangle in range(cluster.triangle_count):
        for corner in range(3):
            point = column(cluster.points, cluster.triangles[triangle, corner])
            store(polygons[0, corner], transform(pose, point))
        count = _clip(polygons[0], 3, scratch.planes[0], polygons[1])
        count = _clip(polygons[1], count, scratch.planes[1], polygons[2])
        for last in range(2, count):
            a, b = project(eye, vector(polygons[2, 0])), project(eye, vector(polygons[2, last - 1]))
            draw_triangle(
                eye, area, a, b, project(eye, vector(polygons[2, last])), first + triangle
            )


@inner_kernel
def _clip(polygon: np.ndarray, count: int, plane: np.ndarray, result: np.ndarray) -> int:
    """Keep the part of a convex polygon on the plane's positive side."""
    kept = 0
    for corner in range(count):
        here, there = (
            vector(polygon[corner]),
            vector(polygon[corner + 1 if corner + 1 < count else 0]),
        )
        height, next_height = _distance(plane, here), _distance(plane, there)
        if height >= 0 and kept < _MAX_CLIPPED_CORNERS:
            store(result[kept], here)
            kept += 1
        if (height >= 0) != (next_height >= 0) and kept < _MAX_CLIPPED_CORNERS:
            store(
                result[kept],
                add(here, scale(subtract(there, here), height / (height - next_height))),
            )
            kept += 1
    return kept
