"""Steering the hand by feedback, one control step at a time."""

import math
from collections.abc import Iterator

import numpy as np

from manipgym.envs import mujoco
from manipgym.envs.jit import rotations
from manipgym.envs.libero import panda
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.sim.releases import chain_mass
from manipgym.envs.spec import MAX_STEP_M, MAX_TURN_RAD
from manipgym.experts.poses import error_between, pose_of_body

Actions = Iterator[np.ndarray]
OPEN_M = 0.08

# The controller covers about a third of its offset in a step, so it can be given more.
_GAIN = 1.8
_LEVER_M = 0.1
"""Weighs an angle against a distance."""
_HOMING = 1 / 15
"""The pull of operational-space control on the posture, over its pull on the hand."""
_STALLED_M, _STALLED_STEPS = 0.0005, 6


class Hand:
    def __init__(self, episode: LiberoEpisode, control_mode: str) -> None:
        self._site = episode.sim.data.site(panda.GRIP_SITE)
        self._fingers = episode.sim.data.qpos[panda.FINGERS]
        self._command, self._control_mode = episode.gripper_command, control_mode
        self._sim, self._home_joints = episode.sim, episode.home_joints
        self.wanted_opening_m = OPEN_M if self._command[0] < 0 else 0.0

    @property
    def pose(self) -> np.ndarray:
        return pose_of_body(self._site)

    @property
    def opening_m(self) -> float:
        return float(self._fingers[0] - self._fingers[1])

    def action_towards(self, goal: np.ndarray, speed: float = 1.0) -> np.ndarray:
        """The move and the turn are cut down alike, so that the hand keeps to a straight path."""
        pose = self.pose
        move, turn = error_between(pose, goal)
        change = _GAIN * np.concatenate([move / MAX_STEP_M, turn / MAX_TURN_RAD])
        change /= max(1, np.abs(change[:3]).max() / speed, np.linalg.norm(change[3:]) / 0.6)
        if self._control_mode == "joint":
            change = self._joints_after(change * np.repeat([MAX_STEP_M, MAX_TURN_RAD], 3))
        elif self._control_mode == "absolute":
            rotation = rotations.from_axis_angle(change[3:] * MAX_TURN_RAD) @ pose[:3, :3]
            change = np.concatenate(
                [pose[:3, 3] + change[:3] * MAX_STEP_M, rotations.axis_angle_of(rotation)]
            )
        return np.append(change, self._gripper_action())

    def go(self, goal: np.ndarray, within_m: float = 0.004, speed: float = 1.0) -> Actions:
        """Until it is there, or gets no nearer."""
        nearest_m, stalled_steps = math.inf, 0
        while (distance_m := self.distance_m(goal)) > within_m and stalled_steps < _STALLED_STEPS:
            if distance_m < nearest_m - _STALLED_M:
                nearest_m, stalled_steps = distance_m, 0
            stalled_steps += 1
            yield self.action_towards(goal, speed)

    def set_fingers(self, opening_m: float, at: np.ndarray) -> Actions:
        """Until they have stopped."""
        self.wanted_opening_m = opening_m
        for step in range(14):
            earlier_m = self.opening_m
            yield self.action_towards(at)
            if step >= 3 and abs(self.opening_m - earlier_m) < 0.0015:
                return

    def distance_m(self, goal: np.ndarray) -> float:
        move, turn = error_between(self.pose, goal)
        return max(math.hypot(*move), _LEVER_M * math.hypot(*turn))

    def _joints_after(self, twist: np.ndarray) -> np.ndarray:
        """Targets that push the hand as operational-space control would, for a move and a turn."""
        model, data = self._sim.model, self._sim.data
        jacobian = np.empty((6, model.nv))
        mujoco.mj_jacSite(model, data, jacobian[:3], jacobian[3:], self._site.id)
        jacobian, joints = jacobian[:, panda.ARM], data.qpos[panda.ARM]
        mobility = np.linalg.solve(np.take(*chain_mass(data, len(joints))), jacobian.T)
        homing = _HOMING * (self._home_joints - joints)
        inverse_inertia = jacobian @ mobility + 1e-4 * np.eye(6)  # damped, for a stretched arm
        force = np.linalg.solve(inverse_inertia, twist - jacobian @ homing)
        return joints + homing + mobility @ force

    def _gripper_action(self) -> float:
        """0 holds the command, which is how the fingers are kept part open."""
        wanted = 1 - 2 * self.wanted_opening_m / OPEN_M
        if abs(wanted) >= 1:
            return math.copysign(1, wanted)
        gap = wanted - self._command[0]
        return math.copysign(1, gap) if abs(gap) > 0.125 else 0.0
