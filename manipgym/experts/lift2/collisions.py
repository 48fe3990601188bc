"""Trying out configurations for collisions, on a copy of the scene."""

import contextlib
import copy
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from manipgym.envs import mujoco
from manipgym.envs.ebench.episode import EBenchEpisode
from manipgym.envs.ebench.robot import DRIVE_COUNT, ROOT_BODY, SIDES, hand_body
from manipgym.envs.ebench.scenes import link_name
from manipgym.envs.jit import rotations
from manipgym.experts.lift2.configurations import Configuration, hand_pose, is_refused, with_opening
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
        # A load meets whatever its hand would. In version 0 it meets only things.
        hands = {side: model.body(hand_body(side)).id for side in SIDES}
        self._load_bits = {
            side: (model.body_contype[hand], model.body_conaffinity[hand])
            if episode.task.version.has_two_handed_experts
            else (0, 1)
            for side, hand in hands.items()
        }
        self._carried: dict[str, str] = {}
        self._ignored: set[str] = set()
        self.is_solid = episode.task.version.is_solid
        owners = [model.body(body).name.partition("_link")[0] for body in model.geom_bodyid]
        self._arms = np.array([SIDES.index(name) + 1 if name in SIDES else 0 for name in owners])
        self.kept: tuple[Load, float] | None = None
        """What the arm that is not working holds, and how far open its fingers have stalled."""

    def sync(self) -> None:
        """Copy where everything is now."""
        self._data.qpos = self._episode.sim.data.qpos

    def ignore(self, names: set[str]) -> None:
        """These things, and no others."""
        self._carry({})
        for name in names ^ self._ignored:
            self._set_bits(name, int(name not in names), 0)
        self._ignored = names

    def link_pose(self, name: str, link: str, value: float) -> np.ndarray:
        """Where a link is at a joint value, which is kept until the next `sync`."""
        self._data.joint(link_name(name, link)).qpos = value
        for other in self._episode.shapes[name].links.values():
            if other.follows and other.follows[0] == link:
                self._data.joint(link_name(name, other.name)).qpos = value * other.follows[1]
        mujoco.mj_kinematics(self._model, self._data)
        return pose_of_body(self._data.body(link_name(name, link)))

    @contextlib.contextmanager
    def keeping(self, load: Load | None, opening_m: float = 0) -> Iterator[None]:
        """Meanwhile, `kept` is this."""
        earlier, self.kept = self.kept, load and (load, opening_m)
        try:
            yield
        finally:
            self.kept = earlier

    def gap_m(self, config: Configuration, load: Load | None = None) -> float:
        """From the arms and their loads to anything else; negative if they overlap."""
        if self.is_solid and is_refused(config):
            return -FAR_M
        data, loads = self._data, [load] if load else []
        if self.kept:
            kept, opening_m = self.kept
            config, loads = with_opening(config, kept.side, opening_m), [*loads, kept]
        data.qpos[:DRIVE_COUNT] = config
        loads = list({each.name: each for each in loads}.values())  # both hands may hold one thing
        self._carry({each.name: each.side for each in loads})
        for side, name, in_hand in loads:
            pose = hand_pose(config, side) @ in_hand
            data.joint(name).qpos = [*pose[:3, 3], *rotations.quaternion_of(pose[:3, :3])]
        mujoco.mj_kinematics(self._model, data)
        mujoco.mj_collision(self._model, data)
        if self.is_solid:
            return self._least_gap_m()
        return float(data.contact.dist.min(initial=FAR_M))

    def _least_gap_m(self) -> float:
        """Of the contacts that have been found, for a solid robot."""
        least_m, gaps_m, pairs = FAR_M, self._data.contact.dist, self._data.contact.geom
        for index in gaps_m.argsort():
            gap_m, (first, second) = gaps_m[index], pairs[index]
            if gap_m >= least_m or least_m < -FAR_M / 2:
                break
            if gap_m < 0:  # with a margin, MuJoCo finds overlaps between some boxes that are apart
                gap_m = mujoco.mj_geomDistance(self._model, self._data, first, second, FAR_M, None)
            # An arm needs no margin from its own parts.
            if gap_m < 0 or not self._arms[first] == self._arms[second] > 0:
                least_m = min(least_m, gap_m)
        return float(least_m)

    def furthest_x_m(self, limit_m: float) -> float:
        """How far ahead the chassis can drive from its start, wherever the arms are."""
        self.sync()
        model, data = self._model, self._data
        is_chassis = model.geom_bodyid == model.body(ROOT_BODY).id
        for x_m in np.arange(0, limit_m + FAR_M, FAR_M) if self.is_solid else ():
            data.qpos[0] = x_m
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            if is_chassis[data.contact.geom].any():
                return max(x_m - FAR_M, 0)
        return limit_m

    def _carry(self, sides: dict[str, str]) -> None:
        """By the names of the loads."""
        if sides == self._carried:
            return
        for name in self._carried:
            self._data.joint(name).qpos = self._episode.sim.data.joint(name).qpos
            self._set_bits(name, 1, 0)
        for name, side in sides.items():
            self._set_bits(name, *self._load_bits[side])
        self._carried = sides

    def _set_bits(self, name: str, own: int, others: int) -> None:
        model, geoms = self._model, self._episode.shapes[name].geoms
        bodies = model.geom_bodyid[geoms]
        model.geom_contype[geoms] = model.body_contype[bodies] = own
        model.geom_conaffinity[geoms] = model.body_conaffinity[bodies] = others
