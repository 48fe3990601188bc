"""Kernels that colour samples, once for each triangle in each pixel.

Fragments wait in their item's queue, so that a triangle is prepared once for many of them. A
stretch of pixels that one triangle fills waits as one entry. Both ways give the same bits.
"""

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
    spread,
    where,
)
from manipgym.envs.jit.simd_memory import append, gather, load, load_at, save, save_at
from manipgym.envs.render.cpu.fragments import BATCH, colour_item, colour_sky, pixel_of
from manipgym.envs.render.cpu.records import (
    BATCH_ROWS,
    MAX_ITEMS,
    SAMPLES,
    TRIANGLE_BITS,
    VERTEX_NUMBERS,
    Pass,
    Record,
    Rectangle,
    lined,
)
from manipgym.envs.render.cpu.sampling import mix
from manipgym.envs.render.cpu.surfaces import MOST_SURFACES, SURFACES, prepare

_TRIANGLE_MASK = (1 << TRIANGLE_BITS) - 1
_TRIANGLE_BYTES = 3 * 4 * VERTEX_NUMBERS
_QUEUES, _MOST_FRAGMENTS = 128, 4096
_FIRST_STRETCH = _MOST_FRAGMENTS + (SAMPLES + 1) * WIDTH
_MOST_STRETCHES = MOST_SURFACES - _FIRST_STRETCH

# Its owner is an item's number plus one, or 0 for the sky.
_QUEUE = lined(
    [
        *((name, "i4", MOST_SURFACES) for name in ("identities", "places")),
        *((name, "i8") for name in ("owner", "fragments", "stretches")),
    ]
)
SHADING_SCRATCH = np.dtype(
    [
        ("surfaces", SURFACES),
        ("queues", _QUEUE, _QUEUES),
        ("surface_of", "i4", 1 << TRIANGLE_BITS),  # by triangle
        ("targets", "i4", (SAMPLES, BATCH_ROWS * WIDTH)),
        ("found", "i4", 2 * SAMPLES * WIDTH),  # a stretch's ids, and then its places
        ("batch", BATCH),
    ]
)


@inner_kernel
def shade(work: Pass, area: Rectangle) -> None:
    """Paint the samples in `area`. Translucent items blend with the colours."""
    for y in range(area[1], area[3]):
        for x in range(area[0], area[2], WIDTH):
            _queue_stretch(work, x, y, min(area[2] - x, WIDTH))
    for queue in work.scratch.queues:
        if _is_waiting(queue):
            _paint_queue(work, queue)


@inline_kernel
def _identities_at(address: int, behind: int) -> Simd:
    own = convert(load_at(address, np.int64), np.int32)
    if behind:
        return where(own == convert(load_at(address + behind, np.int64), np.int32), 0, own)
    return own


@inline_kernel
def _owner(identity: Simd) -> Simd:
    return identity >> TRIANGLE_BITS & MAX_ITEMS


@inline_kernel
def _queue_stretch(work: Pass, x: int, y: int, count: int) -> None:
    step, place, behind = 8 * work.eye.stride, (y << 14 | x) << SAMPLES, work.behind
    first = work.eye.samples + SAMPLES * y * step + 8 * x
    a, b = _identities_at(first, behind), _identities_at(first + step, behind)
    c, d = _identities_at(first + 2 * step, behind), _identities_at(first + 3 * step, behind)
    own = lane(a, 0)
    if count < WIDTH or bits_of((a != own) | (b != own) | (c != own) | (d != own)):
        _queue_fragments(work, (a, b, c, d), place, (1 << count) - 1)
    elif own or len(work.skies):
        queue = _queue_of(work, _owner(own))
        entry = np.uint64(_FIRST_STRETCH + queue.stretches)
        queue.identities[entry], queue.places[entry] = own, place
        queue.stretches += 1


@inline_kernel
def _queue_fragments(work: Pass, identities: tuple[Simd, ...], place: int, inside: int) -> None:
    found, pending = work.scratch.found, 0  # it has `WIDTH` bits for each sample
    for sample in range(SAMPLES):
        own, same = identities[sample], spread(0, np.int32)
        for other in range(SAMPLES):
            same |= where(identities[other] == own, 1 << other, 0)
        is_first_of_triangle = same & (1 << sample) - 1 == 0
        is_shown = (own != 0) | (len(work.skies) > 0)
        pending |= (bits_of(is_first_of_triangle & is_shown) & inside) << WIDTH * sample
        save(found, sample, own)
        save(found, SAMPLES + sample, (lane_numbers() << SAMPLES) + place | same)
    while pending:
        owner = _owner(found[np.uint64(first_lane(pending))])
        queue = _queue_of(work, owner)
        count = queue.fragments
        for sample in range(SAMPLES):
            own = load(found, sample)
            chosen = bits_of(_owner(own) == owner) & pending >> WIDTH * sample
            append(queue.identities, count, own, chosen)
            count = append(queue.places, count, load(found, SAMPLES + sample), chosen)
            pending &= ~(chosen << WIDTH * sample)
        queue.fragments = count


@inline_kernel
def _queue_of(work: Pass, owner: int) -> Record:
    """With room for a stretch's fragments."""
    queue = work.scratch.queues[np.uint64(owner % _QUEUES)]
    is_full = (queue.fragments > _MOST_FRAGMENTS) | (queue.stretches == _MOST_STRETCHES)
    if is_full or queue.owner != owner:
        if _is_waiting(queue):
            _paint_queue(work, queue)
        queue.owner = owner
    return queue


@inline_kernel
def _is_waiting(queue: Record) -> bool:
    return queue.fragments + queue.stretches > 0


@inner_kernel
def _paint_queue(work: Pass, queue: Record) -> None:
    surfaces, batch = work.scratch.surfaces, work.scratch.batch
    if queue.owner:
        item = work.items[queue.owner - 1]
        prepare(work, item, surfaces, _number_surfaces(work.scratch, item, queue))
    batch.vectors = surfaces.vectors.ctypes.data
    for has_stretches in range(2):
        batch.has_stretches = has_stretches
        rows = queue.stretches if has_stretches else -(-queue.fragments // WIDTH)
        for first in range(0, rows, BATCH_ROWS):
            batch.rows = min(rows - first, BATCH_ROWS)
            _fill_batch(batch, queue, first, work.scratch.surface_of)
            opacity = _colour_batch(work, queue.owner, batch)
            if has_stretches:
                _write_stretches(work, batch, opacity)
            else:
                count = min(queue.fragments - first * WIDTH, BATCH_ROWS * WIDTH)
                _write_fragments(work, batch, count, opacity)
    queue.fragments = queue.stretches = 0


@inline_kernel
def _number_surfaces(scratch: Record, item: Record, queue: Record) -> int:
    """List the queue's triangles once each, and note their places in that list."""
    surface_of, triangles, count = scratch.surface_of, scratch.surfaces.triangles, 0
    parts = (np.int64(0), queue.fragments), (np.int64(_FIRST_STRETCH), queue.stretches)
    for first, length in parts:
        for entry in range(first, first + length):
            surface_of[np.uint32(queue.identities[np.uint32(entry)] & _TRIANGLE_MASK)] = entry
    for first, length in parts:
        for entry in range(first, first + length, WIDTH):
            entries, own = lane_numbers() + entry, load(queue.identities, entry // WIDTH)
            own &= _TRIANGLE_MASK
            is_last = (gather(surface_of, own, np.int32) == entries) & (entries < first + length)
            count = append(triangles, count, own, bits_of(is_last))
    for i in range(count):
        surface_of[np.uint32(triangles[i])] = i
        prefetch(item.vertices + _TRIANGLE_BYTES * triangles[i])
        prefetch(item.vertices + _TRIANGLE_BYTES * triangles[i] + _TRIANGLE_BYTES - 1)
    for i in range(WIDTH):  # the last row's spare lanes
        triangles[count + i] = 0
    return count


@inline_kernel
def _fill_batch(batch: Record, queue: Record, first: int, surface_of: np.ndarray) -> None:
    """Spare lanes have what was left in the queue, which names some surface, if a stale one."""
    for row in range(batch.rows):
        if batch.has_stretches:
            entry = np.uint64(_FIRST_STRETCH + first + row)
            places = (lane_numbers() << SAMPLES) + queue.places[entry]
            surfaces = spread(surface_of[queue.identities[entry] & _TRIANGLE_MASK], np.int32)
        else:
            places, identities = (
                load(queue.places, first + row),
                load(queue.identities, first + row),
            )
            surfaces = gather(surface_of, identities & _TRIANGLE_MASK, np.int32)
        save(batch.places, row, places)
        save(batch.surfaces, row, surfaces << 2)


@inline_kernel
def _colour_batch(work: Pass, owner: int, batch: Record) -> int:
    """Gives the owner's opacity, out of 256."""
    if not owner:
        colour_sky(work.skies[0], work.eye, batch)
        return 256
    item = work.items[owner - 1]
    colour_item(work, item, batch)
    return int(item.rgba[3] * 256)


@inline_kernel
def _write_stretches(work: Pass, batch: Record, opacity: int) -> None:
    step = 4 * work.eye.stride
    for row in range(batch.rows):
        (x, y), colours = pixel_of(batch.places[row * WIDTH]), load(batch.lookups.colours, row)
        for sample in range(SAMPLES):
            place = work.colours + (SAMPLES * y + sample) * step + 4 * x
            if opacity < 256:
                save_at(place, mix(load_at(place, np.int32), colours, opacity))
            else:
                save_at(place, colours)


@inline_kernel
def _write_fragments(work: Pass, batch: Record, count: int, opacity: int) -> None:
    """Each is written four times, some samples twice, since a branch would be a guess."""
    stride, targets, colours = work.eye.stride, work.scratch.targets, batch.lookups.colours
    for row in range(batch.rows):
        places = load(batch.places, row)
        x, y = pixel_of(places)
        first = where(places & 1 != 0, 0, where(places & 2 != 0, 1, where(places & 4 != 0, 2, 3)))
        for sample in range(SAMPLES):
            own = where(places & 1 << sample != 0, spread(sample, np.int32), first)
            save(targets[sample], row, (SAMPLES * y + own) * stride + x)
    samples = pointer(work.colours, np.int32)
    for i in range(count):
        colour = colours[i]
        for sample in range(SAMPLES):
            target = targets[sample, i]
            if opacity == 256:
                samples[target] = colour
            elif batch.places[i] >> sample & 1:
                samples[target] = mix(samples[target], colour, opacity)
