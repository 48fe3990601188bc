"""The addresses of MuJoCo's C functions, for kernels to call without Python."""

import ctypes
from pathlib import Path

import mujoco

_FOLDER = Path(mujoco.__file__).parent
_LIBRARY = ctypes.CDLL(str(next(p for n in ("libmujoco*", "mujoco.dll") for p in _FOLDER.glob(n))))


def function_address(name: str) -> int:
    return ctypes.cast(getattr(_LIBRARY, name), ctypes.c_void_p).value or 0
