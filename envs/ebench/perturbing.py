"""What the shared perturbations have to know of lift2 and of EBench's tasks."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from manipgym.assets.models.lift2 import ARM_MOUNTS
from manipgym.envs.ebench.control import Command
from manipgym.envs.ebench.predicates import Judge
from manipgym.envs.ebench.robot import SIDES
from manipgym.envs.jit import rotations
from manipgym.envs.perturb.disturbances import FULL_STEP, Disturbances
from manipgym.envs.perturb.moving import Workspace, move_objects, place_distractors
from manipgym.envs.perturb.perturbations import Perturbations, stream
from manipgym.registry.ebench.goals import Not
from manipgym.registry.ebench.rewordings import REWORDINGS
from manipgym.registry.ebench.task import EBenchTask

if TYPE_CHECKING:
    from manipgym.envs.ebench.episode import EBenchEpisode

_REACH_M = (0.2, 0.42)
"""From an arm's mount, seen from above, with the hand pointing down."""
_LAYOUT_LEVELS = ((2, 1), (4, 1), (6, 2), (8, 2), (10, 3))
"""How many cm the goal's objects move, and how many distractors join them."""
_COMMAND_SIZES = {21: (2, 6), 41: (2, 4, 4)}
"""Flattened, and the shape of its arms. No vector of an action space has these."""


def reworded(task: EBenchTask, language: int) -> str:
    texts = REWORDINGS[task.name]
    return texts[(language - 1) % len(texts)]


def distractor_count(perturbations: Perturbations) -> int:
    """A number that was asked for stands before the layout's."""
    layout = perturbations.layout
    return perturbations.distractors or (_level_of(layout)[1] if layout else 0)


def lay_out(episode: "EBenchEpisode", layout: int) -> None:
    """Both of LIBERO-plus's changes. The episode and the layout's number decide the details."""
    generator = stream(episode.setting.layout_seed, "layout", layout)
    distance_cm, count = _level_of(layout)
    move_objects(episode.workspace(), distance_cm / 100, generator)
    episode.rearrange()
    if not episode.perturbations.distractors:
        place_distractors(episode.workspace(), count, generator)


def _level_of(layout: int) -> tuple[int, int]:
    return _LAYOUT_LEVELS[(layout - 1) % len(_LAYOUT_LEVELS)]


def flattened(action: np.ndarray | Command) -> np.ndarray:
    return np.concatenate(action, axis=None) if isinstance(action, Command) else np.array(action)


def command_from(values: np.ndarray) -> Command:
    arms, fingers, base, flags = np.split(values, [-9, -5, -2])
    arms = arms.reshape(_COMMAND_SIZES[len(values)])
    return Command(arms, fingers.reshape(2, 2), base, *map(bool, flags))


class Lift2Disturbances(Disturbances["EBenchEpisode"]):
    def still_action(self, episode: "EBenchEpisode", control_mode: str) -> np.ndarray:
        targets = episode.controller.targets
        action = episode.controller.action_between(targets, targets, control_mode)
        return np.zeros_like(action) if control_mode == "relative" else action

    def noisy(
        self, action: Any, control_mode: str, size: float, generator: np.random.RandomState
    ) -> Any:
        noise = size * generator.standard_normal((len(SIDES), 6))
        if not isinstance(action, Command):
            action = np.array(action, float)
            action[:-3].reshape(len(SIDES), -1)[:, :6] += noise * FULL_STEP[control_mode]
            return action
        if action.arms.ndim == 2:
            return action._replace(arms=action.arms + noise * FULL_STEP["joint"])
        poses = action.arms.copy()
        for pose, error in zip(poses, noise * FULL_STEP["absolute"], strict=True):
            pose[:3, 3] += error[:3]
            # Not a matrix product, whose last bits depend on the processor.
            pose[:3, :3] = (rotations.from_axis_angle(error[3:])[..., None] * pose[:3, :3]).sum(1)
        return action._replace(arms=poses)

    def flattened(self, action: Any) -> np.ndarray:
        return flattened(action)

    def unflattened(self, values: np.ndarray) -> Any:
        return command_from(values) if len(values) in _COMMAND_SIZES else values


def workspace_of(episode: "EBenchEpisode", judge: Judge) -> Workspace:
    task, shapes = episode.task, episode.shapes
    goals = (goal for stage in task.stages for alternative in stage for goal in alternative)
    conditions = [condition for goal in goals for condition in goal.conditions]
    plain = [each.condition if isinstance(each, Not) else each for each in conditions]
    names = [*(each.subject for each in plain), *(each.target for each in plain if each.target)]
    items = {item.name: item for item in task.items}
    # The base can drive along the furniture, so only the depth into it is limited.
    deepest_m = max(items[name].xy_m[0] + items[name].spread_m[0] for name in names)

    def beyond_reach_m(xy: np.ndarray) -> float:
        if task.is_mobile:
            return max(xy[0] - deepest_m, 0)
        distance_m = min(math.dist(xy, mount[:2]) for mount in ARM_MOUNTS.values())
        return max(_REACH_M[0] - distance_m, distance_m - _REACH_M[1], 0)

    return Workspace(
        episode.sim,
        episode.scene.body_labels,
        [episode.sim.model.body(name).id for name in dict.fromkeys(names)],
        [shapes[name].position for name in dict.fromkeys(names)],
        task.surface_m,
        beyond_reach_m,
        lambda: list(map(judge.holds, conditions)),
    )
