"""The states of the robot for which EBench ends an episode with no score."""

import math

import numpy as np

from manipgym.envs.ebench.robot import ARM_INDICES, DRIVE_COUNT, FINGER_INDICES
from manipgym.envs.ebench.spec import BASE_RANGE_M, BASE_RANGE_RAD, JOINT_RANGE_RAD
from manipgym.envs.jit.kernels import inner_kernel

# The group's name, its joints, their range, and the most that they may move in a step.
_GROUPS = (
    ("arm_state", ARM_INDICES, (-JOINT_RANGE_RAD, JOINT_RANGE_RAD), 1.0),
    ("gripper_state", FINGER_INDICES, (-0.01, 0.054), 0.05),
    ("base_xy", np.array([0, 1]), (-BASE_RANGE_M, BASE_RANGE_M), 0.2),
    ("base_yaw", np.array([2]), (-BASE_RANGE_RAD, BASE_RANGE_RAD), math.radians(20)),
)


def _limits_by_joint() -> np.ndarray:
    limits = np.zeros((DRIVE_COUNT, 3))
    for _, indices, (low, high), jump in _GROUPS:
        limits[indices] = low, high, jump
    return limits.T.copy()


_LOW, _HIGH, _JUMP = _limits_by_joint()


def invalid_state(joints: np.ndarray, before: np.ndarray) -> str:
    """EBench's name for what is wrong, or nothing."""
    in_range, smooth = (joints >= _LOW) & (joints <= _HIGH), np.abs(joints - before) <= _JUMP
    for name, indices, _, _ in _GROUPS:
        if not np.isfinite(joints[indices]).all():
            return f"non_finite_{name.partition('_')[0]}_state"
    faults = (
        f"{name}_{fault}"
        for name, indices, _, _ in _GROUPS
        for fault, passes in (("out_of_range", in_range), ("jump_too_large", smooth))
        if not passes[indices].all()
    )
    return next(faults, "")


@inner_kernel
def is_sound(joints: np.ndarray, before: np.ndarray) -> bool:
    for i, joint in enumerate(joints):
        if not (_LOW[i] <= joint <= _HIGH[i] and abs(joint - before[i]) <= _JUMP[i]):
            return False
    return True
