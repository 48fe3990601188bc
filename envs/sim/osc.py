"""Operational-space control of a seven-joint arm, with the arithmetic of robosuite's OSC_POSE."""

import math
from typing import Any

import numpy as np

from manipgym.envs.jit.kernels import inner_kernel
from manipgym.envs.jit.vectors import (
    Vector,
    add,
    column,
    cross,
    length,
    rotate,
    scale,
    store,
    vector,
)
from manipgym.envs.spec import MAX_STEP_M, MAX_TURN_RAD

JOINTS = 7
_STIFFNESS = 150.0
_DAMPING = 2 * math.sqrt(_STIFFNESS)
_POSTURE_STIFFNESS = 10.0
_POSTURE_DAMPING = 2 * math.sqrt(_POSTURE_STIFFNESS)

ARM = np.dtype(
    [
        # The latest reading of the arm; the hand's pose is in the world frame.
        ("joints", "f8", JOINTS),
        ("joint_speeds", "f8", JOINTS),
        ("position", "f8", 3),
        ("rotation", "f8", (3, 3)),
        ("jacobian", "f8", (6, JOINTS)),
        ("mass", "f8", (JOINTS, JOINTS)),
        # What the controller aims at.
        ("goal_position", "f8", 3),
        ("goal_rotation", "f8", (3, 3)),
        ("home_joints", "f8", JOINTS),
        # Its output, without gravity compensation, and room to work in.
        ("torques", "f8", JOINTS),
        ("factor", "f8", (JOINTS, JOINTS)),
        ("mobility", "f8", (6, JOINTS)),
        ("inverse_inertia", "f8", (6, 6)),
        ("posture", "f8", JOINTS),
        ("wrench", "f8", 6),
        ("posture_wrench", "f8", 6),
    ],
    align=True,
)


@inner_kernel
def aim_relative(arm: Any, action: np.ndarray) -> None:
    for axis in range(3):
        arm.goal_position[axis] = arm.position[axis] + _clip_unit(action[axis]) * MAX_STEP_M
    turn = scale(
        (_clip_unit(action[3]), _clip_unit(action[4]), _clip_unit(action[5])), MAX_TURN_RAD
    )
    if turn != (0.0, 0.0, 0.0):  # without a turn, the earlier goal stands
        change = _rotation_matrix(turn)
        for j in range(3):
            store(arm.goal_rotation[:, j], rotate(change, column(arm.rotation, j)))


@inner_kernel
def aim_absolute(arm: Any, action: np.ndarray) -> None:
    rotation = _rotation_matrix(vector(action[3:]))
    for i in range(3):
        arm.goal_position[i] = action[i]
        store(arm.goal_rotation[i], rotation[i])


@inner_kernel
def compute_torques(arm: Any) -> None:
    """Pull the hand to its goal, and the joints home as far as that leaves the hand alone."""
    _invert_hand_inertia(arm)
    _desire_acceleration(arm)
    for first in (0, 3):  # position and orientation are decoupled
        block = slice(first, first + 3)
        _factorise(arm.inverse_inertia[block, block], arm.factor)
        _solve(arm.factor, arm.wrench[block])

    for joint in range(JOINTS):
        offset = arm.home_joints[joint] - arm.joints[joint]
        arm.posture[joint] = (
            _POSTURE_STIFFNESS * offset - _POSTURE_DAMPING * arm.joint_speeds[joint]
        )
    for row in range(6):
        arm.posture_wrench[row] = inner_product(arm.jacobian[row], arm.posture)
    _factorise(arm.inverse_inertia, arm.factor)
    _solve(arm.factor, arm.posture_wrench)

    for joint in range(JOINTS):
        torque = inner_product(arm.mass[joint], arm.posture)
        for row in range(6):
            torque += arm.jacobian[row, joint] * (arm.wrench[row] - arm.posture_wrench[row])
        arm.torques[joint] = torque


@inner_kernel
def _invert_hand_inertia(arm: Any) -> None:
    _factorise(arm.mass, arm.factor)
    for row in range(6):
        for joint in range(JOINTS):
            arm.mobility[row, joint] = arm.jacobian[row, joint]
        _solve(arm.factor, arm.mobility[row])
        for other in range(6):
            arm.inverse_inertia[row, other] = inner_product(arm.mobility[row], arm.jacobian[other])


@inner_kernel
def _desire_acceleration(arm: Any) -> None:
    turn = (0.0, 0.0, 0.0)
    for axis in range(3):
        turn = add(turn, cross(column(arm.rotation, axis), column(arm.goal_rotation, axis)))
    for row in range(6):
        error = arm.goal_position[row] - arm.position[row] if row < 3 else 0.5 * turn[row - 3]
        speed = inner_product(arm.jacobian[row], arm.joint_speeds)
        arm.wrench[row] = _STIFFNESS * error - _DAMPING * speed


@inner_kernel
def _rotation_matrix(axis_angle: Vector) -> tuple[Vector, Vector, Vector]:
    """Through a float32 quaternion, because robosuite's rounding shows in the trajectories."""
    angle = length(axis_angle)
    axis = scale(axis_angle, math.sin(angle / 2) / angle if angle > 0 else 0.0)
    w = np.float32(math.cos(angle / 2))
    x = np.float32(axis[0])
    y = np.float32(axis[1])
    z = np.float32(axis[2])
    gain = math.sqrt(2 / np.float64(np.float32(np.float64(w * w) + x * x + y * y + z * z)))
    w = np.float32(w * gain)
    x = np.float32(x * gain)
    y = np.float32(y * gain)
    z = np.float32(z * gain)
    return (
        (1.0 - y * y - z * z, np.float64(x * y - z * w), np.float64(x * z + y * w)),
        (np.float64(x * y + z * w), 1.0 - x * x - z * z, np.float64(y * z - x * w)),
        (np.float64(x * z - y * w), np.float64(y * z + x * w), 1.0 - x * x - y * y),
    )


@inner_kernel
def _factorise(matrix: np.ndarray, factor: np.ndarray) -> None:
    """Cholesky, with the diagonal stored inverted. A singular direction gets no force."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            rest = matrix[i, j] - inner_product(factor[i, :j], factor[j, :j])
            if j < i:
                factor[i, j] = rest * factor[j, j]
            else:
                factor[i, i] = 1 / math.sqrt(rest) if rest > 1e-15 * matrix[i, i] else 0.0


@inner_kernel
def _solve(factor: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = (values[i] - inner_product(factor[i, :i], values)) * factor[i, i]
    for i in range(len(values) - 1, -1, -1):
        for j in range(i + 1, len(values)):
            values[i] -= factor[j, i] * values[j]
        values[i] *= factor[i, i]


@inner_kernel
def inner_product(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner_kernel
def _clip_unit(value: float) -> float:
    return min(max(value, -1.0), 1.0)
