"""The GPU's path, on Mesa's EGL."""

import ctypes.util
import os

import pytest

from manipgym.envs.render.egl_device import Device, best_index
from support.envs import run_python

SOFTWARE, HIDDEN_GPU = Device(None, True), Device(None, False)


@pytest.mark.parametrize(
    ("devices", "best"),
    [
        ([HIDDEN_GPU, Device(1, False), Device(0, False), SOFTWARE], 2),
        ([SOFTWARE, HIDDEN_GPU], 1),
        ([SOFTWARE], 0),
        ([], None),
    ],
)
def test_it_takes_cudas_first_device_or_else_any_gpu(devices, best):
    assert best_index(devices) == best


@pytest.mark.skipif(
    not (ctypes.util.find_library("EGL") or os.environ.get("MANIPGYM_TEST_OPENGL")), reason="no EGL"
)
@pytest.mark.slow
def test_envs_share_one_upload_and_a_worker_draws_the_same():
    code = """if True:
        import functools, os, gymnasium as gym, mujoco, numpy as np, manipgym
        from manipgym.envs.render import gl_context
        uploads, upload = [], mujoco.MjrContext
        mujoco.MjrContext = lambda *arguments: uploads.append(1) or upload(*arguments)
        keywords = {"renderer": "gl", "image_size": 32}
        envs = manipgym.make_vec("EBench-PegInHole-v0", 2, **keywords)
        ours, _ = envs.reset(seed=[0, 0])
        envs.close()
        again, _ = gym.make("EBench-PegInHole-v0", **keywords).reset(seed=0)
        make = functools.partial(gym.make, "manipgym:EBench-PegInHole-v0", **keywords)
        workers = gym.vector.AsyncVectorEnv([make], context="spawn")
        theirs, _ = workers.reset(seed=0)
        workers.close()
        image, *others = (each["image_overlook"] for each in (again, ours, theirs))
        print(gl_context.working_backend().name, len(uploads), len(gl_context._device_choice))
        print(image.std() > 10, *((each == image).all() for each in others))
        print("MUJOCO_EGL_DEVICE_ID" in os.environ)
    """
    found = run_python(code, MUJOCO_GL="egl", PYOPENGL_PLATFORM="egl")
    assert found.split() == ["egl", "1", "1", "True", "True", "True", "False"]
