"""Kernels for the colour of an item's triangles at the centres of pixels, one in each lane."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.simd import (
    WIDTH,
    Simd,
    convert,
    gather,
    gather_rows,
    lesser,
    load,
    spread,
    where,
)
from manipgym.envs.jit.vectors import (
    Vector,
    add,
    column,
    cross,
    dot,
    rotate,
    scale,
    subtract,
    transform,
    vector,
)
from manipgym.envs.render.cpu.lighting import light_corner
from manipgym.envs.render.cpu.records import (
    CUBE,
    FLAT,
    MAX_LIGHTS,
    VERTEX_NUMBERS,
    Record,
    item_pose_in,
    load_vector,
    save_vector,
)
from manipgym.envs.render.cpu.sampling import Pair, cube_colour, flat_colour, unit_range
from manipgym.envs.render.cpu.triangles import nearness

# Each of the first three, dotted with a pixel's ray, gives 1 / z or a corner's weight over z.
SURFACE = np.dtype(
    [
        *((name, "f4", (3, WIDTH)) for name in ("nearness", "second", "third")),
        # The first index is the corner.
        ("position", "f4", (3, 3, WIDTH)),
        ("texture", "f4", (3, 3, WIDTH)),
        ("lit", "f4", (3, 1 + MAX_LIGHTS, 3, WIDTH)),
    ]
)


@inner_kernel
def prepare(
    surface: Record,
    triangles: Simd,
    item: Record,
    eye: Record,
    brightness: float,
    lights: np.ndarray,
    shadow_count: int,
) -> None:
    pose = item_pose_in(eye, item)
    for corner in range(3):
        vertex = gather_rows(item.vertices, (3 * triangles + corner) * VERTEX_NUMBERS)
        position, normal = vertex[:3], rotate(pose, vertex[3:6])
        save_vector(surface.position[corner], position)
        save_vector(surface.texture[corner], _texture_coordinates(item, vertex[6:9]))
        layers = surface.lit[corner, : 1 + shadow_count]
        light_corner(layers, transform(pose, position), normal, item, brightness, lights)
    # Edges are taken in the item's frame, where a small one has all its digits.
    first = load_vector(surface.position[0])
    to_second = rotate(pose, subtract(load_vector(surface.position[1]), first))
    to_third = rotate(pose, subtract(load_vector(surface.position[2]), first))
    first, normal = transform(pose, first), cross(to_second, to_third)
    per_volume = 1 / dot(normal, first)
    save_vector(surface.nearness, scale(normal, per_volume))
    save_vector(surface.second, scale(cross(to_third, first), per_volume))
    save_vector(surface.third, scale(cross(first, to_second), per_volume))


@inline_kernel
def _texture_coordinates(item: Record, own: Vector) -> Vector:
    (u, v, w), stretch = own, item.texture_scale
    return add((u * stretch[0], v * stretch[1], w * stretch[2]), vector(item.texture_offset))


@inline_kernel
def ray_through(eye: Record, x: Simd, y: Simd) -> Vector:
    return (
        (convert(x, np.float32) + (0.5 - 0.5 * eye.width)) * (1 / eye.focal[0]),
        (convert(y, np.float32) + (0.5 - 0.5 * eye.height)) * (1 / eye.focal[1]),
        spread(1.0, np.float32),
    )


@inner_kernel
def colour_at(
    surface: Record, x: Simd, y: Simd, item: Record, eye: Record, shadows: np.ndarray
) -> Simd:
    ray = ray_through(eye, x, y)
    z = 1 / dot(load_vector(surface.nearness), ray)
    weights = dot(load_vector(surface.second), ray) * z, dot(load_vector(surface.third), ray) * z
    light = _light(surface, 0, weights)
    for index in range(len(shadows)):
        share = where(_is_lit(shadows[index], eye, scale(ray, z)), spread(1.0, np.float32), 0.0)
        light = add(light, scale(_light(surface, 1 + index, weights), share))
    texel = _texel(item.texture, surface, weights, (z * (1 / eye.focal[0]), z * (1 / eye.focal[1])))
    return (
        _channel(texel, 0, light[0]) | _channel(texel, 8, light[1]) | _channel(texel, 16, light[2])
    )


@inline_kernel
def _channel(texel: Simd, shift: int, light: Simd) -> Simd:
    level = convert(texel >> shift & 0xFF, np.float32) * light
    return lesser(convert(level + 0.5, np.int32), 255) << shift


@inline_kernel
def _light(surface: Record, layer: int, weights: Pair) -> Vector:
    """Clamped, because the centre of a pixel on a triangle's edge may lie outside it."""
    lit = surface.lit
    first = load_vector(lit[0, layer])
    edges = subtract(load_vector(lit[1, layer]), first), subtract(load_vector(lit[2, layer]), first)
    red, green, blue = add(first, _along(edges, weights))
    return unit_range(red), unit_range(green), unit_range(blue)


@inline_kernel
def _along(edges: tuple[Vector, Vector], weights: Pair) -> Vector:
    return add(scale(edges[0], weights[0]), scale(edges[1], weights[1]))


@inline_kernel
def _texel(texture: Record, surface: Record, weights: Pair, pixel_size_m: Pair) -> Simd:
    if texture.kind != FLAT and texture.kind != CUBE:
        return spread(0xFFFFFF, np.int32)
    first, corners = load_vector(surface.texture[0]), surface.texture
    edges = subtract(load_vector(corners[1]), first), subtract(load_vector(corners[2]), first)
    at = add(first, _along(edges, weights))
    by_x = _along(edges, _weight_slopes(surface, 0, weights, pixel_size_m[0]))
    by_y = _along(edges, _weight_slopes(surface, 1, weights, pixel_size_m[1]))
    if texture.kind == FLAT:
        return flat_colour(texture, at, by_x, by_y)
    return cube_colour(texture, at, by_x, by_y)


@inline_kernel
def _weight_slopes(surface: Record, axis: int, weights: Pair, pixel_size_m: Simd) -> Pair:
    nearness_slope = load(surface.nearness[axis])
    return (
        (load(surface.second[axis]) - weights[0] * nearness_slope) * pixel_size_m,
        (load(surface.third[axis]) - weights[1] * nearness_slope) * pixel_size_m,
    )


@inline_kernel
def _is_lit(light: Record, eye: Record, point: Vector) -> Simd:
    """Whatever lies outside a light's shadow map is lit."""
    x, y, z = transform(light.from_world, _to_world(eye, point))
    near = nearness(light, z)
    # MuJoCo draws the map a texel short of each edge, but looks it up over its whole width.
    stretch = spread(light.focal[0] * light.width / (light.width - 2), np.float32)
    stretch = stretch * near if light.perspective else stretch
    across, row = 0.5 * light.width + x * stretch, 0.5 * light.height + y * stretch
    is_mapped = (z > light.near) & (across >= 1) & (across < light.width - 1)
    is_mapped &= (row >= 1) & (row < light.height - 1)
    place = convert(where(is_mapped, row, 0.0), np.int32) * light.width
    place += convert(where(is_mapped, across, 0.0), np.int32)
    return ~is_mapped | (near >= gather(light.samples, place, np.float32))


@inline_kernel
def _to_world(eye: Record, point: Vector) -> Vector:
    rows = eye.from_world
    inverse = column(rows, 0), column(rows, 1), column(rows, 2)
    return rotate(inverse, subtract(point, column(rows, 3)))
