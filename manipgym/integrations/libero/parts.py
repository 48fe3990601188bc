"""What robosuite tells of the robot and the objects."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from manipgym.envs.libero import panda
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.scenes import root_body
from manipgym.integrations.libero.unoffered import Partial
from manipgym.registry.libero.arenas import ARENAS
from manipgym.registry.libero.problem import Problem


class Controller(Partial):
    """It has slots, so that setting a gain is an error and not without effect."""

    __slots__ = ("_episode", "use_delta")
    _upstream_name = "controller"

    def __init__(self, episode: LiberoEpisode) -> None:
        self._episode, self.use_delta = episode, True

    @property
    def ee_pos(self) -> np.ndarray:
        return self._episode.loop.hand_pose()[0]

    @property
    def ee_ori_mat(self) -> np.ndarray:
        return self._episode.loop.hand_pose()[1]


class Gripper(Partial):
    _upstream_name = "gripper"
    important_geoms: ClassVar[dict[str, list[str]]] = {
        f"{side}_{part}": [f"gripper0_finger{number}_{geom}collision" for geom in geoms]
        for part, geoms in (("finger", ("", "pad_")), ("fingerpad", ("pad_",)))
        for number, side in ((1, "left"), (2, "right"))
    }


class Robot(Partial):
    _upstream_name = "robots[0]"
    controller: Controller
    gripper = Gripper()


class Thing(Partial):
    """An object or a fixture."""

    _upstream_name = "objects_dict[name]"

    def __init__(self, episode: LiberoEpisode, name: str) -> None:
        model, self.name, self.root_body = episode.sim.model, name, root_body(name)
        is_its = model.body_rootid == model.body(self.root_body).id
        touching = np.flatnonzero(is_its[model.geom_bodyid] & (model.geom_group == 0))
        self.contact_geoms = [model.geom(index).name for index in touching]
        self.joints = [model.joint(i).name for i in np.flatnonzero(is_its[model.jnt_bodyid])]


def instances(episode: LiberoEpisode) -> dict[str, str]:
    """The root body of each, in the order of robosuite's segmentation ids."""
    found = {name: root_body(name) for name in episode.scene.footprints}
    if ARENAS[episode.task.arena].on_pedestal:
        found |= {"MountedPanda0": panda.ROOT_BODY, "RethinkMount0": "mount0_base"}
    else:
        found |= {"OnTheGroundPanda0": panda.ROOT_BODY, "NullMount0": ""}
    return found | {"PandaGripper0": "gripper0_right_gripper"}


def instance_labels(episode: LiberoEpisode) -> np.ndarray:
    """Of each geom, and then each site."""
    model, roots = episode.sim.model, {r: n for n, r in enumerate(instances(episode).values(), 1)}
    labels = np.zeros(model.nbody, int)
    for body in range(1, model.nbody):
        labels[body] = roots.get(model.body(body).name, labels[model.body_parentid[body]])
    return labels[np.concatenate([model.geom_bodyid, model.site_bodyid])]


def parsed_problem(problem: Problem, language: str) -> dict[str, Any]:
    def by_kind(kinds: Mapping[str, str]) -> dict[str, list[str]]:
        return {kind: [name for name in kinds if kinds[name] == kind] for kind in kinds.values()}

    return {
        "problem_name": problem.name,
        "fixtures": by_kind(problem.fixtures),
        "regions": {
            name: {
                "target": region.owner,
                "ranges": list(map(list, region.rectangles)),
                "yaw_rotation": list(region.yaw_range_rad),
            }
            for name, region in problem.regions.items()
        },
        "objects": by_kind(problem.objects),
        "initial_state": [[p.name, *p.arguments] for p in problem.initial],
        "goal_state": [[p.name, *p.arguments] for p in problem.goal],
        "language_instruction": language.split(),
        "obj_of_interest": list(problem.of_interest),
    }
