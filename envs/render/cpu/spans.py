"""Kernels that write spans into a buffer, wherever they are the nearest thing so far.

A span is a triangle's samples in one row. A camera's sample keeps the maximum of nearness and
triangle id packed together, so the result does not depend on the order of drawing.
"""

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.simd import (
    WIDTH,
    Simd,
    bits_of,
    convert,
    first_lanes,
    greater,
    lane_numbers,
    maximum,
    pack,
    packing_order,
    same_bits,
    where,
)
from manipgym.envs.jit.simd_memory import append, load_at, save, save_at
from manipgym.envs.jit.vectors import Vector
from manipgym.envs.render.cpu.records import Record, lined

_MOST_ROWS, _SHORT = 24, 4
_ROOM = _MOST_ROWS * WIDTH
_Span = tuple[int, int, int, Vector]

# A span's nearness is `at_anchor` plus `slope` for each column from its triangle's anchor.
SPANS = lined(
    [
        *((name, "i4", _ROOM) for name in ("first", "count", "identity")),
        *((name, "f4", _ROOM) for name in ("at_anchor", "slope", "from_anchor")),
        # Indices of spans by length, so that drawing them takes no guess at a branch.
        *((name, "i4", _ROOM + WIDTH) for name in ("single", "short", "long")),
        *((name, "i8") for name in ("singles", "shorts", "longs", "rows")),
    ]
)


@inline_kernel
def add_spans(
    eye: Record, spans: Record, first: Simd, count: Simd, line: Vector, identity: Simd
) -> None:
    row = spans.rows
    save(spans.first, row, first)
    save(spans.count, row, count)
    save(spans.identity, row, identity)
    save(spans.at_anchor, row, line[0])
    save(spans.slope, row, line[1])
    save(spans.from_anchor, row, line[2])
    indices, several, long = (
        lane_numbers() + row * WIDTH,
        bits_of(count > 1),
        bits_of(count > _SHORT),
    )
    spans.singles = append(spans.single, spans.singles, indices, bits_of(count == 1))
    spans.shorts = append(spans.short, spans.shorts, indices, several & ~long)
    spans.longs = append(spans.long, spans.longs, indices, long)
    spans.rows = row + 1
    if spans.rows == _MOST_ROWS:
        draw_spans(eye, spans)


@inner_kernel
def draw_spans(eye: Record, spans: Record) -> None:
    buffer, lanes = (eye.samples, eye.is_light), convert(lane_numbers(), np.float32)
    for i in range(spans.singles):
        _draw(buffer, _span(spans, spans.single[i]), first_lanes(lanes, 1), 0, False)
    for i in range(spans.shorts):
        _draw(buffer, _span(spans, spans.short[i]), first_lanes(lanes, _SHORT), 0, True)
    for i in range(spans.longs):
        span, done = _span(spans, spans.long[i]), 0
        while span[1] - done > WIDTH:
            _draw(buffer, span, lanes, done, False)
            done += WIDTH
        _draw(buffer, span, lanes, done, True)
    spans.singles = spans.shorts = spans.longs = spans.rows = 0


@inline_kernel
def _span(spans: Record, index: int) -> _Span:
    i = np.uint32(index)
    line = spans.at_anchor[i], spans.slope[i], spans.from_anchor[i]
    return spans.first[i], spans.count[i], spans.identity[i], line


@inline_kernel
def _draw(buffer: tuple[int, bool], span: _Span, lanes: Simd, done: int, may_end: bool) -> None:
    """Positive floats order as their bits do, and as the float64 that begin with those."""
    (samples, is_light), (first, count, identity, line) = buffer, span
    columns = (lanes if is_light else packing_order(lanes)) + done
    nearness = line[0] + line[1] * (columns + line[2])
    if may_end:
        nearness = where(columns < count, nearness, -1.0)
    bits = same_bits(nearness, np.int32)
    if is_light:
        place = samples + 4 * (first + done)
        save_at(place, greater(bits, load_at(place, bits)))
    else:
        place, packed = samples + 8 * (first + done), pack(bits, identity)
        save_at(place, maximum(packed, load_at(place, packed)))
