"""What runs: the shared spec and base env, simulation, rendering and the task families."""

import os

# Code outside this folder takes `mujoco` from here, so that this import comes first.
__all__ = ["mujoco"]

try:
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
    from unittest import mock

    with mock.patch.dict(os.environ, MUJOCO_GL="disable"):
        import mujoco
