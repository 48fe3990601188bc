"""What this installation has and will use. Nothing is fetched."""

import argparse
import importlib.metadata
import platform
from collections.abc import Callable

import manipgym
from manipgym.assets import settings, task_data
from manipgym.assets.file_set import DIFFICULTY_LEVELS, LIBERO_ASSETS, ROBOT_MODELS, FileSet
from manipgym.assets.pack import open_pack
from manipgym.commands import terminal
from manipgym.envs.render import gl_context
from manipgym.envs.render.choice import resolve_renderer

_PACKAGES = ("mujoco", "gymnasium", "numpy", "numba")


def doctor() -> dict[str, str]:
    """Describe this installation: versions, the state of the data, and the renderers.

    Nothing is fetched. The result has a line of text for each subject.
    """
    renderer = resolve_renderer("auto")
    return {
        "manipgym": manipgym.__version__,
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        **{package: importlib.metadata.version(package) for package in _PACKAGES},
        "cache": str(settings.cache_folder()),
        "sources": _or_fault(lambda: ", ".join(settings.allowed_sources()) or "none"),
        **data_report(),
        "renderer": f"cpu by default; auto takes {renderer.name}, because {renderer.reason}",
        "opengl": _or_fault(lambda: str(gl_context.working_backend())),
    }


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run() -> None:
    terminal.print_fields(doctor())


def data_report() -> dict[str, str]:
    file_sets = (LIBERO_ASSETS, ROBOT_MODELS, DIFFICULTY_LEVELS)
    return {
        task_data.NAME: "verified" if task_data.is_cached() else "not in the cache yet",
        **{file_set.name: _file_set_state(file_set) for file_set in file_sets},
        "libero-plus-pack": _or_fault(lambda: f"at {open_pack(fetch=False).location}"),
    }


def _file_set_state(file_set: FileSet) -> str:
    def state() -> str:
        missing, total = len(file_set.missing()), len(file_set.digests)
        return f"{missing} of {total} files missing or damaged" if missing else "verified"

    return _or_fault(state)


def _or_fault(describe: Callable[[], str]) -> str:
    try:
        return describe()
    except (settings.DataError, gl_context.OpenGLError) as error:
        return f"not available: {error}"
