"""What runs: the shared spec and base env, simulation, rendering and the task families."""

import importlib
import os
import sys
from typing import Any

# Code outside this folder takes `mujoco` from here, so that this import comes first.
__all__ = ["mujoco"]


def _import_without_opengl() -> None:
    from unittest import mock

    with mock.patch.dict(os.environ, MUJOCO_GL="disable"):
        importlib.import_module("mujoco")


def _osmesa_context(*size: int, **named_size: int) -> Any:
    return importlib.import_module("mujoco.osmesa").GLContext(*size, **named_size)


def _defer_osmesa() -> None:
    """OSMesa brings its own LLVM, after which importing a policy's Triton crashes the process."""
    _import_without_opengl()
    os.environ.setdefault("PYOPENGL_PLATFORM", "osmesa")  # as MuJoCo would have
    for name in ("mujoco", "mujoco.gl_context", "mujoco.rendering.classic.gl_context"):
        if name in sys.modules:  # later releases have moved it
            vars(sys.modules[name])["GLContext"] = _osmesa_context


try:
    if "mujoco" not in sys.modules and os.environ.get("MUJOCO_GL", "").strip().lower() == "osmesa":
        _defer_osmesa()
    import mujoco
except Exception as error:
    # A Ctrl-C inside one of MuJoCo's extension modules comes out as the cause of an ImportError.
    _cause: BaseException = error
    while _cause.__cause__:
        _cause = _cause.__cause__
    if isinstance(_cause, KeyboardInterrupt):
        raise _cause from None
    # MuJoCo loads the OpenGL library that MUJOCO_GL names as it is imported, and fails in many
    # ways if that is missing. Physics and the `cpu` renderer need none.
    _import_without_opengl()
    import mujoco
