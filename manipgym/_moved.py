"""Modules that users' programs and pickles may name by the paths that they had in release 0.2."""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_NEW_PATHS = {
    "cli": "commands",
    "integrations.hdf5": "datasets.hdf5",
    "integrations.openpi": "policies.openpi",
    "registry.libero_tasks": "registry.libero.tasks",
    "registry.perturbations": "registry.libero.variants",
    "envs.camera_matrices": "envs.render.camera_matrices",
    "tools": "commands",
    "tools.fetch_assets": "commands.assets",
    "wrappers.dataset": "datasets",
    "wrappers.ebench_actions": "envs.ebench.action_dicts",
    "wrappers.prediction": "world_models",
    "wrappers.translator": "wrappers.base",
    "wrappers.witnessing": "envs.hooks",
}
"""A package's modules have moved with it."""


class _Aliases:
    """Makes an old path give the very module that the new one gives."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        for old in sorted(_NEW_PATHS, key=len, reverse=True):
            if f"{name}.".startswith(f"manipgym.{old}."):
                new = name.replace(old, _NEW_PATHS[old], 1)
                return ModuleSpec(name, self, loader_state=new)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)


def install() -> None:
    sys.meta_path.insert(0, _Aliases())  # ahead of the finder that would load a second copy
