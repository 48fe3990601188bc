"""Where an object may be put so that a predicate holds."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manipgym.envs.jit import rotations
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.goal import kind_of
from manipgym.envs.libero.scenes import root_body
from manipgym.experts.panda.grips import corners_of
from manipgym.experts.poses import UP, pose_of_body, turn_about
from manipgym.registry.libero.problem import Predicate

_YAWS_DEG = (0, 30, -30, 60, -60, 90, -90, 135, -135, 180)
_ENTERED_FROM_THE_FRONT = ("microwave", "wooden_two_layer_shelf")
_FLAT_M, _TOO_TALL_M = 0.04, 0.12
"""Heights: of what lies on the rack as it does on the table, and of what a drawer cannot hold."""


class Destination(NamedTuple):
    poses: list[np.ndarray]
    """Of the object, the best first, just above where it could come to rest."""
    entry: np.ndarray
    """From there to where the hand starts its straight way in."""
    slack_m: float
    """How far it may be dropped."""


def destination_for(episode: LiberoEpisode, step: Predicate) -> Destination:
    problem, model, data = episode.problem, episode.sim.model, episode.sim.data
    pose = pose_of_body(data.body(root_body(step.subject)))
    centre = episode.goal.position(step.target, data)
    owner, kind = problem.owner_of(step.target), kind_of(problem, step.target)
    corners = corners_of(model, data, step.subject)
    origin_height_m = pose[2, 3] - corners[:, 2].min()
    if kind == "wine_rack":
        site = pose_of_body(data.site(step.target))
        is_flat = np.ptp(corners, axis=0).argmin() == 2 and np.ptp(corners[:, 2]) < _FLAT_M
        return _flat_on_rack(pose, site, origin_height_m) if is_flat else _on_rack(pose, site)
    region = problem.regions.get(step.target)
    if region is None or region.rectangles:
        floor_m = centre[2] if region else corners_of(model, data, owner)[:, 2].min()
        spot = np.append(centre[:2], floor_m + origin_height_m)
        offsets = [np.zeros(3)]
        if region:
            x_min, y_min, x_max, y_max = region.rectangles[0]
            offsets = _offsets(np.array([x_max - x_min, y_max - y_min, 0]) / 2, False, step.name)
        return Destination(_turned(pose, [spot + o for o in offsets]), 0.09 * UP, 0.015)

    frame = data.site(step.target).xmat.reshape(3, 3)
    half_size = np.abs(frame) @ model.site(step.target).size
    floor = centre + (origin_height_m - half_size[2]) * UP
    front = -data.body(root_body(owner)).xmat[1::3]
    sideways = np.cross(front, UP)
    if step.name == "in" and "cabinet" in kind and np.ptp(corners[:, 2]) > _TOO_TALL_M:
        return _leaning(pose, origin_height_m, centre + 0.03 * front - half_size[2] * UP, sideways)
    if step.name == "in" and "cabinet" in kind:  # clear of the handles above
        spots = [
            floor + f * front + s * sideways
            for s in (0, 0.035, -0.035)
            for f in (0.02, 0.028, 0.036)
        ]
        return Destination(_turned(pose, spots), 0.09 * UP, 0.015)
    if step.name == "in" and kind in _ENTERED_FROM_THE_FRONT:
        spots = [
            floor + 0.012 * front + z * UP + s * sideways
            for z in (0.02, 0.03)
            for s in (0.035, 0.02)
        ]
        # A short handle keeps the hand from going as far in.
        shallow = [floor + 0.04 * front + 0.012 * UP + s * sideways for s in (0.03, 0.015, 0)]
        poses = _turned(pose, spots, _YAWS_DEG[:5]) + _turned(pose, shallow, (0, 15, -15))
        return Destination(poses, 0.15 * front, 0.03)
    is_shared = sum(p.target == step.target for p in problem.goal) > 1
    yaws_deg = [*_aligning_yaws_deg(corners), *_YAWS_DEG] if "caddy" in kind else _YAWS_DEG
    spots = [floor + offset for offset in _offsets(half_size, is_shared, step.name)]
    entry = (2 * half_size[2] + (0.04 if step.name == "in" else 0.07)) * UP
    return Destination(_turned(pose, spots, yaws_deg), entry, 0.1 if kind == "basket" else 0.015)


def _offsets(half_size: np.ndarray, is_shared: bool, predicate: str) -> list[np.ndarray]:
    """From the middle outwards, or from the corners where a second object needs room."""
    share = 0.62 if predicate == "on" else 0.35
    grid = [np.array([x, y, 0]) * half_size * share for x in (0, -1, 1) for y in (0, -1, 1)]
    return sorted(grid, key=lambda offset: np.abs(offset).sum() * (-1 if is_shared else 1))


def _turned(
    pose: np.ndarray, spots: list[np.ndarray], yaws_deg: Sequence[float] = _YAWS_DEG
) -> list[np.ndarray]:
    turns = [turn_about(UP, yaw) @ pose[:3, :3] for yaw in yaws_deg]
    return [rotations.pose_of(spot, turn) for turn, spot in itertools.product(turns, spots)]


def _aligning_yaws_deg(corners: np.ndarray) -> list[float]:
    """Those that put an object's long side along the world's y, as the caddy's slots lie."""
    long_side = np.linalg.svd(corners[:, :2] - corners[:, :2].mean(axis=0))[2][0]
    yaw_deg = (np.degrees(np.arctan2(*long_side)) + 90) % 180 - 90
    return [yaw_deg, yaw_deg - 180 * np.sign(yaw_deg)]


def _leaning(pose: np.ndarray, foot_m: float, floor: np.ndarray, along: np.ndarray) -> Destination:
    """With its foot at one end of the floor, so that it falls towards the other."""
    poses = []
    for yaw_deg, side in itertools.product(_YAWS_DEG, (1, -1)):
        turn = turn_about(np.cross(UP, along), 65 * side) @ turn_about(UP, yaw_deg)
        spot = floor - 0.078 * side * along + 0.025 * UP + foot_m * turn @ UP
        poses.append(rotations.pose_of(spot, turn @ pose[:3, :3]))
    return Destination(poses, 0.09 * UP, 0.015)


def _flat_on_rack(pose: np.ndarray, site: np.ndarray, origin_height_m: float) -> Destination:
    slope, outwards = site[:3, 2], -site[:3, 1]
    tipping = turn_about(site[:3, 0], -np.degrees(np.arcsin(np.cross(outwards, UP) @ site[:3, 0])))
    spot = site[:3, 3] + 0.025 * slope + origin_height_m * outwards
    poses = [
        rotations.pose_of(spot, tipping @ turn_about(UP, yaw_deg) @ pose[:3, :3])
        for yaw_deg in _YAWS_DEG
    ]
    return Destination(poses, 0.08 * outwards, 0.03)


def _on_rack(pose: np.ndarray, site: np.ndarray) -> Destination:
    """The site's z runs up the slope, and its y into the rack."""
    slope, outwards = site[:3, 2], -site[:3, 1]
    axis = np.cross(pose[:3, 2], slope)
    tipping = np.arccos(np.clip(pose[:3, 2] @ slope, -1, 1)) * axis / (np.linalg.norm(axis) + 1e-9)
    lying = rotations.from_axis_angle(tipping) @ pose[:3, :3]
    poses = [
        rotations.pose_of(site[:3, 3] + 0.025 * slope + across * site[:3, 0], turn @ lying)
        for turn in (turn_about(slope, roll) for roll in (0, 30, -30))
        for across in (0, -0.04, 0.04)
    ]
    return Destination(poses, 0.08 * outwards, 0.03)
