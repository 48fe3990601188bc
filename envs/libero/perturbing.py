"""Laying a `Perturbations` over a LIBERO task."""

import dataclasses
import functools
import math
from typing import TYPE_CHECKING

import numpy as np

from manipgym.envs.jit import rotations
from manipgym.envs.libero import panda
from manipgym.envs.libero.scenes import root_body
from manipgym.envs.perturb.disturbances import FULL_STEP, Disturbances
from manipgym.envs.perturb.moving import Workspace
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.registry.libero.arenas import ARENAS
from manipgym.registry.libero.ids import BASE_IDS, LIBERO_IDS
from manipgym.registry.libero.tasks import LiberoTask, tasks_of
from manipgym.registry.libero.variants import Rewording, RobotStart

if TYPE_CHECKING:
    from manipgym.envs.libero.episode import LiberoEpisode

_REACH_M = (0.35, 0.76)
"""From the robot's base, seen from above, with the hand pointing down."""
_IN_VIEW_M = 0.33
"""To either side of the robot."""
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


def other_instructions(task: LiberoTask) -> list[str]:
    """Of its suite's other base tasks. Your own problems get LIBERO-Goal's."""
    problem, own = task.problem(), dataclasses.replace(task, language=None).instruction.lower()
    others = (
        other
        for other in tasks_of(BASE_IDS.get(task.base_suite, BASE_IDS["libero_goal"]))
        if other.base_name != task.base_name
        and other.instruction.lower() != own
        # LIBERO-Spatial's tasks have one goal, and differ in where its bowl starts.
        and (other.problem().goal, other.problem().initial) != (problem.goal, problem.initial)
    )
    return list(dict.fromkeys(other.instruction for other in others))


def workspace_of(episode: "LiberoEpisode") -> Workspace:
    problem, sim, arena = episode.problem, episode.sim, ARENAS[episode.task.arena]
    names = [p.subject for p in problem.goal] + [n for p in problem.goal for n in p.target.split()]
    names = [n for n in names if n in problem.regions or n in episode.scene.footprints]
    owners = (n for n in map(problem.owner_of, names) if n in episode.scene.footprints)
    places = [episode.goal.position(name, sim.data) for name in dict.fromkeys(names)]

    def beyond_reach_m(xy: np.ndarray) -> float:
        distance_m = math.dist(xy, arena.robot_base[:2])
        return max(_REACH_M[0] - distance_m, distance_m - _REACH_M[1], abs(xy[1]) - _IN_VIEW_M, 0)

    return Workspace(
        sim,
        episode.scene.body_labels,
        [sim.model.body(root_body(name)).id for name in dict.fromkeys(owners)],
        places or [np.array(arena.workspace_origin)],
        arena.workspace_origin[2],
        beyond_reach_m,
        episode.goal.verdicts,
    )


class PandaDisturbances(Disturbances["LiberoEpisode"]):
    def still_action(self, episode: "LiberoEpisode", control_mode: str) -> np.ndarray:
        data = episode.sim.data
        if control_mode == "joint":
            return np.append(data.qpos[panda.ARM], 0)
        if control_mode == "absolute":
            hand = data.site(panda.GRIP_SITE)
            return np.array([*hand.xpos, *rotations.axis_angle_of(hand.xmat.reshape(3, 3)), 0])
        return np.zeros(7)

    def noisy(
        self, action: np.ndarray, control_mode: str, size: float, generator: np.random.RandomState
    ) -> np.ndarray:
        noise = size * generator.standard_normal(len(action) - 1) * FULL_STEP[control_mode]
        return action + np.append(noise, 0)
