"""lift2's control step as one kernel: its controller, physics and checks."""

from typing import NamedTuple

import numpy as np

from manipgym.envs.ebench import endings, robot, targeting
from manipgym.envs.ebench.control import Command, Controller
from manipgym.envs.jit.kernels import fixed_kernel
from manipgym.envs.jit.vectors import copy
from manipgym.envs.sim import drive_loop, stability
from manipgym.envs.sim.simulation import Simulation

_NO_ACTION = np.zeros(0)
_VALID, _INVALID, _UNSTABLE, _BASE_JUMPED = range(4)


class _Parts(NamedTuple):
    engine: drive_loop.Engine
    watch: stability.Watch
    controllers: np.ndarray
    earlier_targets: np.ndarray
    earlier_joints: np.ndarray


class Stepper:
    def __init__(self, sim: Simulation, controller: Controller, substeps: int) -> None:
        self._sim, self._controller = sim, controller  # `sim` owns the memory at the addresses
        engine, watch = drive_loop.Engine.of(sim, substeps, robot.BASE), stability.Watch.of(sim)
        self.earlier_targets, joints = np.zeros((2, robot.DRIVE_COUNT))
        """The caller sets them before each step."""
        self._parts = _Parts(engine, watch, controller.record, self.earlier_targets, joints)

    def settle(self, steps: int) -> None:
        self.earlier_targets[:] = self._controller.targets
        _step(self._parts, _NO_ACTION, False, steps)

    def step(self, action: np.ndarray | Command, control_mode: str) -> str:
        """Returns why the episode ends with no score, or nothing."""
        parts = self._parts
        if control_mode == "joint" and not isinstance(action, Command):
            arms = action[:-3].reshape(len(robot.SIDES), -1)
            action = Command(arms[:, :6], arms[:, 6:], action[-3:])
        if isinstance(action, Command):
            self._controller.obey(action)
            outcome = _step(parts, _NO_ACTION, False, 1)
        else:  # the kernel checks neither types nor bounds
            action = np.ascontiguousarray(action, float).reshape(targeting.ACTION_SIZE)
            outcome = _step(parts, action, control_mode == "absolute", 1)
        if outcome == _VALID:
            return ""
        if outcome == _UNSTABLE:
            parts.watch.put_back(self._sim)
            return stability.UNSTABLE
        if outcome == _BASE_JUMPED:
            jumped = parts.earlier_joints.copy()
            jumped[robot.BASE] = self._controller.targets[robot.BASE]
            return endings.invalid_state(jumped, parts.earlier_joints)
        return endings.invalid_state(parts.engine.qpos[: robot.DRIVE_COUNT], parts.earlier_joints)


@fixed_kernel
def _step(parts: _Parts, action: np.ndarray, is_absolute: bool, steps: int) -> int:
    """With an empty action, the caller has set the new targets."""
    joints, targets = parts.engine.qpos[: robot.DRIVE_COUNT], parts.controllers[0].targets
    copy(joints, parts.earlier_joints)
    stability.note(parts.watch)
    if len(action):
        targeting.follow_action(parts.controllers, joints, action, is_absolute)
    is_solid = parts.controllers[0].is_solid != 0
    if is_solid and endings.has_base_target_jumped(targets, parts.earlier_targets, joints):
        return _BASE_JUMPED
    drive_loop.run(parts.engine, parts.earlier_targets, targets, steps)
    if stability.has_warned(parts.watch):
        return _UNSTABLE
    return _VALID if endings.is_valid(joints, parts.earlier_joints) else _INVALID
