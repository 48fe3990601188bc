"""Reading the numbers that users' code hands over."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np


def finite_array(
    given: Any, fits: Callable[[tuple[int, ...]], object], complaint: Callable[[str], str]
) -> np.ndarray:
    """A float64 copy whose shape `fits`. Else `complaint` words an error from what was given."""
    try:
        values = np.array(np.asarray(given), np.float64)
    except (RuntimeError, TypeError, ValueError) as error:
        fault = f"a {type(given).__name__} that NumPy cannot read ({error})"
        raise ValueError(complaint(fault)) from error
    if not fits(values.shape):
        raise ValueError(complaint(f"shape {values.shape}" if values.ndim else repr(given)[:80]))
    if not all(map(math.isfinite, values.ravel().tolist())):  # quicker than NumPy for so few
        raise ValueError(complaint("NaN or infinity"))
    return values
