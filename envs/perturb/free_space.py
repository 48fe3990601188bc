"""Where in a scene there is room for a thing: on a level surface, and clear of all else."""

import copy
from collections.abc import Collection
from typing import NamedTuple

import mujoco
import numpy as np

from manipgym.envs.perturb.physics import is_loose
from manipgym.envs.sim.simulation import Simulation

_LEVEL_M = 0.002
"""Heights that differ by less are the same."""
_ROUGHNESS_M = 0.01
"""A surface's own geoms may seem to rise this far above it."""
_FEET = 0.8 * np.array([(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)])
_DOWN, _SEEN_GROUP = np.array([0.0, 0.0, -1.0]), np.array([1, 0, 0, 0, 0, 0], np.uint8)


class Surface(NamedTuple):
    geom: int
    root: int
    height_m: float


class FreeSpace:
    """For the things with these root bodies, moved as one. It works on a copy of the scene.

    Offsets are in metres, along the world's axes, from where the things are in `sim.data`.
    """

    def __init__(self, sim: Simulation, roots: Collection[int]) -> None:
        self._model = model = copy.copy(sim.model)
        self._data = mujoco.MjData(model)
        self._roots = model.body_rootid[model.geom_bodyid]
        is_solid = (model.geom_contype | model.geom_conaffinity) != 0
        is_ours = np.isin(self._roots, list(roots))
        self._ours, others = np.flatnonzero(is_solid & is_ours), is_solid & ~is_ours
        self._others = np.flatnonzero(others & (model.geom_type != mujoco.mjtGeom.mjGEOM_PLANE))
        # Rays meet the solid geoms of other things, even those that are not drawn.
        model.geom_group, model.geom_rgba, model.geom_matid = ~others, 1, -1

        robot = model.body_rootid[model.jnt_bodyid[0]]
        of_fixture = ~is_loose(model) & (model.body_rootid != robot)
        joints = np.flatnonzero(of_fixture[model.jnt_bodyid] & model.jnt_limited.astype(bool))
        (lowest, highest), boxes = model.jnt_range[joints].T, []
        for ends in (*np.linspace(lowest, highest, 4), None):
            self._data.qpos = sim.data.qpos
            if ends is not None:
                self._data.qpos[model.jnt_qposadr[joints]] = ends
            mujoco.mj_kinematics(model, self._data)
            boxes.append(self._world_boxes())
        self._swept, self._boxes = np.array(boxes[:-1]), boxes[-1]
        swings = (self._swept != self._boxes).any(axis=(0, 2, 3))
        self._in_the_way = self._others[swings[self._others] | swings[self._ours].any()]
        self._swept_bounds = np.array([_bounds(each[self._ours]) for each in self._swept])
        self.low, self.high = _bounds(self._boxes[self._ours])
        self.centre = (self.low + self.high) / 2

    def surfaces_under(self, offset: np.ndarray, from_height_m: float) -> list[Surface | None]:
        """Below the middle of the footprint, and then near its corners."""
        found: list[Surface | None] = []
        hit = np.zeros(1, np.int32)
        for x, y in (self.centre + offset)[:2] + _FEET * (self.high - self.centre)[:2]:
            start = np.array([x, y, from_height_m])
            depth_m = mujoco.mj_ray(self._model, self._data, start, _DOWN, _SEEN_GROUP, 1, -1, hit)
            surface = Surface(int(hit[0]), int(self._roots[hit[0]]), from_height_m - depth_m)
            found.append(surface if depth_m >= 0 else None)
        return found

    def rests_on(self, surface: Surface) -> bool:
        return any(
            self._distance_m(geom, surface.geom, 1) < _LEVEL_M for geom in self._ours.tolist()
        )

    def gap_m(self, offset: np.ndarray, surface: Surface, up_to_m: float) -> float:
        """To the nearest thing that rises above the surface; 0 if they touch."""
        tops_m = self._boxes[self._others, 1, 2] - surface.height_m
        is_surface = self._roots[self._others] == surface.root
        others = self._others[tops_m > np.where(is_surface, _ROUGHNESS_M, _LEVEL_M / 2)]
        ours = self._boxes[self._ours] + offset
        others = others[_are_near(_bounds(ours), self._boxes[others], up_to_m)]
        pairs = np.nonzero(_are_near(ours[:, None], self._boxes[others], up_to_m))
        positions, gap_m = self._data.geom_xpos.copy(), up_to_m
        self._data.geom_xpos[self._ours] += offset
        for first, second in zip(self._ours[pairs[0]], others[pairs[1]], strict=True):
            if (gap_m := min(gap_m, self._distance_m(first, second, up_to_m))) <= 0:
                break
        self._data.geom_xpos[:] = positions
        return max(gap_m, 0)

    def blocked(self, offset: np.ndarray, surface: Surface) -> set[int]:
        """The roots of the things with which a drawer or door might meet as it moves."""
        others = self._in_the_way[self._roots[self._in_the_way] != surface.root]
        meet = _are_near((self._swept_bounds + offset)[:, None], self._swept[:, others], 0)
        return set(self._roots[others[meet.any(axis=0)]].tolist())

    def _distance_m(self, first: int, second: int, up_to_m: float) -> float:
        return float(mujoco.mj_geomDistance(self._model, self._data, first, second, up_to_m, None))

    def _world_boxes(self) -> np.ndarray:
        """(geom, its lowest and its highest corner, axis)."""
        rotations, own = self._data.geom_xmat.reshape(-1, 3, 3), self._model.geom_aabb[:, None]
        centres = self._data.geom_xpos + (rotations * own[..., :3]).sum(axis=2)
        half_sizes = (np.abs(rotations) * own[..., 3:]).sum(axis=2)
        return np.stack([centres - half_sizes, centres + half_sizes], axis=1)


def is_level_with(found: Surface | None, surface: Surface) -> bool:
    if found is None or found.root != surface.root:
        return False
    return abs(found.height_m - surface.height_m) < _LEVEL_M


def _bounds(boxes: np.ndarray) -> np.ndarray:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])


def _are_near(first: np.ndarray, second: np.ndarray, margin_m: float) -> np.ndarray:
    gaps = np.maximum(first[..., 0, :] - second[..., 1, :], second[..., 0, :] - first[..., 1, :])
    return gaps.max(axis=-1) < margin_m
