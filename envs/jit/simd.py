"""Sixteen numbers as one value in a kernel, with the usual operators.

LLVM maps them to whatever vector registers the processor has. Each lane gets plain IEEE
arithmetic, so results do not depend on which those are. A scalar operand stands for all lanes.
"""

import operator
from collections.abc import Callable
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


class _SimdType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Simd({element})")


@register_model(_SimdType)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _SimdType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


_MASK = _SimdType(types.boolean)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: _SimdType) -> Any:
    if isinstance(given, _SimdType):
        return value
    blank = ir.Constant(context.get_value_type(wanted), None)
    scalar = context.cast(builder, value, given, wanted.element)
    zeros = ir.Constant(ir.VectorType(_I32, WIDTH), None)
    return builder.shuffle_vector(builder.insert_element(blank, scalar, _I32(0)), blank, zeros)


def _common(*kinds: Any) -> _SimdType | None:
    """None unless all are of one kind of lanes, or scalars that fit it."""
    found = {kind for kind in kinds if isinstance(kind, _SimdType)}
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


def _define_binary(function: Any, emit: Callable[..., Any], result: Any = None) -> None:
    def typed(a: Any, b: Any) -> Any:
        common = _common(a, b)
        return common and (result or common)

    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common: Any = _common(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, common) for pair in pairs))

    type_callable(function)(lambda _: typed)
    for scalar in (_SimdType, types.Number, types.Boolean):
        lower_builtin(function, _SimdType, scalar)(lowered)
        if scalar is not _SimdType:
            lower_builtin(function, scalar, _SimdType)(lowered)


def _define_unary(function: Any, emit: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a: _common(a))
    lower_builtin(function, _SimdType)(lambda _, builder, __, values: emit(builder, *values))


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
        _define_binary(getattr(operator, name), partial(_compared, sign), _MASK)
    _define_binary(lesser, partial(_chosen, "<"))
    _define_binary(greater, partial(_chosen, ">"))
    _define_unary(operator.neg, ir.IRBuilder.fneg)
    _define_unary(operator.invert, ir.IRBuilder.not_)
    for function, name in ((abs, "fabs"), (sqrt, "sqrt"), (floor, "floor"), (ceil, "ceil")):
        _define_unary(function, partial(_llvm_function, name))


def lesser(a: Simd, b: Simd) -> Simd:
    """`b` where either is NaN."""


def greater(a: Simd, b: Simd) -> Simd:
    """`b` where either is NaN."""


def sqrt(a: Simd) -> Simd: ...


def floor(a: Simd) -> Simd: ...


def ceil(a: Simd) -> Simd: ...


_define_operators()


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """Two scalars give int32 lanes."""
    kind = _common(a, b) or _SimdType(types.int32)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_spread(context, builder, *s, kind) for s in sides))

    return kind(mask, a, b), generate


@intrinsic
def spread(_: Any, value: Any, element: Any) -> Any:
    kind = _SimdType(element.dtype)
    return kind(value, element), lambda c, builder, _, v: _spread(c, builder, v[0], value, kind)


@intrinsic
def lane_numbers(_: Any) -> Any:
    numbers = ir.Constant(ir.VectorType(_I32, WIDTH), list(range(WIDTH)))
    return _SimdType(types.int32)(), lambda *_: numbers


@intrinsic
def convert(_: Any, lanes: Any, element: Any) -> Any:
    """Between float32 and int32, towards zero and only within range; or int32 and int64."""
    kind, pair = _SimdType(element.dtype), (lanes.element, element.dtype)
    instruction = {
        (types.float32, types.int32): "fptosi",
        (types.int32, types.float32): "sitofp",
        (types.int32, types.int64): "zext",
        (types.int64, types.int32): "trunc",
    }[pair]

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return getattr(builder, instruction)(values[0], context.get_value_type(kind))

    return kind(lanes, element), generate


@intrinsic
def same_bits(_: Any, lanes: Any, element: Any) -> Any:
    kind = _SimdType(element.dtype)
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


def _vector_pointer(context: Any, builder: Any, place: Any, given: Any, kind: Any) -> Any:
    pointer = context.get_value_type(kind).as_pointer()
    if isinstance(given, types.Array):
        return builder.bitcast(context.make_array(given)(context, builder, place).data, pointer)
    return builder.inttoptr(place, pointer)


def _loader(place: Any, kind: _SimdType) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_vector_pointer(context, builder, values[0], place, kind), align=4)

    return generate


@intrinsic
def load(_: Any, array: Any) -> Any:
    kind = _SimdType(array.dtype)
    return kind(array), _loader(array, kind)


@intrinsic
def load_at(_: Any, address: Any, element: Any) -> Any:
    kind = _SimdType(element.dtype)
    return kind(address, element), _loader(address, kind)


@intrinsic
def save(_: Any, place: Any, lanes: Any) -> Any:
    """Into an array, or at an address."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(
            values[1], _vector_pointer(context, builder, values[0], place, lanes), align=4
        )
        return context.get_dummy_value()

    return types.void(place, lanes), generate


@intrinsic
def gather(_: Any, address: Any, indices: Any, element: Any) -> Any:
    """From an array at an address. Every lane's index has to lie within it."""
    kind = _SimdType(element.dtype)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        result = ir.Constant(context.get_value_type(kind), None)
        first = builder.inttoptr(values[0], result.type.element.as_pointer())
        for number in map(_I32, range(WIDTH)):
            index = builder.zext(builder.extract_element(values[1], number), ir.IntType(64))
            result = builder.insert_element(
                result, builder.load(builder.gep(first, [index])), number
            )
        return result

    return kind(address, indices, element), generate


@intrinsic
def gather_rows(_: Any, address: Any, indices: Any) -> Any:
    """For float32, as `gather` at this address and the next 15, but by loading and transposing."""
    kind = _SimdType(types.float32)
    result = types.UniTuple(kind, WIDTH)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        rows = []
        for number in map(_I32, range(WIDTH)):
            index = builder.zext(builder.extract_element(values[1], number), ir.IntType(64))
            place = builder.add(values[0], builder.mul(index, index.type(4)))
            rows.append(_loader(address, kind)(context, builder, None, [place]))
        for step in (8, 4, 2, 1):  # swap ever smaller blocks across the diagonal
            low = [i + (WIDTH - step if i & step else 0) for i in range(WIDTH)]
            high = [i + step for i in low]
            rows = [
                builder.shuffle_vector(
                    rows[i & ~step],
                    rows[i | step],
                    ir.Constant(ir.VectorType(_I32, WIDTH), high if i & step else low),
                )
                for i in range(WIDTH)
            ]
        return context.make_tuple(builder, result, rows)

    return result(address, indices), generate
