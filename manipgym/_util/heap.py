"""Giving freed memory back to the system."""

import ctypes
import sys

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_freed_memory() -> None:
    """glibc keeps the holes that building and loading a scene leave: tens of megabytes."""
    if _TRIM:
        _TRIM(ctypes.c_size_t(0))
