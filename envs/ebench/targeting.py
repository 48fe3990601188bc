"""The kernels that move the drives' targets, by EBench's rules."""

import math
from typing import Any

import numpy as np

from manipgym.assets.models.lift2 import FINGER_TRAVEL_M
from manipgym.envs.ebench import kinematics
from manipgym.envs.ebench.robot import ARMS, DRIVE_COUNT, SIDES
from manipgym.envs.ebench.spec import MAX_BASE_STEP_M, MAX_BASE_TURN_DEG
from manipgym.envs.jit import pose_kernels
from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, kernel
from manipgym.envs.jit.vectors import (
    Vector,
    add,
    column,
    dot,
    length,
    scale,
    store,
    subtract,
    vector,
)
from manipgym.envs.spec import MAX_STEP_M, MAX_TURN_RAD

SQUEEZING_M = -0.01
"""The finger target of a closed gripper: past the stop, so that thin things are held too."""
BASE_STEP = np.array([MAX_BASE_STEP_M, MAX_BASE_STEP_M, MAX_BASE_TURN_DEG])
BASE_UNITS = np.array([1, 1, math.pi / 180])
"""From those of commands to those of joints."""
ACTION_SIZE = 7 * len(SIDES) + 3

CONTROLLER = np.dtype(
    [
        ("targets", float, DRIVE_COUNT),
        # EBench chains relative poses apart from the joints, and moves on even when IK fails.
        ("chained_poses", float, (len(SIDES), 4, 4)),
        ("ik_failed", np.uint8, len(SIDES)),
        ("is_solid", np.uint8),
        ("finger_step_m", float),
        ("scratch_pose", float, (4, 4)),
        ("scratch_joints", float, (2, 6)),
    ],
    align=True,
)

_FIRST_JOINTS = tuple(ARMS[side].start for side in SIDES)  # six of the arm, then two fingers
_MAX_JOINT_STEP_RAD = 0.2
_NEAR_M, _NEAR_RAD = 0.01, 0.1
_FAR_BEYOND_RANGE = 1e4


@kernel
def follow_action(
    controllers: np.ndarray, measured: np.ndarray, action: np.ndarray, is_absolute: bool
) -> None:
    """For each side a position, an axis-angle and a gripper's share; then the base."""
    controller = controllers[0]
    for side, first in enumerate(_FIRST_JOINTS):
        arm, pose = action[7 * side :], controller.chained_poses[side]
        if is_absolute:
            _place(pose, arm)
        else:
            kinematics.forward_into(controller.targets[first:], pose)
            shift_m = scale(_bounded_vector(arm, 1.0), MAX_STEP_M)
            store(pose[:, 3], add(column(pose, 3), shift_m))
            pose_kernels.turn(pose, scale(_bounded_vector(arm[3:], 1.0), MAX_TURN_RAD))
        _reach(controller, measured, side)
        closing_m = _bounded(arm[6], 1.0) * controller.finger_step_m
        for finger in (first + 6, first + 7):
            wanted_m = controller.targets[finger] - closing_m
            controller.targets[finger] = max(min(wanted_m, FINGER_TRAVEL_M), SQUEEZING_M)
    x, y, yaw = vector(action[-3:])
    if not is_absolute:
        x, y, yaw = x * MAX_BASE_STEP_M, y * MAX_BASE_STEP_M, yaw * MAX_BASE_TURN_DEG
    finish(controller.targets, (x, y, yaw), not is_absolute)


@kernel
def follow_poses(
    controllers: np.ndarray, measured: np.ndarray, poses: np.ndarray, are_relative: bool
) -> None:
    controller = controllers[0]
    for side, pose in enumerate(poses):
        if are_relative:
            pose_kernels.chain(controller.chained_poses[side], pose)
        else:
            for index in np.ndindex(4, 4):
                controller.chained_poses[side][index] = pose[index]
        _reach(controller, measured, side)


@kernel
def finish(targets: np.ndarray, base: Vector, base_is_relative: bool) -> None:
    """Move the base, once the arms and fingers have their targets."""
    for axis in range(3):
        if base_is_relative:
            targets[axis] += _bounded(base[axis], BASE_STEP[axis]) * BASE_UNITS[axis]
        else:
            targets[axis] = base[axis] * BASE_UNITS[axis]
    for drive in range(DRIVE_COUNT):  # EBench clips no target: this only keeps them finite
        targets[drive] = _bounded(targets[drive], _FAR_BEYOND_RANGE)


@inner_kernel
def _place(pose: np.ndarray, arm: np.ndarray) -> None:
    rotation = pose_kernels.from_axis_angle(_bounded_vector(arm[3:], _FAR_BEYOND_RANGE))
    for row in range(3):
        store(pose[row], rotation[row])
        pose[row, 3] = arm[row]


@inner_kernel
def _reach(controller: Any, measured: np.ndarray, side: int) -> None:
    """Stay on one branch of solutions, or hold the measured joints if there is none."""
    first, pose = _FIRST_JOINTS[side], controller.chained_poses[side]
    targets, solution = controller.targets[first:], controller.scratch_joints[0]
    is_solid, scratch = controller.is_solid != 0, controller.scratch_joints[1]
    is_solved = kinematics.inverse_into(pose, targets, is_solid, solution, scratch)
    controller.ik_failed[side] = not is_solved
    move_rad = 0.0
    for joint in range(6):
        move_rad = max(move_rad, abs(solution[joint] - targets[joint]))
    if not is_solved or move_rad <= _MAX_JOINT_STEP_RAD:
        for joint in range(6):
            targets[joint] = solution[joint] if is_solved else measured[first + joint]
        return
    kinematics.forward_into(targets, controller.scratch_pose)
    if not _is_near(pose, controller.scratch_pose):
        for joint in range(6):
            targets[joint] += (solution[joint] - targets[joint]) * _MAX_JOINT_STEP_RAD / move_rad


@inner_kernel
def _is_near(first: np.ndarray, second: np.ndarray) -> bool:
    distance_m = length(subtract(column(first, 3), column(second, 3)))
    trace = dot(first[0], second[0]) + dot(first[1], second[1]) + dot(first[2], second[2])
    return distance_m < _NEAR_M and (trace - 1) / 2 > math.cos(_NEAR_RAD)


@inline_kernel
def _bounded(value: float, limit: float) -> float:
    return np.fmax(np.fmin(value, limit), -limit)


@inline_kernel
def _bounded_vector(values: np.ndarray, limit: float) -> Vector:
    return _bounded(values[0], limit), _bounded(values[1], limit), _bounded(values[2], limit)
