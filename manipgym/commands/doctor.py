"""What this installation has and will use. Nothing is fetched."""

import argparse
import importlib.metadata
import platform
from collections.abc import Callable

import manipgym
from manipgym.assets import settings
from manipgym.assets.file_set import DIFFICULTY_LEVELS, LIBERO_ASSETS, ROBOT_MODELS, FileSet
from manipgym.assets.pack import open_pack
from manipgym.assets.pro_files import PRO_ASSETS
from manipgym.assets.task_data import LIBERO_PLUS_TASKS, Bundle
from manipgym.commands import terminal
from manipgym.envs import mujoco
from manipgym.envs.render import gl_context
from manipgym.envs.render.choice import resolve_renderer
from manipgym.envs.sim import releases
from manipgym.registry.libero.pro_data import OFFSET_TASKS, PRO_TASKS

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
        "scores": "comparable" if releases.IS_COMPARABLE else releases.caveat(mujoco.__version__),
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
        **_bundle_states(LIBERO_PLUS_TASKS),
        **{file_set.name: _files_state(file_set) for file_set in file_sets},
        "libero-plus-pack": _or_fault(lambda: f"at {open_pack(fetch=False).location}"),
        **_bundle_states(PRO_TASKS, OFFSET_TASKS),
        "libero-pro-assets": _files_state(*PRO_ASSETS.parts.values()),
    }


def _bundle_states(*bundles: Bundle) -> dict[str, str]:
    return {b.name: "verified" if b.is_cached() else "not in the cache yet" for b in bundles}


def _files_state(*file_sets: FileSet) -> str:
    def state() -> str:
        missing = sum(len(file_set.missing()) for file_set in file_sets)
        total = sum(len(file_set.digests) for file_set in file_sets)
        return f"{missing} of {total} files missing or damaged" if missing else "verified"

    return _or_fault(state)


def _or_fault(describe: Callable[[], str]) -> str:
    try:
        return describe()
    except (settings.DataError, gl_context.OpenGLError) as error:
        return f"not available: {error}"
