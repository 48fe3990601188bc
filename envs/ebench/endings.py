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
    ("base_xy", [0, 1], (-BASE_RANGE_M, BASE_RANGE_M), 0.2),
    ("base_yaw", [2], (-BASE_RANGE_RAD, BASE_RANGE_RAD), math.radians(20)),
)


_LOW, _HIGH, _JUMP = np.zeros((3, DRIVE_COUNT))
for _, _indices, _range, _jump in _GROUPS:
    _LOW[_indices], _HIGH[_indices], _JUMP[_indices] = *_range, _jump


def invalid_state(joints: np.ndarray, before: np.ndarray) -> str:
    """EBench's name for what is wrong, or nothing."""
    for name, indices, _, _ in _GROUPS:
        if not np.isfinite(joints[indices]).all():
            return f"non_finite_{name.partition('_')[0]}_state"
    for name, indices, (low, high), jump in _GROUPS:
        if joints[indices].min() < low or joints[indices].max() > high:
            return f"{name}_out_of_range"
        if not np.abs(joints - before)[indices].max() <= jump:
            return f"{name}_jump_too_large"
    return ""


@inner_kernel
def has_base_target_jumped(targets: np.ndarray, before: np.ndarray, joints: np.ndarray) -> bool:
    """EBench's base would follow at once, and so end the episode. A solid one is too slow to."""
    has_jumped = False
    for i in range(3):
        has_jumped |= min(abs(targets[i] - before[i]), abs(targets[i] - joints[i])) > _JUMP[i]
    return has_jumped


@inner_kernel
def is_valid(joints: np.ndarray, before: np.ndarray) -> bool:
    for i, joint in enumerate(joints):
        if not (_LOW[i] <= joint <= _HIGH[i] and abs(joint - before[i]) <= _JUMP[i]):
            return False
    return True
