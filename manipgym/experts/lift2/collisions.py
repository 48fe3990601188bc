"""Trying out configurations for collisions, on a copy of the scene."""

import copy
from typing import NamedTuple

import numpy as np

from manipgym.envs import mujoco
from manipgym.envs.ebench.episode import EBenchEpisode
from manipgym.envs.ebench.robot import DRIVE_COUNT
from manipgym.envs.ebench.scenes import link_name
from manipgym.envs.jit import rotations
from manipgym.experts.lift2.configurations import Configuration, hand_pose
from manipgym.experts.poses import pose_of_body

FAR_M = 0.01
"""Gaps are measured up to this."""


class Load(NamedTuple):
    """An object in a hand."""

    side: str
    name: str
    in_hand: np.ndarray


class CollisionChecker:
    def __init__(self, episode: EBenchEpisode) -> None:
        self._episode = episode
        self._model = model = copy.copy(episode.sim.model)
        self._data = mujoco.MjData(model)
        model.opt.enableflags, model.opt.o_margin = mujoco.mjtEnableBit.mjENBL_OVERRIDE, FAR_M
        # Things meet the arms and what they hold, but not each other.
        model.geom_conaffinity[model.geom_contype == 1] = 0
        model.body_conaffinity[model.body_contype == 1] = 0
        self._carried = ""

    def sync(self) -> None:
        """Copy where everything is now."""
        self._data.qpos = self._episode.sim.data.qpos

    def link_pose(self, name: str, link: str, value: float) -> np.ndarray:
        """Where a link is at a joint value, which is kept until the next `sync`."""
        self._data.joint(link_name(name, link)).qpos = value
        for other in self._episode.shapes[name].links.values():
            if other.follows and other.follows[0] == link:
                self._data.joint(link_name(name, other.name)).qpos = value * other.follows[1]
        mujoco.mj_kinematics(self._model, self._data)
        return pose_of_body(self._data.body(link_name(name, link)))

    def gap_m(self, config: Configuration, load: Load | None = None) -> float:
        """From the arms and their load to anything else; negative if they overlap."""
        data = self._data
        data.qpos[:DRIVE_COUNT] = config
        self._carry(load.name if load else "")
        if load:
            pose = hand_pose(config, load.side) @ load.in_hand
            data.joint(load.name).qpos = [*pose[:3, 3], *rotations.quaternion_of(pose[:3, :3])]
        mujoco.mj_kinematics(self._model, data)
        mujoco.mj_collision(self._model, data)
        return float(data.contact.dist.min(initial=FAR_M))

    def _carry(self, name: str) -> None:
        if name == self._carried:
            return
        model = self._model
        if self._carried:
            self._data.joint(self._carried).qpos = self._episode.sim.data.joint(self._carried).qpos
        for item, is_carried in ((self._carried, 0), (name, 1)):
            if item:
                geoms = self._episode.shapes[item].geoms
                bodies = model.geom_bodyid[geoms]
                model.geom_contype[geoms] = model.body_contype[bodies] = 1 - is_carried
                model.geom_conaffinity[geoms] = model.body_conaffinity[bodies] = is_carried
        self._carried = name
