"""Sixteen numbers as one value in a kernel, with the usual operators.

LLVM maps them to whatever vector registers the processor has. Each lane gets plain IEEE
arithmetic, so results do not depend on which those are. A scalar operand stands for all lanes.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
Simd = Any
"""Of floats, of integers, or of booleans, as from a comparison."""

_I32 = ir.IntType(32)
_ARITHMETIC = {  # the instruction for floats, and that for integers and booleans
    "add": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", "mul"),
    "truediv": ("fdiv", None),
    "and_": (None, "and_"),
    "or_": (None, "or_"),
    "lshift": (None, "shl"),
    "rshift": (None, "ashr"),
}
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


class SimdType(types.Type):
    def __init__(self, element: Any, width: int = WIDTH) -> None:
        self.element, self.width = element, width
        super().__init__(f"Simd({element}, {width})")


@register_model(SimdType)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: SimdType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: SimdType) -> Any:
    if isinstance(given, SimdType):
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    scalar = context.cast(builder, value, given, wanted.element)
    zeros = ir.Constant(ir.VectorType(_I32, wanted.width), None)
    return builder.shuffle_vector(builder.insert_element(blank, scalar, _I32(0)), blank, zeros)


def _common(*kinds: Any) -> SimdType | None:
    """None unless all are of one kind of lanes, or scalars that fit it."""
    found = {kind for kind in kinds if isinstance(kind, SimdType)}
    if len(found) != 1:
        return None
    (common,) = found
    has_floats = any(isinstance(kind, types.Float) for kind in kinds)
    return None if has_floats and not isinstance(common.element, types.Float) else common


def _holds_floats(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def _computed(instructions: Any, builder: Any, a: Any, b: Any) -> Any:
    return getattr(builder, instructions[not _holds_floats(a)])(a, b)


def _compared(sign: str, builder: Any, a: Any, b: Any) -> Any:
    return (builder.fcmp_ordered if _holds_floats(a) else builder.icmp_signed)(sign, a, b)


def _chosen(sign: str, builder: Any, a: Any, b: Any) -> Any:
    return builder.select(_compared(sign, builder, a, b), a, b)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    name, kind = f"llvm.maxnum.v{a.type.count}f64", ir.FunctionType(a.type, [a.type, a.type])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, [a, b], fastmath=("nnan", "nsz"))


def _define_binary(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    def typed(a: Any, b: Any) -> Any:
        common = _common(a, b)
        return common and SimdType(result or common.element, common.width)

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common: Any = _common(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, common) for pair in pairs))

    type_callable(function)(lambda _: typed)
    for scalar in (SimdType, types.Number, types.Boolean):
        lower_builtin(function, SimdType, scalar)(lowered)
        if scalar is not SimdType:
            lower_builtin(function, scalar, SimdType)(lowered)


def _define_unary(function: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a: _common(a))
    lower_builtin(function, SimdType)(lambda _, builder, __, values: emit(builder, *values))


def _llvm_function(name: str, builder: Any, a: Any) -> Any:
    kind = ir.FunctionType(a.type, [a.type])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32"), [a]
    )


def _define_operators() -> None:
    for name, instructions in _ARITHMETIC.items():
        for spelling in (name, f"i{name.rstrip('_')}"):
            _define_binary(getattr(operator, spelling), partial(_computed, instructions))
    for name, sign in _COMPARISONS.items():
        _define_binary(getattr(operator, name), partial(_compared, sign), types.boolean)
    _define_binary(lesser, partial(_chosen, "<"))
    _define_binary(greater, partial(_chosen, ">"))
    _define_binary(maximum, _maximum)
    _define_unary(operator.neg, ir.IRBuilder.fneg)
    _define_unary(operator.invert, ir.IRBuilder.not_)
    for function, name in ((abs, "fabs"), (sqrt, "sqrt"), (floor, "floor"), (ceil, "ceil")):
        _define_unary(function, partial(_llvm_function, name))


def lesser(a: Simd, b: Simd) -> Simd:
    """`b` where either is NaN."""


def greater(a: Simd, b: Simd) -> Simd:
    """`b` where either is NaN."""


def maximum(a: Simd, b: Simd) -> Simd:
    """Of float64 without NaN. Saving `greater` becomes a masked store, which is slow on AMD."""


def sqrt(a: Simd) -> Simd: ...


def floor(a: Simd) -> Simd: ...


def ceil(a: Simd) -> Simd: ...


_define_operators()


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """Two scalars give int32 lanes."""
    kind = _common(a, b) or SimdType(types.int32, mask.width)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_spread(context, builder, *s, kind) for s in sides))

    return kind(mask, a, b), generate


@intrinsic
def spread(_: Any, value: Any, element: Any) -> Any:
    kind = SimdType(element.dtype)
    return kind(value, element), lambda c, builder, _, v: _spread(c, builder, v[0], value, kind)


@intrinsic
def lane_numbers(_: Any) -> Any:
    numbers = ir.Constant(ir.VectorType(_I32, WIDTH), list(range(WIDTH)))
    return SimdType(types.int32)(), lambda *_: numbers


@intrinsic
def convert(_: Any, lanes: Any, element: Any) -> Any:
    """Between float32 and int32, towards zero and only within range; or int64 to int32."""
    kind, pair = SimdType(element.dtype, lanes.width), (lanes.element, element.dtype)
    instruction = {
        (types.float32, types.int32): "fptosi",
        (types.int32, types.float32): "sitofp",
        (types.int64, types.int32): "trunc",
    }[pair]

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return getattr(builder, instruction)(values[0], context.get_value_type(kind))

    return kind(lanes, element), generate


@intrinsic
def same_bits(_: Any, lanes: Any, element: Any) -> Any:
    kind = SimdType(element.dtype, lanes.width)
    return kind(lanes, element), lambda c, builder, _, v: builder.bitcast(
        v[0], c.get_value_type(kind)
    )


@intrinsic
def lane(_: Any, lanes: Any, index: Any) -> Any:
    return lanes.element(lanes, index), lambda _, builder, __, v: builder.extract_element(*v)


@intrinsic
def bits_of(_: Any, mask: Any) -> Any:
    """An integer whose bit i is lane i."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), generate


@intrinsic
def first_lane(_: Any, bits: Any) -> Any:
    """Of those that `bits` name. `bits & bits - 1` names the rest."""
    return types.int64(bits), lambda _, builder, __, v: builder.cttz(v[0], cgutils.true_bit)


@intrinsic(prefer_literal=True)
def first_lanes(_: Any, lanes: Any, count: Any) -> Any:
    """A narrower value. `count` has to be a constant."""
    kind = SimdType(lanes.element, count.literal_value)
    return kind(lanes, count), lambda _, builder, __, v: shuffled(builder, v[:1], range(kind.width))


@intrinsic
def pack(_: Any, high: Any, low: Any) -> Any:
    """float64 lanes with the bits of two int32: those of a lane above those of one integer.

    They come in the `packing_order`, which takes the fewest instructions.
    """
    kind = SimdType(types.float64, high.width)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        halves = _spread(context, builder, values[1], low, high), values[0]
        order = [i + side * high.width for i in _packed(high.width) for side in (0, 1)]
        return builder.bitcast(shuffled(builder, halves, order), context.get_value_type(kind))

    return kind(high, low), generate


@intrinsic
def packing_order(_: Any, lanes: Any) -> Any:
    """With the middle pairs of every eight swapped, so `pack` puts them back."""
    return lanes(lanes), lambda _, builder, __, v: shuffled(builder, v, _packed(lanes.width))


def _packed(width: int) -> Sequence[int]:
    return range(width) if width < 8 else [i & ~6 | i << 1 & 4 | i >> 1 & 2 for i in range(width)]


def shuffled(builder: Any, vectors: Sequence[Any], order: Iterable[int]) -> Any:
    """For intrinsics: those lanes of one of LLVM's vectors, or of two laid end to end."""
    numbers = list(order)
    chosen = ir.Constant(ir.VectorType(_I32, len(numbers)), numbers)
    return builder.shuffle_vector(vectors[0], vectors[-1], chosen)
