"""Placing fixtures and objects with the very random draws of upstream's first seeded reset.

Fixtures are not part of the stored start states, so their poses come from here even when the
objects' do not. Any draw that is skipped or moved changes them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import mujoco
import numpy as np

from manipgym.envs.libero.goal import joint_state, joints_of
from manipgym.envs.libero.scenes import LiberoScene, root_body
from manipgym.registry.libero.arenas import Arena
from manipgym.registry.libero.objects import Turn
from manipgym.registry.libero.problem import Problem, Rectangle

_TRIES_PER_OBJECT = 5000
_MAX_RESTARTS = 20
_CLEARANCE_M = 0.01
_POINT = (Rectangle(0, 0, 0, 0),)


class Pose(NamedTuple):
    position: np.ndarray
    quaternion: np.ndarray


class _NoRoomError(Exception):
    pass


class PlacementStream:
    """Upstream's generator, and how often it has built its model, which decides what it draws."""

    def __init__(self, seed: int) -> None:
        self.builds, self.rebuilds = 1, True
        self.seed(seed)

    def seed(self, seed: int) -> None:
        words = [seed >> shift & 0xFFFFFFFF for shift in range(0, seed.bit_length(), 32)]
        self.generator = np.random.RandomState(seed if seed < 2**32 else words)


def place(
    problem: Problem,
    arena: Arena,
    scene: LiberoScene,
    model: mujoco.MjModel,
    data: mujoco.MjData,
    stream: PlacementStream,
) -> None:
    """Write the fixtures' poses into `model`, and everything that can move into `data`."""
    for _ in range(_MAX_RESTARTS):
        stream.builds += stream.rebuilds
        attempt = _Attempt(problem, arena, scene, model, data, stream.generator)
        try:
            poses = attempt.run(stream.builds)
            break
        except _NoRoomError as error:
            crowded = error
    else:
        raise ValueError(f"There is no room for {crowded} in its region. Move the regions apart.")
    for name, pose in poses.items():
        if name in problem.objects:
            data.joint(f"{name}_joint0").qpos = np.concatenate(pose)
        else:
            body = model.body(root_body(name))
            body.pos, body.quat = pose


@dataclass
class _Attempt:
    problem: Problem
    arena: Arena
    scene: LiberoScene
    model: mujoco.MjModel
    data: mujoco.MjData
    generator: np.random.RandomState

    def run(self, builds: int) -> dict[str, Pose]:
        self.poses: dict[str, Pose] = {}
        self.generator.standard_normal(7)  # the arm's noise, which upstream multiplies by zero
        for predicate in [p for p in self.problem.initial if not p.target] * builds:
            state = joint_state(self.problem, predicate)
            joints = joints_of(self.model, self.problem, predicate.subject)
            value = self.generator.uniform(state.low, state.high)
            self.data.qpos[self.model.jnt_qposadr[joints]] = value
        mujoco.mj_kinematics(self.model, self.data)  # with the fixtures still at the origin

        placers = (self._on_workspace, self._on_site, self._in_site, self._on_object)
        stage_of = self.problem.stage_of
        for predicate in sorted((p for p in self.problem.initial if p.target), key=stage_of):
            self.poses[predicate.subject] = placers[stage_of(predicate)](*predicate[1:])
        return self.poses

    def _on_workspace(self, name: str, region_name: str) -> Pose:
        region, arena = self.problem.regions[region_name], self.arena
        if name in self.problem.objects:
            origin = np.add(arena.workspace_origin, (0, 0, _CLEARANCE_M))
            return self._object_pose(
                name, origin, region.rectangles, arena.keeps_objects_inside_regions
            )
        origin = np.add(arena.workspace_origin, (0, 0, arena.fixture_z_offset))
        position = self._position(name, origin, region.rectangles, stay_inside=False)
        return Pose(position, self._draw_turn(Turn("z", *sorted(region.yaw_range_rad))))

    def _on_site(self, name: str, site: str) -> Pose:
        x, y = self.model.site(site).size[:2] / 2
        top_z = self.scene.footprints[self.problem.regions[site].owner].top_z
        origin = np.add(self._site_position(site), (0, 0, top_z))
        return self._object_pose(name, origin, (Rectangle(-x, -y, x, y),), stay_inside=True)

    def _in_site(self, name: str, site: str) -> Pose:
        return self._object_pose(name, self._site_position(site), _POINT, stay_inside=False)

    def _on_object(self, name: str, support: str) -> Pose:
        lift = (0, 0, self.scene.footprints[support].top_z + _CLEARANCE_M)
        position = self._position(name, self.poses[support].position + lift, _POINT, False)
        return Pose(position, self._object_quaternion(name))

    def _site_position(self, site: str) -> np.ndarray:
        owner, offset = self.poses[self.problem.regions[site].owner], np.empty(3)
        mujoco.mju_rotVecQuat(offset, self.data.site(site).xpos, owner.quaternion)
        return owner.position + offset

    def _object_pose(
        self, name: str, origin: np.ndarray, rectangles: tuple[Rectangle, ...], stay_inside: bool
    ) -> Pose:
        for _ in range(_TRIES_PER_OBJECT):
            position = self._position(name, origin, rectangles, stay_inside)
            if not any(self._overlaps(name, position, other) for other in self.poses):
                return Pose(position, self._object_quaternion(name))
        raise _NoRoomError(name)

    def _position(
        self, name: str, origin: np.ndarray, rectangles: tuple[Rectangle, ...], stay_inside: bool
    ) -> np.ndarray:
        footprint = self.scene.footprints[name]
        margin = footprint.radius if stay_inside else 0.0  # may turn a range inside out
        rectangle = rectangles[self.generator.randint(len(rectangles))]
        x = self.generator.uniform(rectangle.x_min + margin, rectangle.x_max - margin)
        y = self.generator.uniform(rectangle.y_min + margin, rectangle.y_max - margin)
        return np.add(origin, (x, y, -footprint.bottom_z))

    def _overlaps(self, name: str, position: np.ndarray, other: str) -> bool:
        ours, theirs = self.scene.footprints[name], self.scene.footprints[other]
        x, y, z = position - self.poses[other].position
        return np.hypot(x, y) <= ours.radius + theirs.radius and z <= theirs.top_z - ours.bottom_z

    def _object_quaternion(self, name: str) -> np.ndarray:
        quaternion = np.array([1.0, 0.0, 0.0, 0.0])
        for turn in self.problem.kind(name).turns:
            mujoco.mju_mulQuat(quaternion, self._draw_turn(turn), quaternion.copy())
        # Upstream works these out as (x, y, z, w) and stores them as if they were (w, x, y, z).
        return np.roll(quaternion, -1)

    def _draw_turn(self, turn: Turn) -> np.ndarray:
        half_angle = self.generator.uniform(turn.low_rad, turn.high_rad) / 2
        quaternion = np.array([np.cos(half_angle), 0.0, 0.0, 0.0])
        quaternion["wxyz".index(turn.axis)] = np.sin(half_angle)
        return quaternion
