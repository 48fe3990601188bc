"""Turning actions into targets for lift2's position drives, by EBench's rules."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from manipgym.assets.models.lift2 import FINGER_TRAVEL_M
from manipgym.envs import rotations
from manipgym.envs.ebench import kinematics
from manipgym.envs.ebench.robot import ARMS, BASE, DRIVE_COUNT, FINGERS, SIDES
from manipgym.envs.ebench.spec import MAX_BASE_STEP_M, MAX_BASE_TURN_DEG
from manipgym.envs.snapshot import copies_of, refill
from manipgym.envs.spec import MAX_STEP_M, MAX_TURN_RAD, clipped

SQUEEZING_M = -0.01
"""The finger target of a closed gripper: past the stop, so that thin things are held too."""
FINGER_SPEED_M_PER_S = 0.2
BASE_STEP = np.array([MAX_BASE_STEP_M, MAX_BASE_STEP_M, MAX_BASE_TURN_DEG])
BASE_UNITS = np.array([1, 1, math.pi / 180])
"""From those of commands to those of joints."""

_MAX_JOINT_STEP_RAD = 0.2
_NEAR_M, _NEAR_RAD = 0.01, 0.1
_FAR_BEYOND_RANGE = 1e4


class Command(NamedTuple):
    """One action in EBench's own terms."""

    arms: np.ndarray
    """For each side, six joints or a 4 x 4 pose."""
    fingers: np.ndarray
    base: np.ndarray
    arms_are_relative: bool = False
    base_is_relative: bool = True


class Controller:
    def __init__(self, measured: np.ndarray, control_hz: int) -> None:
        """`measured` is a live view of the robot's joints."""
        self._measured, self._finger_step_m = measured, FINGER_SPEED_M_PER_S / control_hz
        self._control_hz = control_hz
        self.targets = np.zeros(DRIVE_COUNT)
        self._sides = self.targets[BASE.stop :].reshape(len(SIDES), -1)  # an arm, its fingers
        self.ik_failed = np.zeros(len(SIDES), bool)
        # EBench chains relative poses apart from the joints, and moves on even when IK fails.
        self._chained_poses = np.array([kinematics.forward(np.zeros(6))] * len(SIDES))

    def command_for(self, action: np.ndarray, control_mode: str) -> Command:
        arms, base = action[:-3].reshape(len(SIDES), -1), action[-3:]
        if control_mode == "joint":
            return Command(arms[:, :6], arms[:, 6:], base)
        shares = clipped(arms, -1.0, 1.0)
        fingers = self._sides[:, 6:] - shares[:, 6:] * self._finger_step_m
        fingers = clipped(fingers, SQUEEZING_M, FINGER_TRAVEL_M)
        if control_mode == "absolute":
            poses = [
                rotations.pose_of(arm[:3], rotations.from_axis_angle(arm[3:6])) for arm in arms
            ]
            return Command(np.array(poses), fingers, base, base_is_relative=False)
        return Command(self._moved_poses(shares), fingers, base * BASE_STEP)

    def action_between(self, present: np.ndarray, wanted: np.ndarray, mode: str) -> np.ndarray:
        """The action that takes the drives from one set of targets to another."""
        base_step = (wanted - present)[BASE] / BASE_UNITS
        if mode == "joint":
            return np.concatenate([wanted[BASE.stop :], base_step])
        parts = []
        for side in SIDES:
            pose = kinematics.forward(wanted[ARMS[side]])
            if mode == "absolute":
                parts += [pose[:3, 3], rotations.axis_angle_of(pose[:3, :3])]
            else:
                start = kinematics.forward(present[ARMS[side]])
                turn = rotations.axis_angle_of(pose[:3, :3] @ start[:3, :3].T)
                parts += [(pose - start)[:3, 3] / MAX_STEP_M, turn / MAX_TURN_RAD]
            closing_m = (present - wanted)[FINGERS[side]][:1]
            parts.append(closing_m * self._control_hz / FINGER_SPEED_M_PER_S)
        return np.concatenate(
            [*parts, wanted[BASE] / BASE_UNITS if mode == "absolute" else base_step / BASE_STEP]
        )

    def obey(self, command: Command) -> None:
        self.ik_failed[:] = False
        self._sides[:, 6:] = command.fingers
        for index, side in enumerate(SIDES):
            arm = command.arms[index]
            if arm.ndim == 1:
                self.targets[ARMS[side]] = (
                    arm + command.arms_are_relative * self.targets[ARMS[side]]
                )
            else:
                self._chained_poses[index] = (
                    arm @ self._chained_poses[index] if command.arms_are_relative else arm
                )
                self.ik_failed[index] = not self._reach(side, self._chained_poses[index])
        if command.base_is_relative:
            self.targets[BASE] += clipped(command.base, -BASE_STEP, BASE_STEP) * BASE_UNITS
        else:
            self.targets[BASE] = command.base * BASE_UNITS
        # EBench clips no target. This only keeps the arithmetic finite.
        self.targets[:] = clipped(self.targets, -_FAR_BEYOND_RANGE, _FAR_BEYOND_RANGE)

    def _moved_poses(self, shares: np.ndarray) -> np.ndarray:
        poses = np.array([kinematics.forward(self.targets[ARMS[side]]) for side in SIDES])
        poses[:, :3, 3] += shares[:, :3] * MAX_STEP_M
        turns_rad = shares[:, 3:6] * MAX_TURN_RAD
        for index in range(len(SIDES)):
            rotation = poses[index, :3, :3]
            rotation[:] = rotations.from_axis_angle(turns_rad[index]) @ rotation
        return poses

    def _reach(self, side: str, pose: np.ndarray) -> bool:
        """Stay on one branch of solutions, or hold the measured joints if there is none."""
        targets = self.targets[ARMS[side]]
        solution = kinematics.inverse(pose, targets)
        if solution is None:
            targets[:] = self._measured[ARMS[side]]
            return False
        move_rad = max(map(abs, (solution - targets).tolist()))
        if move_rad <= _MAX_JOINT_STEP_RAD:
            targets[:] = solution
        elif not _is_near(pose, kinematics.forward(targets)):
            targets += (solution - targets) * _MAX_JOINT_STEP_RAD / move_rad
        return True

    def save(self) -> dict[str, np.ndarray]:
        return copies_of(self._memory())

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        refill(self._memory(), arrays)

    def _memory(self) -> dict[str, np.ndarray]:
        return {
            "targets": self.targets,
            "ik_failed": self.ik_failed,
            "chained_poses": self._chained_poses,
        }


def _is_near(first: np.ndarray, second: np.ndarray) -> bool:
    distance_m = math.dist(first[:3, 3], second[:3, 3])
    return (
        distance_m < _NEAR_M and rotations.angle_between(first[:3, :3], second[:3, :3]) < _NEAR_RAD
    )
