"""Gymnasium environments for robot manipulation. Importing registers the ids and nothing else."""

import importlib
from typing import TYPE_CHECKING, Any

from manipgym.registry.ids import register_ids as _register_ids

if TYPE_CHECKING:
    from manipgym.assets.settings import DataError
    from manipgym.envs.snapshot import Snapshot
    from manipgym.experts import expert
    from manipgym.registry.ebench.task import EBenchTask
    from manipgym.registry.held_out import split_tasks
    from manipgym.registry.libero_tasks import LiberoTask
    from manipgym.registry.selection import tasks
    from manipgym.tools.doctor import doctor
    from manipgym.tools.fetch_assets import fetch_assets
    from manipgym.tools.rollout import rollout
    from manipgym.tools.show import show

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "EBenchTask",
    "LiberoTask",
    "Snapshot",
    "doctor",
    "expert",
    "fetch_assets",
    "rollout",
    "show",
    "split_tasks",
    "tasks",
]

# Imported on first use, so that importing the package stays quick and free of side effects.
_MODULES = {
    "DataError": "assets.settings",
    "EBenchTask": "registry.ebench.task",
    "LiberoTask": "registry.libero_tasks",
    "Snapshot": "envs.snapshot",
    "doctor": "tools.doctor",
    "expert": "experts",
    "fetch_assets": "tools.fetch_assets",
    "rollout": "tools.rollout",
    "show": "tools.show",
    "split_tasks": "registry.held_out",
    "tasks": "registry.selection",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'manipgym' has no attribute {name!r}")
    return getattr(importlib.import_module(f"manipgym.{_MODULES[name]}"), name)


_register_ids()
