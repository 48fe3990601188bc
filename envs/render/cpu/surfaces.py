"""Kernels that work out, once for a triangle, all that its pixels have in common."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.simd import WIDTH, Simd
from manipgym.envs.jit.simd_memory import gather_quads, load, save_quads, save_vector
from manipgym.envs.jit.vectors import (
    Vector,
    add,
    cross,
    dot,
    rotate,
    scale,
    subtract,
    transform,
    vector,
)
from manipgym.envs.render.cpu.lighting import CORNER_ROWS, CORNERS, light_corners, lit_colour
from manipgym.envs.render.cpu.records import (
    MAX_LIGHTS,
    UNTEXTURED,
    VERTEX_NUMBERS,
    Pass,
    Record,
    item_pose_in,
)

MOST_SURFACES = 4096 + 65 * WIDTH
Corners = tuple[Vector, Vector, Vector]

# A surface has three vectors for each of these. The planes, dotted with a pixel's ray, give 1 / z
# and the second and third corner's weights over z. The others are the value at the first corner,
# and the change towards each other one. There is a layer of light for each shadow, and one more.
PLANES, TEXTURE_COORDINATES, LIGHT = range(3)
SURFACES = np.dtype(
    [
        ("vectors", "f4", (LIGHT + 1 + MAX_LIGHTS, 3, MOST_SURFACES, 4)),
        ("triangles", "i4", MOST_SURFACES + WIDTH),
        ("corners", CORNERS),
    ]
)


@inner_kernel
def prepare(work: Pass, item: Record, surfaces: Record, count: int) -> None:
    """For the first `count` of the triangles."""
    pose, corners = item_pose_in(work.eye, item), surfaces.corners
    rows, layers = -(-count // WIDTH), 1 + len(work.shadows)
    for first in range(0, rows, CORNER_ROWS // 3):
        some = min(rows - first, CORNER_ROWS // 3)
        for i in range(some):
            _read_triangles(item, pose, surfaces, first + i, 3 * i)
        light_corners(corners, 3 * some, item, work.brightness, work.lights, layers)
        for layer in range(layers):
            for i in range(some):
                a, b = lit_colour(corners, layer, 3 * i), lit_colour(corners, layer, 3 * i + 1)
                lit = a, b, lit_colour(corners, layer, 3 * i + 2)
                _keep(surfaces, LIGHT + layer, first + i, _as_edges(lit))


@inline_kernel
def _read_triangles(item: Record, pose: Record, surfaces: Record, row: int, corner: int) -> None:
    indices = load(surfaces.triangles, row) * (3 * VERTEX_NUMBERS)
    positions, normals = _gather(item.vertices, indices), _gather(item.vertices + 12, indices)
    for i in range(3):
        save_vector(surfaces.corners.position, corner + i, transform(pose, positions[i]))
        save_vector(surfaces.corners.normal, corner + i, rotate(pose, normals[i]))
    _keep(surfaces, PLANES, row, _planes(pose, _as_edges(positions)))
    if item.texture.kind != UNTEXTURED:
        a, b, c = _gather(item.vertices + 24, indices)
        mapped = _mapped(item, a), _mapped(item, b), _mapped(item, c)
        _keep(surfaces, TEXTURE_COORDINATES, row, _as_edges(mapped))


@inline_kernel
def _gather(address: int, indices: Simd) -> Corners:
    return (
        gather_quads(address, indices)[:3],
        gather_quads(address + 4 * VERTEX_NUMBERS, indices)[:3],
        gather_quads(address + 8 * VERTEX_NUMBERS, indices)[:3],
    )


@inline_kernel
def _as_edges(corners: Corners) -> Corners:
    return corners[0], subtract(corners[1], corners[0]), subtract(corners[2], corners[0])


@inline_kernel
def _planes(pose: Record, edges: Corners) -> Corners:
    """Edges are taken in the item's frame, where a small one has all its digits."""
    to_second, to_third = rotate(pose, edges[1]), rotate(pose, edges[2])
    first, normal = transform(pose, edges[0]), cross(to_second, to_third)
    per_volume = 1 / dot(normal, first)
    return (
        scale(normal, per_volume),
        scale(cross(to_third, first), per_volume),
        scale(cross(first, to_second), per_volume),
    )


@inline_kernel
def _mapped(item: Record, own: Vector) -> Vector:
    (u, v, w), stretch = own, item.texture_scale
    return add((u * stretch[0], v * stretch[1], w * stretch[2]), vector(item.texture_offset))


@inline_kernel
def _keep(surfaces: Record, part: int, row: int, vectors: Corners) -> None:
    for i in range(3):
        save_quads(surfaces.vectors, (3 * part + i) * (MOST_SURFACES // WIDTH) + row, vectors[i])
