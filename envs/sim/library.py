"""The addresses of MuJoCo's C functions, for kernels to call without Python."""

import ctypes
from pathlib import Path

import mujoco

_FOLDER = Path(mujoco.__file__).parent
PATH = next(path for name in ("libmujoco*", "mujoco.dll") for path in _FOLDER.glob(name))
LIBRARY = ctypes.CDLL(str(PATH))


def function_address(name: str, library: ctypes.CDLL = LIBRARY) -> int:
    return ctypes.cast(getattr(library, name), ctypes.c_void_p).value or 0
