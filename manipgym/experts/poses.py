"""Poses, as 4 x 4 matrices."""

import math
from typing import Any

import numpy as np

from manipgym.envs.jit import rotations

UP = np.array([0.0, 0.0, 1.0])


def pose_of_body(body: Any) -> np.ndarray:
    """Of one of MjData's views of a body or a site."""
    return rotations.pose_of(body.xpos, body.xmat.reshape(3, 3))


def shifted(pose: np.ndarray, offset: np.ndarray) -> np.ndarray:
    moved = pose.copy()
    moved[:3, 3] += offset
    return moved


def turn_about(axis: np.ndarray, degrees: float) -> np.ndarray:
    return rotations.from_axis_angle(axis * math.radians(degrees))


def hand_at(point: np.ndarray, closing: np.ndarray, pointing: np.ndarray = -UP) -> np.ndarray:
    """The Panda's hand closes along its x axis and points along its z axis."""
    closing = closing - (closing @ pointing) * pointing
    closing /= np.linalg.norm(closing)
    return rotations.pose_of(point, np.array([closing, np.cross(pointing, closing), pointing]).T)


def error_between(start: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The move and the turn, as an axis-angle, in the world frame."""
    return (goal - start)[:3, 3], rotations.axis_angle_of(goal[:3, :3] @ start[:3, :3].T)


def between(start: np.ndarray, goal: np.ndarray, share: float) -> np.ndarray:
    move, turn = error_between(start, goal)
    rotation = rotations.from_axis_angle(share * turn) @ start[:3, :3]
    return rotations.pose_of(start[:3, 3] + share * move, rotation)


def angle_rad(first: np.ndarray, second: np.ndarray) -> float:
    return rotations.angle_between(first[:3, :3], second[:3, :3])
