"""Moving SIMD values to and from memory.

A place is an array of any shape or an address. A row is `WIDTH` numbers, counted from its start.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from manipgym.envs.jit.simd import WIDTH, SimdType, shuffled

_I8, _I32, _I64, _FLOAT = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()
_FLOATS = SimdType(types.float32)
_QUAD = ir.VectorType(_FLOAT, 4)
_SET_BITS = bytearray(
    i for byte in range(256) for i in sorted(range(8), key=lambda i: not byte >> i & 1)
)
"""For each byte, the numbers of its set bits, and then of the others."""


def _pointer(context: Any, builder: Any, place: Any, given: Any, element: Any) -> Any:
    if isinstance(given, types.Array):
        data = context.data_model_manager[given].get(builder, place, "data")
        return builder.bitcast(data, element.as_pointer())
    return builder.inttoptr(place, element.as_pointer())


def _rows(context: Any, builder: Any, signature: Any, values: Any, kind: Any, count: int) -> Any:
    """Pointers to `count` rows, from the arguments that name a place and which such set of rows."""
    start = _pointer(context, builder, values[0], signature.args[0], context.get_value_type(kind))
    first = builder.mul(values[1], _I64(count))
    return [builder.gep(start, [builder.add(first, _I64(i))]) for i in range(count)]


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    kind = SimdType(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(*_rows(context, builder, signature, values, kind, 1), align=4)

    return kind(array, types.int64), generate


@intrinsic
def save(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], *_rows(context, builder, signature, values, lanes, 1), align=4)

    return types.void(array, types.int64, lanes), generate


@intrinsic
def load_vector(_: Any, array: Any, index: Any) -> Any:
    """Three rows, from row `3 * index` on."""
    result = types.UniTuple(_FLOATS, 3)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = _rows(context, builder, signature, values, _FLOATS, 3)
        return context.make_tuple(builder, result, [builder.load(row, align=4) for row in rows])

    return result(array, types.int64), generate


@intrinsic
def save_vector(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for i, row in enumerate(_rows(context, builder, signature, values, _FLOATS, 3)):
            builder.store(builder.extract_value(values[2], i), row, align=4)

    return types.void(array, types.int64, types.UniTuple(_FLOATS, 3)), generate


@intrinsic
def load_at(_: Any, address: Any, like: Any) -> Any:
    """Lanes of an element type, or as many as `like` has and of its type."""
    kind = like if isinstance(like, SimdType) else SimdType(like.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = context.get_value_type(kind)
        return builder.load(builder.inttoptr(values[0], vector.as_pointer()), align=4)

    return kind(types.int64, like), generate


@intrinsic
def save_at(_: Any, address: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[1], builder.inttoptr(values[0], values[1].type.as_pointer()), align=4)

    return types.void(types.int64, lanes), generate


@intrinsic
def append(_: Any, array: Any, count: Any, lanes: Any, bits: Any) -> Any:
    """Put the int32 lanes that `bits` name after the first `count`, and return the new count.

    It has no branch, and may write up to `WIDTH` numbers.
    """

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        start, end = _pointer(context, builder, values[0], array, _I32), values[1]
        table = context.insert_const_bytes(builder.module, bytes(_SET_BITS), "set_bits")
        table = builder.bitcast(table, ir.VectorType(_I8, 8).as_pointer())
        for first in range(0, WIDTH, 8):
            byte = builder.and_(builder.lshr(values[3], _I64(first)), _I64(0xFF))
            order = builder.load(builder.gep(table, [byte]), align=1)
            order = builder.zext(order, ir.VectorType(_I32, 8))
            half = shuffled(builder, values[2:3], range(first, first + 8))
            picked = [builder.extract_element(half, each) for each in _lanes(builder, order)]
            place = builder.bitcast(builder.gep(start, [end]), half.type.as_pointer())
            builder.store(_vector_of(builder, picked), place, align=4)
            end = builder.add(end, builder.ctpop(byte))
        return end

    return types.int64(array, types.int64, lanes, types.int64), generate


def _lanes(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _I32(i)) for i in range(vector.type.count)]


def _vector_of(builder: Any, numbers: Sequence[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(numbers[0].type, len(numbers)), ir.Undefined)
    for i, number in enumerate(numbers):
        vector = builder.insert_element(vector, number, _I32(i))
    return vector


def _gathered(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> list[Any]:
    """What lies at each lane's index, which counts words of 32 bits from a place."""
    start = _pointer(context, builder, values[0], signature.args[0], _I32)
    places = (builder.gep(start, [builder.zext(i, _I64)]) for i in _lanes(builder, values[1]))
    return [builder.load(builder.bitcast(each, kind.as_pointer()), align=4) for each in places]


@intrinsic
def gather(_: Any, place: Any, indices: Any, element: Any) -> Any:
    """Every lane's index has to lie within the place, here and in the other gathers."""
    kind = SimdType(element.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = context.get_value_type(element.dtype)
        return _vector_of(builder, _gathered(context, builder, signature, values, number))

    return kind(place, indices, element), generate


@intrinsic
def gather_pairs(_: Any, place: Any, indices: Any) -> Any:
    """The int32 at each index, and the next."""
    result = types.UniTuple(SimdType(types.int32), 2)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = _gathered(context, builder, signature, values, ir.DoubleType())
        words = ir.VectorType(_I32, WIDTH)
        # In this order, no number has to leave its 128 bits.
        halves = [
            builder.bitcast(
                _vector_of(builder, [p for i, p in enumerate(pairs) if i & 2 == k]), words
            )
            for k in (0, 2)
        ]
        sides = [_within_quads(builder, halves, (k, k + 2, k + 4, k + 6)) for k in (0, 1)]
        return context.make_tuple(builder, result, sides)

    return result(place, indices), generate


@intrinsic
def gather_quads(_: Any, place: Any, indices: Any) -> Any:
    """The float32 at each index, and the next three."""
    result = types.UniTuple(_FLOATS, 4)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        quads = _gathered(context, builder, signature, values, _QUAD)
        rows = [_joined(builder, quads[k::4]) for k in range(4)]
        return context.make_tuple(builder, result, _transposed(builder, rows))

    return result(place, indices), generate


@intrinsic
def save_quads(_: Any, array: Any, index: Any, columns: Any) -> Any:
    """Four rows from row `4 * index` on, with each lane's numbers side by side.

    `columns` has three or four values.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = cgutils.unpack_tuple(builder, values[2])
        rows = _transposed(builder, (given + given[-1:])[:4])
        for k, row in enumerate(_rows(context, builder, signature, values, _FLOATS, 4)):
            quads = [shuffled(builder, [each], range(4 * k, 4 * k + 4)) for each in rows]
            builder.store(_joined(builder, quads), row, align=4)

    return types.void(array, types.int64, columns), generate


def _joined(builder: Any, quads: Sequence[Any]) -> Any:
    halves = [shuffled(builder, quads[k : k + 2], range(8)) for k in (0, 2)]
    return shuffled(builder, halves, range(WIDTH))


def _within_quads(builder: Any, two: Sequence[Any], order: Sequence[int]) -> Any:
    """The same shuffle of each four lanes. From 4 on, `order` counts those of the second vector."""
    numbers = (first + i % 4 + i // 4 * WIDTH for first in range(0, WIDTH, 4) for i in order)
    return shuffled(builder, two, numbers)


def _transposed(builder: Any, rows: Sequence[Any]) -> list[Any]:
    """Each square of four rows and four lanes."""
    return [
        _within_quads(builder, mixed, order)
        for pairing in ((0, 4, 1, 5), (2, 6, 3, 7))
        for mixed in [[_within_quads(builder, rows[k : k + 2], pairing) for k in (0, 2)]]
        for order in ((0, 1, 4, 5), (2, 3, 6, 7))
    ]
