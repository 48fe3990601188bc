"""Kernels for the colours of a batch of fragments. A fragment is a triangle's part of a pixel."""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, pointer
from manipgym.envs.jit.simd import WIDTH, Simd, bits_of, convert, greater, lesser, spread, where
from manipgym.envs.jit.simd_memory import gather_quads, load, load_vector, save, save_vector
from manipgym.envs.jit.vectors import Vector, add, column, dot, rotate, scale, subtract, transform
from manipgym.envs.render.cpu.records import (
    BATCH_ROWS,
    SAMPLES,
    UNTEXTURED,
    Pass,
    Record,
    from_world,
    lined,
)
from manipgym.envs.render.cpu.sampling import LOOKUPS, Pair, look_up, unit_range
from manipgym.envs.render.cpu.surfaces import (
    LIGHT,
    MOST_SURFACES,
    PLANES,
    TEXTURE_COORDINATES,
    Corners,
)
from manipgym.envs.render.cpu.triangles import nearness

BATCH = lined(
    [
        # A place is a pixel's y, x and samples, in 14, 14 and 4 bits.
        *((name, "i4", BATCH_ROWS * WIDTH) for name in ("places", "surfaces", "in_map")),
        *((name, "f4", BATCH_ROWS * WIDTH) for name in ("second", "third", "to_light", "nearest")),
        *((name, "f4", (BATCH_ROWS, 3, WIDTH)) for name in ("point", "light")),
        ("lookups", LOOKUPS),
        ("rows", "i8"),
        ("vectors", "i8"),  # the address of the surfaces'
        ("has_stretches", "i8"),  # then all of a row's lanes have one surface
    ]
)


@inner_kernel
def colour_item(work: Pass, item: Record, batch: Record) -> None:
    """The colours end up among the lookups."""
    is_textured, colours = item.texture.kind != UNTEXTURED, batch.lookups.colours
    _locate(work.eye, batch, is_textured)
    for row in range(batch.rows):
        save_vector(batch.light, row, _light(batch, row, 0))
    for index in range(len(work.shadows)):
        _find_in_map(work.shadows[index], work.eye, batch)
        _add_where_lit(work.shadows[index], 1 + index, batch)
    if is_textured:
        look_up(item.texture, batch.lookups, batch.rows)
    for row in range(batch.rows):
        texel = load(colours, row) if is_textured else spread(0xFFFFFF, np.int32)
        red, green, blue = load_vector(batch.light, row)
        colour = _channel(texel, red) | _channel(texel >> 8, green) << 8
        save(colours, row, colour | _channel(texel >> 16, blue) << 16)


@inner_kernel
def colour_sky(sky: Record, eye: Record, batch: Record) -> None:
    lookups, lens, zero = batch.lookups, _lens(eye), spread(0.0, np.float32)
    for row in range(batch.rows):
        save(lookups.colours, row, spread(0, np.int32))
        save_vector(lookups.at, row, _in_sky(eye, _ray(lens, load(batch.places, row))))
        save_vector(lookups.by_x, row, _in_sky(eye, (zero + lens[2], zero, zero)))
        save_vector(lookups.by_y, row, _in_sky(eye, (zero, zero + lens[3], zero)))
    if sky.kind != UNTEXTURED:
        look_up(sky, lookups, batch.rows)


@inline_kernel
def _in_sky(eye: Record, ray: Vector) -> Vector:
    """A sky's cube has y up."""
    axes = from_world(eye)
    return dot(column(axes, 0), ray), dot(column(axes, 2), ray), -dot(column(axes, 1), ray)


@inline_kernel
def pixel_of(places: Simd) -> Pair:
    return places >> SAMPLES & 0x3FFF, places >> SAMPLES + 14


@inline_kernel
def _lens(eye: Record) -> tuple[float, ...]:
    return 0.5 - 0.5 * eye.width, 0.5 - 0.5 * eye.height, 1 / eye.focal[0], 1 / eye.focal[1]


@inline_kernel
def _ray(lens: tuple[float, ...], places: Simd) -> Vector:
    """Through the pixel's centre."""
    x, y = pixel_of(places)
    across, up = convert(x, np.float32) + lens[0], convert(y, np.float32) + lens[1]
    return across * lens[2], up * lens[3], spread(1.0, np.float32)


@inline_kernel
def _of_surfaces(batch: Record, row: int, part: int) -> Corners:
    step = 16 * MOST_SURFACES
    first = batch.vectors + 3 * part * step
    if batch.has_stretches:
        first += 4 * batch.surfaces[np.uint64(row * WIDTH)]
        return _spread_at(first), _spread_at(first + step), _spread_at(first + 2 * step)
    indices = load(batch.surfaces, row)
    return (
        gather_quads(first, indices)[:3],
        gather_quads(first + step, indices)[:3],
        gather_quads(first + 2 * step, indices)[:3],
    )


@inline_kernel
def _spread_at(address: int) -> Vector:
    own = pointer(address, np.float32)
    return spread(own[0], np.float32), spread(own[1], np.float32), spread(own[2], np.float32)


@inline_kernel
def _locate(eye: Record, batch: Record, is_textured: bool) -> None:
    """Where each ray meets its triangle's plane: in eye space, by weights, and in the texture."""
    lens, lookups = _lens(eye), batch.lookups
    for row in range(batch.rows):
        ray, planes = _ray(lens, load(batch.places, row)), _of_surfaces(batch, row, PLANES)
        z = 1 / dot(planes[0], ray)
        weights = dot(planes[1], ray) * z, dot(planes[2], ray) * z
        save(batch.second, row, weights[0])
        save(batch.third, row, weights[1])
        save_vector(batch.point, row, scale(ray, z))
        if is_textured:
            by_x, by_y = (
                _slopes(planes, 0, weights, z * lens[2]),
                _slopes(planes, 1, weights, z * lens[3]),
            )
            edges = _of_surfaces(batch, row, TEXTURE_COORDINATES)
            save_vector(lookups.at, row, add(edges[0], _along(edges, weights)))
            save_vector(lookups.by_x, row, _along(edges, by_x))
            save_vector(lookups.by_y, row, _along(edges, by_y))


@inline_kernel
def _along(edges: Corners, weights: Pair) -> Vector:
    return add(scale(edges[1], weights[0]), scale(edges[2], weights[1]))


@inline_kernel
def _slopes(planes: Corners, axis: int, weights: Pair, pixel_size_m: Simd) -> Pair:
    """Of the weights."""
    of_nearness, second, third = column(planes, axis)
    return (
        (second - weights[0] * of_nearness) * pixel_size_m,
        (third - weights[1] * of_nearness) * pixel_size_m,
    )


@inline_kernel
def _light(batch: Record, row: int, layer: int) -> Vector:
    """Clamped, because the centre of a pixel on a triangle's edge may lie outside it."""
    edges = _of_surfaces(batch, row, np.int64(LIGHT + layer))
    red, green, blue = add(
        edges[0], _along(edges, (load(batch.second, row), load(batch.third, row)))
    )
    return unit_range(red), unit_range(green), unit_range(blue)


@inline_kernel
def _find_in_map(light: Record, eye: Record, batch: Record) -> None:
    """Whatever lies outside a light's shadow map is lit."""
    to_light, to_eye, side, stride = from_world(light), from_world(eye), light.width, light.stride
    to_world = column(to_eye, 0), column(to_eye, 1), column(to_eye, 2)
    # MuJoCo draws the map a texel short of each edge, but looks it up over its whole width.
    focal, near_m = spread(light.focal[0] * side / (side - 2), np.float32), light.near
    is_spot, far_m = light.perspective, light.far
    last = np.nextafter(np.float32(side - 1), np.float32(0))
    for row in range(batch.rows):
        point = rotate(to_world, subtract(load_vector(batch.point, row), column(to_eye, 3)))
        x, y, z = transform(to_light, point)
        near = nearness(z, is_spot, far_m)
        stretch = focal * near if is_spot else focal
        across, up = 0.5 * side + x * stretch, 0.5 * side + y * stretch
        x, y = lesser(greater(across, 1.0), last), lesser(greater(up, 1.0), last)
        save(batch.in_map, row, convert(y, np.int32) * stride + convert(x, np.int32))
        save(batch.to_light, row, where((z > near_m) & (x == across) & (y == up), near, np.inf))


@inline_kernel
def _add_where_lit(light: Record, layer: int, batch: Record) -> None:
    shadow_map = pointer(light.samples, np.float32)
    for i in range(batch.rows * WIDTH):
        batch.nearest[i] = shadow_map[np.uint32(batch.in_map[i])]
    for row in range(batch.rows):
        is_lit = load(batch.to_light, row) >= load(batch.nearest, row)
        if bits_of(is_lit):
            added = scale(_light(batch, row, layer), where(is_lit, spread(1.0, np.float32), 0.0))
            save_vector(batch.light, row, add(load_vector(batch.light, row), added))


@inline_kernel
def _channel(texel: Simd, light: Simd) -> Simd:
    level = convert(texel & 0xFF, np.float32) * light
    return lesser(convert(level + 0.5, np.int32), 255)
