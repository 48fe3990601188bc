"""Installing as a newcomer does, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import imageio.v3 as iio
import pytest

ROOT = Path(__file__).parents[2]
# Run by every Python in the new environment, as if the machine had no OpenGL library.
NO_OPENGL = """import sys
def refuse(event, arguments):
    name = str(arguments[0]).lower() if event == "ctypes.dlopen" else ""
    if any(word in name for word in ("libgl", "libegl", "mesa", "opengl")):
        raise OSError(name)
sys.addaudithook(refuse)
"""


@pytest.mark.sweep
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_install_films_and_evaluates(tmp_path, source):
    """Of the last commit, with an empty cache and stdin closed."""
    variables = {name: value for name, value in os.environ.items() if name != "MUJOCO_GL"}
    variables["MANIPGYM_CACHE"] = str(tmp_path / "cache")

    def run(*command):
        result = subprocess.run(
            command,
            cwd=tmp_path,
            env=variables,
            preexec_fn=lambda: os.close(0),
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr

    run(sys.executable, "-m", "venv", "é venv")
    (packages,) = tmp_path.glob("é venv/lib/*/site-packages")
    pip, command = (tmp_path / "é venv/bin" / name for name in ("pip", "manipgym"))
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(pip, "wheel", "--no-deps", requirement)
        (requirement,) = tmp_path.glob("*.whl")
    run(pip, "install", "--only-binary", "mujoco,numba,llvmlite,numpy,av", requirement)
    (packages / "no_opengl.py").write_text(NO_OPENGL)
    (packages / "no_opengl.pth").write_text("import no_opengl")
    for env_id in ("LiberoPlus-Spatial-v0", "EBench-Pen-v0"):
        run(command, "rollout", env_id, "--steps", "5", "--out", f"{env_id}.mp4")
        assert iio.imread(tmp_path / f"{env_id}.mp4", plugin="pyav").std() > 10
    run(command, "evaluate", "Libero-Goal-v0", "--task-ids=7", "--policy=expert", "--out=run")
    assert '"is_success": true' in (tmp_path / "run/episodes.jsonl").read_text()
    assert (tmp_path / "run/report.html").is_file()
