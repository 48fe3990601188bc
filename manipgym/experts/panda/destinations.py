"""Where an object may be put so that a predicate holds."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manipgym.envs import rotations
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.goal import owner_of
from manipgym.envs.libero.scenes import root_body
from manipgym.experts.panda.grips import corners_of
from manipgym.experts.panda.poses import UP, pose_of_body, turn_about
from manipgym.registry.problem import Predicate

_YAWS_DEG = (0, 30, -30, 60, -60, 90, -90, 135, -135, 180)
_ENTERED_FROM_THE_FRONT = {"microwave": (0, -1, 0), "wooden_two_layer_shelf": (0, -1, 0)}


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
    owner = owner_of(problem, step.target)
    kind = {**problem.fixtures, **problem.objects}[owner]
    if kind == "wine_rack":
        return _on_rack(pose, pose_of_body(data.site(step.target)))
    corners = corners_of(model, data, step.subject)
    origin_height_m = pose[2, 3] - corners[:, 2].min()
    region = problem.regions.get(step.target)
    if region is None or region.rectangles:
        floor_m = centre[2] if region else corners_of(model, data, owner)[:, 2].min()
        spot = np.append(centre[:2], floor_m + origin_height_m)
        return Destination(_turned(pose, [spot], _YAWS_DEG), 0.09 * UP, 0.015)

    frame = data.site(step.target).xmat.reshape(3, 3)
    half_size = np.abs(frame) @ model.site(step.target).size
    floor = centre + (origin_height_m - half_size[2]) * UP
    if step.name == "in" and kind in _ENTERED_FROM_THE_FRONT:
        front = data.body(root_body(owner)).xmat.reshape(3, 3) @ _ENTERED_FROM_THE_FRONT[kind]
        sideways = np.cross(front, UP)
        spots = [floor + 0.015 * (front + UP) + s * sideways for s in (-0.03, -0.01, -0.05)]
        return Destination(_turned(pose, spots, _YAWS_DEG[:5]), 0.15 * front, 0.03)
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
    pose: np.ndarray, spots: list[np.ndarray], yaws_deg: Sequence[float]
) -> list[np.ndarray]:
    turns = [turn_about(UP, yaw) @ pose[:3, :3] for yaw in yaws_deg]
    return [rotations.pose_of(spot, turn) for turn, spot in itertools.product(turns, spots)]


def _aligning_yaws_deg(corners: np.ndarray) -> list[float]:
    """Those that put an object's long side along the world's y, as the caddy's slots lie."""
    long_side = np.linalg.svd(corners[:, :2] - corners[:, :2].mean(axis=0))[2][0]
    yaw_deg = (np.degrees(np.arctan2(*long_side)) + 90) % 180 - 90
    return [yaw_deg, yaw_deg - 180 * np.sign(yaw_deg)]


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
