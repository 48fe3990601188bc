"""Turning actions into targets for lift2's position drives, by EBench's rules."""

from typing import NamedTuple

import numpy as np

from manipgym.envs.ebench import kinematics, targeting
from manipgym.envs.ebench.robot import ARMS, BASE, FINGERS, SIDES
from manipgym.envs.ebench.targeting import BASE_STEP, BASE_UNITS
from manipgym.envs.jit import rotations
from manipgym.envs.snapshot import Stateful
from manipgym.envs.spec import MAX_STEP_M, MAX_TURN_RAD

FINGER_SPEED_M_PER_S = 0.2


class Command(NamedTuple):
    """One action in EBench's own terms."""

    arms: np.ndarray
    """For each side, six joints or a 4 x 4 pose."""
    fingers: np.ndarray
    base: np.ndarray
    arms_are_relative: bool = False
    base_is_relative: bool = True


class Controller(Stateful):
    def __init__(self, measured: np.ndarray, control_hz: int, is_solid: bool = False) -> None:
        """`measured` is a live view of the robot's joints."""
        self._measured, self._control_hz = measured, control_hz
        self.record = record = np.zeros(1, targeting.CONTROLLER)
        record["is_solid"] = is_solid
        record["finger_step_m"] = FINGER_SPEED_M_PER_S / control_hz
        record["chained_poses"] = kinematics.forward(np.zeros(6))
        self.targets, self.ik_failed = record["targets"][0], record["ik_failed"][0].view(bool)
        self._sides = self.targets[BASE.stop :].reshape(len(SIDES), -1)  # an arm, its fingers

    def hold(self) -> None:
        """Take the measured joints as the targets, as at the start of an episode."""
        self.targets[:] = self._measured
        self.record["chained_poses"] = [kinematics.forward(arm[:6]) for arm in self._sides]

    def obey(self, command: Command) -> None:
        arms, are_relative = command.arms, command.arms_are_relative
        if arms.ndim == 2:
            self.ik_failed[:] = False
            self._sides[:, :6] = arms + are_relative * self._sides[:, :6]
        else:
            targeting.follow_poses(self.record, self._measured, arms, are_relative)
        self._sides[:, 6:] = command.fingers
        targeting.finish(self.targets, tuple(command.base.tolist()), command.base_is_relative)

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

    def _memory(self) -> dict[str, np.ndarray]:
        poses = self.record["chained_poses"][0]
        return {"targets": self.targets, "ik_failed": self.ik_failed, "chained_poses": poses}
