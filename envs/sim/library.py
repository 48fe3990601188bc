"""The addresses of MuJoCo's C functions, for kernels to call without Python."""

import ctypes
from pathlib import Path

import mujoco

from manipgym.envs.sim import messages

_FOLDER = Path(mujoco.__file__).parent
_PATH = next(path for name in ("libmujoco*", "mujoco.dll") for path in _FOLDER.glob(name))
_LIBRARY = ctypes.CDLL(str(_PATH))
messages.send_to_stderr(_LIBRARY)


def function_address(name: str) -> int:
    return ctypes.cast(getattr(_LIBRARY, name), ctypes.c_void_p).value or 0
