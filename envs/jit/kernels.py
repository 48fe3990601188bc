"""Compiling kernels with numba, and the raw memory access that they share."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import xxhash
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

import manipgym
from manipgym.assets.settings import cache_folder

# Without fast-math, results do not depend on how a loop was vectorised. Kernels never allocate,
# so reference counting (`_nrt`) is off, which makes passing arrays between them free.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_UNWRAPPED = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


_PACKAGE = Path(manipgym.__file__).parent
_IMPORT = re.compile(rb"from manipgym\.([\w.]+) import (\([^)]*|.*)")


@functools.cache
def _imported_by(source: Path) -> set[Path]:
    """Our own modules only. A name that is imported from a package may be a module too."""
    found: set[Path] = set()
    for module, names in _IMPORT.findall(source.read_bytes()):
        parent = _PACKAGE.joinpath(*module.decode().split("."))
        found |= {parent / f"{name}.py" for name in re.findall(r"\w+", names.decode())}
        found |= {parent.with_suffix(".py"), parent / "__init__.py"}
    return set(filter(Path.is_file, found))


@functools.cache
def _cache_folder_of(source: Path) -> Path:
    """numba notices changes to a kernel's own file, but not to kernels and constants it imports."""
    sources = {source}
    while more := set().union(*map(_imported_by, sources)) - sources:
        sources |= more
    digest = xxhash.xxh3_64_hexdigest(b"".join(map(Path.read_bytes, sorted(sources))))
    return cache_folder() / "kernels" / digest


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep its machine code in the cache."""
    our_folder = _cache_folder_of(Path(inspect.getfile(function)))
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(our_folder)
    try:
        return _surviving_damage(numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable folder
        return numba.njit(**_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder


def fixed_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that must always get the same types. Checking a named tuple's takes microseconds."""
    dispatcher, compiled = kernel(function), None

    def call(*arguments: Any) -> Any:
        nonlocal compiled
        compiled = compiled or dispatcher.compile(tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return call


def _surviving_damage(dispatcher: Any) -> Any:
    """numba raises if a cache file is cut short or the disk is full. That should only cost time."""
    cache = dispatcher._cache
    load, save = cache.load_overload, cache.save_overload

    def load_or_forget(*arguments: Any) -> Any:
        try:
            return load(*arguments)
        except Exception:  # damaged pickles fail in every way
            with contextlib.suppress(OSError):
                cache.flush()
            return None

    def save_if_possible(*arguments: Any) -> None:
        with contextlib.suppress(OSError):
            save(*arguments)

    cache.load_overload, cache.save_overload = load_or_forget, save_if_possible
    return dispatcher


def inner_kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    # Left unsaid, `forceinline` is inherited from the first caller.
    return numba.njit(forceinline=False, **_UNWRAPPED, **_OPTIONS)(function)


def inline_kernel(function: Callable[..., Any]) -> Any:
    """Compile a small function into each kernel that calls it."""
    return numba.njit(forceinline=True, **_UNWRAPPED, **_OPTIONS)(function)


def pasted_kernel(function: Callable[..., Any]) -> Any:
    """For one that calls large kernels, which compiling it by itself would optimise once more."""
    return numba.njit(inline="always", **_OPTIONS)(function)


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
