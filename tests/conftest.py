import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

# The tests' reference frames come from OSMesa.
os.environ.setdefault("MUJOCO_GL", "osmesa")
# These keep Ray on loopback. It reads them when first imported, which TorchRL does too.
os.environ.update({"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"})

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def opengl():
    from manipgym.envs.render.gl_context import OpenGLError, working_backend

    try:
        return working_backend()
    except OpenGLError as error:
        # CI installs OSMesa, so there a skip would hide a fault.
        (pytest.fail if os.environ.get("MANIPGYM_TEST_OPENGL") else pytest.skip)(str(error))


@pytest.fixture
def record_property(record_property):
    """With plain numbers, since parallel workers cannot send NumPy's."""
    return lambda name, value: record_property(name, np.asarray(value).tolist())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a new folder, and gives its output or, if it is to fail, its complaint."""
    from manipgym.commands import main

    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()[bool(status)]

    return run


@pytest.fixture(scope="session", params=["libero", "ebench"])
def family(request):
    return request.param
