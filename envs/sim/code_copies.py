"""Copies of MuJoCo's machine code, so that cores that step at once do not share its pages.

On an Ice Lake Xeon, `mj_step` takes up to a fifth longer while another core runs the same pages,
even in another process. A copy has the same instructions, and so gives the same bits.
"""

import contextlib
import ctypes
import shutil
import sys
import tempfile
import threading

import numpy as np

from manipgym.envs.kernels import inner_kernel, pointer
from manipgym.envs.sim.library import LIBRARY, PATH, function_address

_HOOK_NAMES = (
    *("mjcb_act_bias", "mjcb_act_dyn", "mjcb_act_gain", "mjcb_contactfilter", "mjcb_control"),
    *("mjcb_passive", "mjcb_sensor", "mjcb_time"),
    *("mju_user_error", "mju_user_free", "mju_user_malloc", "mju_user_warning"),
)
ORIGINAL = np.zeros(1, np.int64)


class _InUse(threading.local):
    code = ORIGINAL
    """Its distance from the original in bytes, and then the addresses of the original's hooks."""


THIS_THREAD = _InUse()


def new_copy() -> np.ndarray:
    """For `THIS_THREAD.code`. The original, where temporary files cannot be written or run."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError), tempfile.NamedTemporaryFile(suffix=".so") as file:
            copy = ctypes.CDLL(shutil.copyfile(PATH, file.name))
            offset = function_address("mj_step", copy) - function_address("mj_step")
            hooks = [function_address(name) for name in _HOOK_NAMES if hasattr(LIBRARY, name)]
            return np.array([offset, *hooks])
    return ORIGINAL


def use_own() -> None:
    """For the thread that steps envs in a worker process."""
    if THIS_THREAD.code is ORIGINAL:
        THIS_THREAD.code = new_copy()


@inner_kernel
def enter(code: np.ndarray) -> int:
    """Give it the callbacks that are set in MuJoCo. Returns what to add to functions' addresses."""
    offset = code[0]
    for hook in code[1:]:
        pointer(hook + offset, np.int64)[0] = pointer(hook, np.int64)[0]
    return offset
