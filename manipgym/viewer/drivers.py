"""Turning the poses that a person asks for into each robot's actions."""

from abc import ABC, abstractmethod

import numpy as np

from manipgym.assets.models.lift2 import FINGER_TRAVEL_M
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.ebench import kinematics, robot, targeting
from manipgym.envs.ebench.env import EBenchEnv
from manipgym.envs.jit import rotations
from manipgym.envs.libero.env import LiberoEnv
from manipgym.experts.panda.hand import OPEN_M, Hand
from manipgym.experts.poses import UP, between, error_between, pose_of_body, shifted

_MAX_LEAD_M, _MAX_LEAD_RAD = 0.1, 0.6
_HAND_SPEED_M_PER_S, _HAND_SPEED_RAD_PER_S = 0.3, 1.5
_GRIP_IN_HAND = shifted(np.eye(4), np.array([robot.GRIP_X_M, 0, 0]))


class Driver(ABC):
    """It starts out holding the robot still. Poses are 4 x 4, in the world."""

    parts: tuple[str, ...]
    is_closed: dict[str, bool]
    """For the parts that have a gripper."""

    def __init__(self, env: ManipulationEnv) -> None:
        self._space, self._control_mode = env.action_spec.space(), env.control_mode
        self._goals = {part: self.pose(part) for part in self.parts}

    @abstractmethod
    def pose(self, part: str) -> np.ndarray: ...

    @abstractmethod
    def _action(self) -> np.ndarray: ...

    def action(self) -> np.ndarray:
        return self._action().clip(self._space.low, self._space.high).astype(np.float32)

    def goal(self, part: str) -> np.ndarray:
        return self._goals[part]

    def aim(self, part: str, goal: np.ndarray) -> None:
        self._goals[part] = goal

    def nudge(self, part: str, move_m: np.ndarray, turn_rad: np.ndarray) -> None:
        """The goal stays near the part, so that a key which is held down winds nothing up."""
        goal = shifted(self.goal(part), move_m)
        goal[:3, :3] = rotations.from_axis_angle(turn_rad) @ goal[:3, :3]
        self.aim(part, _towards(self.pose(part), goal, _MAX_LEAD_M, _MAX_LEAD_RAD))

    def toggle_gripper(self, part: str) -> None:
        if part in self.is_closed:
            self.is_closed[part] ^= True


def _towards(start: np.ndarray, goal: np.ndarray, most_m: float, most_rad: float) -> np.ndarray:
    move, turn = map(np.linalg.norm, error_between(start, goal))
    return between(start, goal, 1 / max(1.0, float(move) / most_m, float(turn) / most_rad))


class PandaDriver(Driver):
    parts = ("hand",)

    def __init__(self, env: LiberoEnv) -> None:
        self._hand = Hand(env.episode, env.control_mode)
        self.is_closed = {"hand": bool(env.episode.gripper_command[0] > 0)}
        super().__init__(env)

    def pose(self, part: str) -> np.ndarray:
        return self._hand.pose

    def _action(self) -> np.ndarray:
        self._hand.wanted_opening_m = 0.0 if self.is_closed["hand"] else OPEN_M
        return self._hand.action_towards(self.goal("hand"), speed=0.6)


class Lift2Driver(Driver):
    """The hands' goals ride on the base. Poses are those of the drives' targets."""

    def __init__(self, env: EBenchEnv) -> None:
        episode = env.episode
        self._controller, self._hz = episode.controller, episode.task.control_hz
        self._targets, self._data = episode.controller.targets, episode.sim.observed_data
        self._home = episode.sim.model.body(robot.ROOT_BODY).pos
        self.parts = (*robot.SIDES, *(["base"] if episode.task.is_mobile else []))
        self.is_closed = {
            side: bool(self._targets[robot.FINGERS[side]][0] < FINGER_TRAVEL_M / 2)
            for side in robot.SIDES
        }
        self._fingers = self._targets.copy()
        super().__init__(env)
        for side in robot.SIDES:
            self.aim(side, self.pose(side))

    def pose(self, part: str) -> np.ndarray:
        if part == "base":
            x, y, yaw = self._targets[robot.BASE]
            position = self._home + np.array([x, -y, 0])
            return rotations.pose_of(position, rotations.from_axis_angle(yaw * UP))
        return self._frame(part) @ self._grip_on_mount(part)

    def goal(self, part: str) -> np.ndarray:
        return self._frame(part) @ self._goals[part]

    def aim(self, part: str, goal: np.ndarray) -> None:
        if part == "base":  # which stays level, on the floor
            yaw = np.arctan2(goal[1, 0], goal[0, 0])
            position = np.append(goal[:2, 3], self._home[2])
            goal = rotations.pose_of(position, rotations.from_axis_angle(yaw * UP))
        self._goals[part] = np.linalg.solve(self._frame(part), goal)

    def toggle_gripper(self, part: str) -> None:
        super().toggle_gripper(part)
        if part in self.is_closed:
            wanted_m = targeting.SQUEEZING_M if self.is_closed[part] else FINGER_TRAVEL_M
            self._fingers[robot.FINGERS[part]] = wanted_m

    def _frame(self, part: str) -> np.ndarray:
        return np.eye(4) if part == "base" else pose_of_body(self._data.body(f"{part}_mount"))

    def _grip_on_mount(self, side: str) -> np.ndarray:
        return kinematics.forward(self._targets[robot.ARMS[side]]) @ _GRIP_IN_HAND

    def _action(self) -> np.ndarray:
        wanted = self._targets.copy()
        most = _HAND_SPEED_M_PER_S / self._hz, _HAND_SPEED_RAD_PER_S / self._hz
        for side, arm in robot.ARMS.items():
            grip = _towards(self._grip_on_mount(side), self._goals[side], *most)
            joints = kinematics.inverse(grip @ np.linalg.inv(_GRIP_IN_HAND), wanted[arm])
            if joints is not None:  # or it waits at the edge of its reach
                wanted[arm] = joints
        wanted[robot.FINGER_INDICES] = self._fingers[robot.FINGER_INDICES]
        if "base" in self.parts:
            (x, y, _), turn = error_between(self.pose("base"), self.goal("base"))
            limits = targeting.BASE_STEP * targeting.BASE_UNITS
            wanted[robot.BASE] += np.clip([x, -y, turn[2]], -limits, limits)
        return self._controller.action_between(self._targets, wanted, self._control_mode)
