"""Reading the numbers that users' code hands over."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np


def as_array(given: Any) -> np.ndarray:
    """Also from tensors that are on a GPU, in bfloat16 or part of a graph, and lists of those."""
    if isinstance(given, list | tuple):
        return np.array([each if type(each) is float else as_array(each) for each in given])
    if hasattr(given, "detach"):  # PyTorch
        given = given.detach().cpu()
        given = given.float() if "bfloat16" in str(given.dtype) else given
    elif hasattr(given, "__cuda_array_interface__") and hasattr(given, "get"):  # CuPy
        given = given.get()
    array = np.asarray(given)
    return array.astype(np.float32) if array.dtype.kind == "V" else array  # JAX's bfloat16


def finite_array(
    given: Any, fits: Callable[[tuple[int, ...]], object], complaint: Callable[[str], str]
) -> np.ndarray:
    """A float64 copy whose shape `fits`. Else `complaint` words an error from what was given."""
    try:
        values = np.array(as_array(given), np.float64)
    except (RuntimeError, TypeError, ValueError) as error:
        fault = f"a {type(given).__name__} that NumPy cannot read ({error})"
        raise ValueError(complaint(fault)) from error
    if not fits(values.shape):
        raise ValueError(complaint(f"shape {values.shape}" if values.ndim else repr(given)[:80]))
    if not all(map(math.isfinite, values.ravel().tolist())):  # quicker than NumPy for so few
        raise ValueError(complaint("NaN or infinity"))
    return values
