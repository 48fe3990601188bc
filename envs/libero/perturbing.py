"""Laying a `Perturbations` over a LIBERO task."""

import dataclasses
import functools

from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.registry.libero.ids import LIBERO_IDS
from manipgym.registry.libero.tasks import LiberoTask, tasks_of
from manipgym.registry.libero.variants import Rewording, RobotStart

# For LIBERO-90, which upstream does not reword.
_PHRASINGS = ("please {}", "could you {}", "your task is to {}", "I would like you to {}")


def composed(task: LiberoTask, perturbations: Perturbations) -> LiberoTask:
    """Lights and backgrounds are not among the changes: they are laid over the built scene."""
    changes: dict[str, object] = {"camera": perturbations.camera, "noise": perturbations.noise}
    if perturbations.robot:
        changes["robot"] = RobotStart(perturbations.robot)
    if perturbations.language:
        texts = [sibling.instruction for sibling in siblings(task, "language")]
        texts = texts or [phrasing.format(task.instruction) for phrasing in _PHRASINGS]
        changes["language"] = Rewording(texts[(perturbations.language - 1) % len(texts)])
    if perturbations.layout and (layouts := siblings(task, "layout")):
        variant = layouts[(perturbations.layout - 1) % len(layouts)]
        changes |= {"layout": variant.layout, "layout_of": variant.name}
    return dataclasses.replace(task, **{k: v for k, v in changes.items() if v})  # type: ignore[arg-type]


def siblings(task: LiberoTask, category: str) -> tuple[LiberoTask, ...]:
    """Upstream's variants of the same base task."""
    return _siblings(task.suite, task.base_name, category)


@functools.cache
def _siblings(suite: str, base_name: str, category: str) -> tuple[LiberoTask, ...]:
    env_ids = [i for i, e in LIBERO_IDS.items() if (e.suite, e.category) == (suite, category)]
    return tuple(task for i in env_ids for task in tasks_of(i) if task.base_name == base_name)
