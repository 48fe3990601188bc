"""Compiling kernels with numba, and the raw memory access that they share."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from manipgym.envs.jit.kernel_cache import KernelCache
from manipgym.envs.jit.pipeline import InnerCompiler, OuterCompiler

# Without fast-math, results do not depend on how a loop was vectorised. Kernels never allocate,
# so reference counting (`_nrt`) is off, which makes passing arrays between them free.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER = {"no_cpython_wrapper": True, "pipeline_class": InnerCompiler}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep its machine code in the cache."""
    dispatcher = numba.njit(pipeline_class=OuterCompiler, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return dispatcher


def fixed_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that must always get the same types. Checking a named tuple's takes microseconds."""
    dispatcher, compiled = kernel(function), None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return call


def inner_kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    # Left unsaid, `forceinline` is inherited from the first caller.
    return numba.njit(forceinline=False, **_INNER, **_OPTIONS)(function)


def inline_kernel(function: Callable[..., Any]) -> Any:
    """Compile a small function into each kernel that calls it."""
    return numba.njit(forceinline=True, **_INNER, **_OPTIONS)(function)


@intrinsic
def pointer(_: Any, address: Any, element: Any) -> Any:
    """`pointer(address, np.float32)[i]` indexes memory that the caller keeps alive."""
    return types.CPointer(element.dtype)(types.int64, element), _cast_address


@intrinsic
def record_at(_: Any, address: Any, index: Any, dtype: Any) -> Any:
    """An element of a structured array that the caller keeps alive."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        offset = builder.mul(arguments[1], arguments[1].type(dtype.dtype.size))
        return _cast_address(context, builder, signature, [builder.add(arguments[0], offset)])

    return dtype.dtype(types.int64, types.int64, dtype), generate


def _cast_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))


@intrinsic
def reinterpret(_: Any, value: Any, element: Any) -> Any:
    """The bits of `value` as another type of the same width."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(element.dtype))

    return element.dtype(value, element), generate


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@intrinsic
def call_c(_: Any, address: Any, words: Any) -> Any:
    """Call a void C function whose arguments are all pointers or integers."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        values = [builder.extract_value(arguments[1], i) for i in range(len(words))]
        signature = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(builder.inttoptr(arguments[0], signature.as_pointer()), values)
        return context.get_dummy_value()

    return types.void(types.int64, words), generate


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Have memory that will soon be read brought into the processor's cache."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        place, word = builder.inttoptr(arguments[0], cgutils.voidptr_t), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [place.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [place.type], signature)
        builder.call(function, [place, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.void(types.int64), generate
