"""Installing as a newcomer does, away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import imageio.v3 as iio
import pytest

from support.envs import run_python

ROOT = Path(__file__).parents[2]
LINKED = ("assets", "envs", "registry", "wrappers")
# Run by every Python in the new environment, as if the machine had no OpenGL library.
NO_OPENGL = """import sys
def refuse(event, arguments):
    name = str(arguments[0]).lower() if event == "ctypes.dlopen" else ""
    if any(word in name for word in ("libgl", "libegl", "mesa", "opengl")):
        raise OSError(name)
sys.addaudithook(refuse)
"""


@pytest.fixture
def clone(tmp_path):
    """As Git makes it without symbolic links: each is a file that holds its target's path."""
    clone, ignored = tmp_path / "clone", shutil.ignore_patterns("__pycache__")
    for name in ("manipgym", *LINKED):
        shutil.copytree(ROOT / name, clone / name, symlinks=True, ignore=ignored)
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    for name in LINKED:
        (clone / "manipgym" / name).unlink()
        (clone / "manipgym" / name).write_text(f"../{name}")
    return clone


def build(kind, folder):
    code = f"""import os, setuptools.build_meta as backend
os.chdir({str(folder)!r})
print(backend.build_{kind}("dist"))"""
    return folder / "dist" / run_python(code).splitlines()[-1]


def test_a_clone_without_links_builds_a_whole_wheel(clone, tmp_path):
    """From its sdist, as `python -m build` does, so that both are shown to be whole."""
    expected = {
        "manipgym/" + path.relative_to(clone).as_posix().removeprefix("manipgym/")
        for path in clone.glob("*/**/*.*")
    }
    data = ("py.typed", "__init__.pyi", "assets/digests/libero-assets.sha256", "envs/base.py")
    assert {f"manipgym/{name}" for name in data} < expected
    assert any(name.startswith("manipgym/reports/templates/") for name in expected)
    shutil.unpack_archive(build("sdist", clone), tmp_path)
    (unpacked,) = tmp_path.glob("manipgym-*")
    names = zipfile.ZipFile(build("wheel", unpacked)).namelist()
    assert {name for name in names if ".dist-info/" not in name} == expected


def test_without_links_an_editable_install_works_and_kernels_see_their_imports(clone, tmp_path):
    zipfile.ZipFile(build("editable", clone)).extractall(tmp_path / "site")
    (clone / "envs/toy.py").write_text("from manipgym.registry.toy import A")
    (clone / "registry/toy.py").write_text("from manipgym._util import toy")
    (clone / "manipgym/_util/toy.py").write_text("A = 1")
    code = f"""if True:
        import pathlib, site, sys
        # Without the manipgym that is being tested, however that was installed.
        sys.path = [p for p in sys.path if not pathlib.Path(p, "manipgym").is_dir()]
        sys.meta_path = [f for f in sys.meta_path if "manipgym" not in f.__module__]
        for name in [name for name in sys.modules if "manipgym" in name]:
            del sys.modules[name]
        sys.path.insert(0, {str(tmp_path / "site")!r})
        site.addsitedir(sys.path[0])
        from manipgym.envs.jit import kernel_cache
        source = pathlib.Path(kernel_cache.__file__).parents[1] / "toy.py"
        before = kernel_cache._sources_digest.__wrapped__(source)
        pathlib.Path({str(clone / "manipgym/_util/toy.py")!r}).write_text("A = 2")
        print(source, before != kernel_cache._sources_digest.__wrapped__(source))
    """
    assert run_python(code) == f"{clone / 'envs/toy.py'} True"


@pytest.mark.sweep
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_new_install_films_and_evaluates(tmp_path, source):
    """Of the last commit, with an empty cache and stdin closed."""
    left_out = ("MUJOCO_GL", "PYTHONPATH")  # a checkout on the path would hide the install
    variables = {name: value for name, value in os.environ.items() if name not in left_out}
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
