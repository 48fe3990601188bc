"""Gymnasium environments for robot manipulation. Importing registers the ids and nothing else."""

import importlib
from typing import TYPE_CHECKING, Any

from manipgym.registry.ids import register_ids as _register_ids

if TYPE_CHECKING:
    from manipgym.assets.settings import DataError
    from manipgym.diagnostics.run import diagnose
    from manipgym.envs.snapshot import Snapshot
    from manipgym.evaluation import EvaluationError
    from manipgym.evaluation.reporting import report
    from manipgym.evaluation.run import evaluate
    from manipgym.experts import expert
    from manipgym.registry.ebench.task import EBenchTask
    from manipgym.registry.held_out import split_tasks
    from manipgym.registry.libero_tasks import LiberoTask
    from manipgym.registry.selection import tasks
    from manipgym.serving.app import serve
    from manipgym.tools.doctor import doctor
    from manipgym.tools.fetch_assets import fetch_assets
    from manipgym.tools.record import record
    from manipgym.tools.replay import replay
    from manipgym.tools.rollout import rollout
    from manipgym.tools.show import show
    from manipgym.vector import make_vec
    from manipgym.wrappers.dataset.episodes import RecordedEpisode, merge, read_episodes

__version__ = "0.2.1"
__all__ = [
    "DataError",
    "EBenchTask",
    "EvaluationError",
    "LiberoTask",
    "RecordedEpisode",
    "Snapshot",
    "diagnose",
    "doctor",
    "evaluate",
    "expert",
    "fetch_assets",
    "make_vec",
    "merge",
    "read_episodes",
    "record",
    "replay",
    "report",
    "rollout",
    "serve",
    "show",
    "split_tasks",
    "tasks",
]

# Imported on first use, so that importing the package stays quick and free of side effects.
_MODULES = {
    "DataError": "assets.settings",
    "EBenchTask": "registry.ebench.task",
    "EvaluationError": "evaluation",
    "LiberoTask": "registry.libero_tasks",
    "RecordedEpisode": "wrappers.dataset.episodes",
    "Snapshot": "envs.snapshot",
    "diagnose": "diagnostics.run",
    "doctor": "tools.doctor",
    "evaluate": "evaluation.run",
    "expert": "experts",
    "fetch_assets": "tools.fetch_assets",
    "make_vec": "vector",
    "merge": "wrappers.dataset.episodes",
    "read_episodes": "wrappers.dataset.episodes",
    "record": "tools.record",
    "replay": "tools.replay",
    "report": "evaluation.reporting",
    "rollout": "tools.rollout",
    "serve": "serving.app",
    "show": "tools.show",
    "split_tasks": "registry.held_out",
    "tasks": "registry.selection",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'manipgym' has no attribute {name!r}")
    return getattr(importlib.import_module(f"manipgym.{_MODULES[name]}"), name)


_register_ids()
