"""Kernels that colour samples, once for each triangle in each pixel.

A stretch of pixels that one triangle fills is painted at once. Elsewhere, each triangle's part of
a pixel waits in its item's queue until there is one for every lane. Both ways give the same bits.
"""

from typing import NamedTuple

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, pointer, prefetch
from manipgym.envs.jit.simd import (
    WIDTH,
    Simd,
    bits_of,
    convert,
    first_lane,
    lane,
    lane_numbers,
    load,
    load_at,
    save,
    spread,
    where,
)
from manipgym.envs.render.cpu.records import (
    MAX_ITEMS,
    SAMPLES,
    TRIANGLE_BITS,
    VERTEX_NUMBERS,
    Record,
    Rectangle,
)
from manipgym.envs.render.cpu.sampling import mix
from manipgym.envs.render.cpu.surfaces import SURFACE, colour_at, prepare

_ALL_SAMPLES, _TRIANGLE_MASK = (1 << SAMPLES) - 1, (1 << TRIANGLE_BITS) - 1
_KEPT_SURFACES = 32
# For each set of samples, its members, repeated to make four.
_SAMPLES_OF = np.array(
    [np.resize([i for i in range(SAMPLES) if bits >> i & 1], SAMPLES) for bits in range(16)],
    np.uint8,
)
_TRIANGLE_BYTES = 3 * 4 * VERTEX_NUMBERS

# A place is a pixel's y, x and samples, in 14, 14 and 4 bits.
_QUEUE = np.dtype([("identities", "i4", WIDTH), ("places", "i4", WIDTH)])
SHADING_SCRATCH = np.dtype(
    [
        ("surfaces", SURFACE, _KEPT_SURFACES + 1),  # the last is for the queues
        ("queues", _QUEUE, MAX_ITEMS),
        ("identities", "i4", WIDTH),
        ("places", "i4", WIDTH),
        ("colours", "i4", WIDTH),
        ("kept", "i4", _KEPT_SURFACES),  # which triangle each surface is of
        ("queued", "u1", MAX_ITEMS + 1),
    ]
)


class Pass(NamedTuple):
    items: np.ndarray
    eye: Record
    lights: np.ndarray
    """In eye space."""
    shadows: np.ndarray
    brightness: float
    scratch: Record
    colours: int
    """An address."""


@inner_kernel
def shade(work: Pass, area: Rectangle) -> None:
    """Paint the samples in `area` that show an item. Translucent items blend with the colours."""
    scratch, items = work.scratch, work.items
    scratch.kept[:] = 0
    scratch.queued[: len(items)] = 0
    for y in range(area[1], area[3]):
        for x in range(area[0], area[2], WIDTH):
            _shade_stretch(work, x, y, min(area[2] - x, WIDTH))
    for index in range(len(items)):
        if scratch.queued[index]:
            _paint_queue(work, index)


@inline_kernel
def identities_at(eye: Record, x: int, row: int) -> Simd:
    return convert(load_at(eye.samples + 8 * (row * eye.width + x), np.int64), np.int32)


@inline_kernel
def _shade_stretch(work: Pass, x: int, y: int, count: int) -> None:
    eye, row, is_inside = work.eye, SAMPLES * y, lane_numbers() < count
    a, b = identities_at(eye, x, row), identities_at(eye, x, row + 1)
    c, d = identities_at(eye, x, row + 2), identities_at(eye, x, row + 3)
    first = lane(a, 0)
    if not bits_of(is_inside & ((a != first) | (b != first) | (c != first) | (d != first))):
        if first:
            _paint_stretch(work, first, x, y, count)
        return
    pixels = (lane_numbers() + (y << 14 | x)) << SAMPLES
    for sample, own in enumerate((a, b, c, d)):
        same = where(a == own, 1, 0) | where(b == own, 2, 0) | where(c == own, 4, 0)
        same |= where(d == own, 8, 0)
        is_first_of_triangle = same & (1 << sample) - 1 == 0
        _enqueue(work, own, pixels | same, bits_of(is_inside & (own != 0) & is_first_of_triangle))


@inline_kernel
def _item_index(identity: int) -> int:
    return (identity >> TRIANGLE_BITS & MAX_ITEMS) - 1


@inline_kernel
def _enqueue(work: Pass, identities: Simd, places: Simd, chosen: int) -> None:
    scratch = work.scratch
    save(scratch.identities, identities)
    save(scratch.places, places)
    while chosen:
        i, chosen = first_lane(chosen), chosen & chosen - 1
        identity = scratch.identities[i]
        index = np.uint64(_item_index(identity))
        queue, count = scratch.queues[index], scratch.queued[index]
        queue.identities[count], queue.places[count] = identity, scratch.places[i]
        scratch.queued[index] = count + 1
        vertices = work.items[index].vertices + _TRIANGLE_BYTES * (identity & _TRIANGLE_MASK)
        prefetch(vertices)
        prefetch(vertices + 64)
        if count == WIDTH - 1:
            _paint_queue(work, np.int64(index))


@inner_kernel
def _paint_queue(work: Pass, index: int) -> None:
    scratch, item, eye = work.scratch, work.items[index], work.eye
    queue, count, surface = scratch.queues[index], scratch.queued[index], scratch.surfaces[-1]
    is_filled, places = lane_numbers() < count, load(queue.places)
    triangles = where(is_filled, load(queue.identities) & _TRIANGLE_MASK, 0)
    prepare(surface, triangles, item, eye, work.brightness, work.lights, len(work.shadows))
    x, y = places >> SAMPLES & 0x3FFF, places >> SAMPLES + 14
    save(scratch.colours, colour_at(surface, x, y, item, eye, work.shadows))
    save(queue.identities, y * eye.width + x)
    for i in range(count):
        _write(work, item, queue.identities[i], queue.places[i] & _ALL_SAMPLES, scratch.colours[i])
    scratch.queued[index] = 0


@inner_kernel
def _paint_stretch(work: Pass, identity: int, x: int, y: int, count: int) -> None:
    scratch, item, eye = work.scratch, work.items[_item_index(identity)], work.eye
    slot = identity * 0x2545F491 >> 24 & _KEPT_SURFACES - 1
    surface = scratch.surfaces[slot]
    if scratch.kept[slot] != identity:
        triangles, scratch.kept[slot] = spread(identity & _TRIANGLE_MASK, np.int32), identity
        prepare(surface, triangles, item, eye, work.brightness, work.lights, len(work.shadows))
    colours = colour_at(surface, lane_numbers() + x, spread(y, np.int32), item, eye, work.shadows)
    save(scratch.colours, colours)
    if item.rgba[3] == 1:
        samples = pointer(work.colours + 4 * SAMPLES * (y * eye.width + x), np.int32)
        for i in range(count):
            colour = scratch.colours[i]
            for sample in range(SAMPLES):
                samples[SAMPLES * i + sample] = colour
        return
    for i in range(count):
        _write(work, item, y * eye.width + x + i, _ALL_SAMPLES, scratch.colours[i])


@inline_kernel
def _write(work: Pass, item: Record, pixel: int, samples: int, colour: int) -> None:
    colours, opacity = pointer(work.colours + 4 * SAMPLES * pixel, np.int32), item.rgba[3]
    if opacity < 1:
        for sample in range(SAMPLES):
            if samples >> sample & 1:
                colours[sample] = mix(colours[sample], colour, np.int64(opacity * 256))
    else:
        for sample in range(SAMPLES):  # with no branch, since each would be a guess
            colours[_SAMPLES_OF[samples, sample]] = colour
