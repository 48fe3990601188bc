"""Kernels that colour samples, once for each triangle in each pixel, at the pixel's centre.

Pixels are scanned into runs that show one triangle. When a batch of triangles is full, their
corners are lit together and the runs are painted.
"""

import numpy as np

from manipgym.envs.kernels import inline_kernel, inner_kernel, kernel, pointer, record_at
from manipgym.envs.render.cpu.lighting import CORNERS, MAX_CORNERS, light_corners
from manipgym.envs.render.cpu.records import (
    CUBE,
    FLAT,
    ID_MASK,
    SAMPLES,
    TRIANGLE_BITS,
    VERTEX,
    Record,
    Rectangle,
    item_pose_in,
)
from manipgym.envs.render.cpu.sampling import (
    channels,
    cube_colour,
    flat_colour,
    mix,
    pack,
    unit_range,
    widen,
)
from manipgym.envs.render.cpu.triangles import nearness
from manipgym.envs.vectors import (
    Vector,
    add,
    cross,
    dot,
    rotate,
    scale,
    store,
    subtract,
    transform,
    vector,
)

_MAX_TRIANGLES, _MAX_RUNS, _TABLE_SIZE = MAX_CORNERS // 3, 1024, 1024
_ALL_SAMPLES = (1 << SAMPLES) - 1
_TILE = 16

# Each of the first three, dotted with a pixel's ray, gives 1 / z or a corner's weight over z.
_TRIANGLE = np.dtype(
    [
        ("nearness", "f8", 3),
        ("second", "f8", 3),
        ("third", "f8", 3),
        ("texture", "f8", (3, 3)),  # at the first corner, and the change towards the other two
        ("identity", "i8"),
    ],
    align=True,
)
_RUN = np.dtype([(name, "i4") for name in ("slot", "y", "start", "end", "samples")], align=True)
BATCH = np.dtype(
    [
        ("triangle_count", "i8"),
        ("run_count", "i8"),
        ("triangles", _TRIANGLE, _MAX_TRIANGLES),
        ("runs", _RUN, _MAX_RUNS),
        ("slots", "i4", _TABLE_SIZE),  # where a triangle may already be, by a hash of its id
        ("corners", CORNERS),
    ],
    align=True,
)


@kernel
def shade(
    items: np.ndarray,
    eyes: np.ndarray,
    area: Rectangle,
    lights: np.ndarray,
    shadows: np.ndarray,
    brightness: float,
    batches: np.ndarray,
    colours: np.ndarray,
) -> None:
    """Paint the samples in `area` that show an item. Translucent items blend with `colours`."""
    eye, batch = eyes[0], batches[0]
    batch.triangle_count = batch.run_count = 0
    # In strips, so that a small triangle's pixels fall in one batch.
    for left in range(area[0], area[2], _TILE):
        for y in range(area[1], area[3]):
            room = min(_MAX_TRIANGLES - batch.triangle_count, _MAX_RUNS - batch.run_count)
            if room < SAMPLES * _TILE:
                _paint_batch(batch, items, eye, lights, shadows, brightness, colours)
            _scan(batch, eye, y, left, min(left + _TILE, area[2]))
    _paint_batch(batch, items, eye, lights, shadows, brightness, colours)


@inner_kernel
def _scan(batch: Record, eye: Record, y: int, start: int, end: int) -> None:
    samples, width = pointer(eye.samples + 8 * SAMPLES * y * eye.width, np.int64), eye.width
    running = 0
    for x in range(start, end):
        a, b = samples[x] & ID_MASK, samples[width + x] & ID_MASK
        c, d = samples[2 * width + x] & ID_MASK, samples[3 * width + x] & ID_MASK
        if (a ^ b) | (a ^ c) | (a ^ d) == 0:
            if a and a == running:
                batch.runs[batch.run_count - 1].end += 1
            elif a:
                _add_run(batch, a, y, x, _ALL_SAMPLES)
            running = a
            continue
        running, done = 0, 0
        for sample, identity in enumerate((a, b, c, d)):
            if identity and not done >> sample & 1:
                same = (
                    (a == identity)
                    | (b == identity) << 1
                    | (c == identity) << 2
                    | (d == identity) << 3
                )
                _add_run(batch, identity, y, x, same)
                done |= same


@inline_kernel
def _add_run(batch: Record, identity: int, y: int, x: int, samples: int) -> None:
    bucket = identity * 0x2545F491 >> 20 & _TABLE_SIZE - 1
    slot = batch.slots[bucket]
    if slot >= batch.triangle_count or batch.triangles[slot].identity != identity:
        batch.slots[bucket] = slot = batch.triangle_count
        batch.triangles[slot].identity = identity
        batch.triangle_count += 1
    run = batch.runs[batch.run_count]
    run.slot, run.y, run.start, run.end, run.samples = slot, y, x, x + 1, samples
    batch.run_count += 1


@inner_kernel
def _paint_batch(
    batch: Record,
    items: np.ndarray,
    eye: Record,
    lights: np.ndarray,
    shadows: np.ndarray,
    brightness: float,
    colours: np.ndarray,
) -> None:
    for slot in range(batch.triangle_count):
        _prepare_triangle(batch, slot, _item_of(items, batch.triangles[slot]), eye, brightness)
    light_corners(batch.corners, 3 * batch.triangle_count, lights, eye, len(shadows))
    for index in range(batch.run_count):
        run = batch.runs[index]
        _paint_run(batch, run, _item_of(items, batch.triangles[run.slot]), eye, shadows, colours)
    batch.triangle_count = batch.run_count = 0


@inline_kernel
def _item_of(items: np.ndarray, triangle: Record) -> Record:
    return items[(triangle.identity >> TRIANGLE_BITS) - 1]


@inline_kernel
def _prepare_triangle(
    batch: Record, slot: int, item: Record, eye: Record, brightness: float
) -> None:
    triangle, pose = batch.triangles[slot], item_pose_in(eye, item)
    indices = pointer(item.corners + 12 * (triangle.identity & (1 << TRIANGLE_BITS) - 1), np.int32)
    a = record_at(item.vertices, indices[0], VERTEX)
    b = record_at(item.vertices, indices[1], VERTEX)
    c = record_at(item.vertices, indices[2], VERTEX)
    first = _add_corner(batch.corners, 3 * slot, a, item, pose, brightness)
    to_second = subtract(_add_corner(batch.corners, 3 * slot + 1, b, item, pose, brightness), first)
    to_third = subtract(_add_corner(batch.corners, 3 * slot + 2, c, item, pose, brightness), first)
    normal = cross(to_second, to_third)
    per_volume = 1 / dot(normal, first)
    store(triangle.nearness, scale(normal, per_volume))
    store(triangle.second, scale(cross(to_third, first), per_volume))
    store(triangle.third, scale(cross(first, to_second), per_volume))
    for axis in range(3):
        stretch = item.texture_scale[axis]
        triangle.texture[0, axis] = a.texture[axis] * stretch + item.texture_offset[axis]
        triangle.texture[1, axis] = (b.texture[axis] - a.texture[axis]) * stretch
        triangle.texture[2, axis] = (c.texture[axis] - a.texture[axis]) * stretch


@inline_kernel
def _add_corner(
    corners: Record, i: int, vertex: Record, item: Record, pose: Record, brightness: float
) -> Vector:
    position, normal = transform(pose, vector(vertex.position)), rotate(pose, vector(vertex.normal))
    for axis in range(3):
        corners.position[axis, i], corners.normal[axis, i] = position[axis], normal[axis]
        corners.rgb[axis, i] = item.rgba[axis] * brightness
    corners.emission[i], corners.specular[i] = item.emission, item.specular
    corners.shininess[i] = 128 * item.shininess
    return position


@inline_kernel
def _paint_run(
    batch: Record, run: Record, item: Record, eye: Record, shadows: np.ndarray, colours: np.ndarray
) -> None:
    triangle, lit = batch.triangles[run.slot], batch.corners.lit
    pixel_width, pixel_height = 1 / eye.focal[0], 1 / eye.focal[1]
    opacity = np.int64(item.rgba[3] * 256)
    for x in range(run.start, run.end):
        ray = (
            (x + 0.5 - 0.5 * eye.width) * pixel_width,
            (run.y + 0.5 - 0.5 * eye.height) * pixel_height,
            1.0,
        )
        z = 1 / dot(triangle.nearness, ray)
        weights = dot(triangle.second, ray) * z, dot(triangle.third, ray) * z
        light = _interpolate_light(lit[0], 3 * run.slot, weights)
        for shadow in range(len(shadows)):
            if _is_lit(shadows[shadow], eye, scale(ray, z)):
                light = add(light, _interpolate_light(lit[1 + shadow], 3 * run.slot, weights))
        pixel_size_m = z * pixel_width, z * pixel_height
        red, green, blue = channels(_texel(item.texture, triangle, weights, pixel_size_m))
        colour = (
            _level(red * light[0]) | _level(green * light[1]) << 8 | _level(blue * light[2]) << 16
        )
        _write(colours[run.y, x], run.samples, colour, opacity)


@inline_kernel
def _interpolate_light(lit: np.ndarray, first: int, weights: tuple[float, float]) -> Vector:
    return (
        _between_corners(lit[0], first, weights),
        _between_corners(lit[1], first, weights),
        _between_corners(lit[2], first, weights),
    )


@inline_kernel
def _between_corners(values: np.ndarray, first: int, weights: tuple[float, float]) -> float:
    """Clamped, because the centre of a pixel on a triangle's edge may lie outside it."""
    base = values[first]
    return unit_range(
        base + (values[first + 1] - base) * weights[0] + (values[first + 2] - base) * weights[1]
    )


@inline_kernel
def _texel(
    texture: Record,
    triangle: Record,
    weights: tuple[float, float],
    pixel_size_m: tuple[float, float],
) -> int:
    if texture.kind != FLAT and texture.kind != CUBE:
        return widen(0xFFFFFF)
    at = add(vector(triangle.texture[0]), _texture_change(triangle, weights[0], weights[1]))
    by_x = _texture_slope(triangle, 0, weights, pixel_size_m[0])
    by_y = _texture_slope(triangle, 1, weights, pixel_size_m[1])
    return (
        flat_colour(texture, at, by_x, by_y)
        if texture.kind == FLAT
        else cube_colour(texture, at, by_x, by_y)
    )


@inline_kernel
def _texture_slope(
    triangle: Record, axis: int, weights: tuple[float, float], pixel_size_m: float
) -> Vector:
    second = (triangle.second[axis] - weights[0] * triangle.nearness[axis]) * pixel_size_m
    third = (triangle.third[axis] - weights[1] * triangle.nearness[axis]) * pixel_size_m
    return _texture_change(triangle, second, third)


@inline_kernel
def _texture_change(triangle: Record, second: float, third: float) -> Vector:
    return add(
        scale(vector(triangle.texture[1]), second), scale(vector(triangle.texture[2]), third)
    )


@inline_kernel
def _is_lit(light: Record, eye: Record, point: Vector) -> bool:
    """Whatever lies outside a light's shadow map is lit."""
    x, y, z = transform(light.from_world, _to_world(eye, point))
    near = nearness(light, z)
    # MuJoCo draws the map a texel short of each edge, but looks it up over its whole width.
    stretch = (
        light.focal[0] * light.width / (light.width - 2) * (near if light.perspective else 1.0)
    )
    column, row = 0.5 * light.width + x * stretch, 0.5 * light.height + y * stretch
    if not (z > light.near and 1 <= column < light.width - 1 and 1 <= row < light.height - 1):
        return True
    return (
        near >= pointer(light.samples, np.float32)[np.int64(row) * light.width + np.int64(column)]
    )


@inline_kernel
def _to_world(eye: Record, point: Vector) -> Vector:
    rows = eye.from_world
    along = (
        scale(vector(rows[0]), point[0] - rows[0, 3]),
        scale(vector(rows[1]), point[1] - rows[1, 3]),
    )
    return add(add(along[0], along[1]), scale(vector(rows[2]), point[2] - rows[2, 3]))


@inline_kernel
def _level(value: float) -> int:
    return min(np.int64(value + 0.5), 255)


@inline_kernel
def _write(pixel: np.ndarray, samples: int, colour: int, opacity: int) -> None:
    for sample in range(SAMPLES):
        if opacity >= 256:
            pixel[sample] = colour if samples >> sample & 1 else pixel[sample]
        elif samples >> sample & 1:
            pixel[sample] = pack(mix(widen(pixel[sample]), widen(colour), opacity))
