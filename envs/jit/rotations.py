"""Rotation matrices to and from the forms that observations and actions use."""

import math

import mujoco
import numpy as np

from manipgym.envs.jit import pose_kernels
from manipgym.envs.spec import axis_angle


def quaternion_of(rotation: np.ndarray) -> np.ndarray:
    """As (w, x, y, z), with w not negative."""
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, rotation.ravel())
    return quaternion if quaternion[0] >= 0 else -quaternion


def axis_angle_of(rotation: np.ndarray) -> np.ndarray:
    return axis_angle(quaternion_of(rotation))


def from_quaternion(quaternion: np.ndarray) -> np.ndarray:
    return np.array(pose_kernels.from_quaternion(*map(float, quaternion)))


def from_axis_angle(vector: np.ndarray) -> np.ndarray:
    return np.array(pose_kernels.from_axis_angle(tuple(map(float, vector))))


def angle_between(first: np.ndarray, second: np.ndarray) -> float:
    return math.acos(min(max((np.vdot(first, second) - 1) / 2, -1), 1))


def pose_of(position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """As a 4 x 4 matrix."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, position
    return pose
