"""The flat observation of `obs_type="state"`: the robot, every object, and the goal."""

from typing import NamedTuple

import numpy as np

from manipgym.envs.jit.kernels import fixed_kernel, kernel
from manipgym.envs.jit.vectors import copy, store, subtract, vector
from manipgym.envs.libero import panda
from manipgym.envs.libero.goal import Goal, owner_of
from manipgym.envs.libero.scenes import LiberoScene, root_body
from manipgym.envs.sim import state_fields
from manipgym.envs.sim.simulation import Simulation
from manipgym.registry.libero.own_task import MAX_GOALS
from manipgym.registry.libero.problem import PREDICATES, Problem

_ROBOT = (
    ("joints", 9, "rad, and m for the fingers", "joint"),
    ("joint_velocities", 9, "rad/s, and m/s for the fingers", "joint"),
    ("gripper_command", 1, "-1 is open, 1 is closed", "none"),
)
_GOAL = (
    ("predicate", len(PREDICATES), f"one-hot: {', '.join(PREDICATES)}", "none"),
    ("holds", 1, "0 or 1", "none"),
    ("subject_from_grip", 3, "m", "world"),
    ("target_from_subject", 3, "m", "world"),
)
SPEC = state_fields.spec_of(
    [
        ("grip_", state_fields.MOTION),
        ("robot_", _ROBOT),
        *state_fields.object_blocks(["grip"]),
        *((f"goal{slot}_", _GOAL) for slot in range(MAX_GOALS)),
    ]
)


class _Parts(NamedTuple):
    values: np.ndarray
    hand: int
    grip_position: np.ndarray
    grip_rotation: np.ndarray
    grips: np.ndarray
    robot: np.ndarray
    slots: state_fields.ObjectSlots


class StateObserver:
    """Object slots follow the scene's segmentation labels: objects first, then fixtures."""

    def __init__(self, problem: Problem, scene: LiberoScene, sim: Simulation, goal: Goal) -> None:
        model, observed, self._goal = sim.model, sim.observed_data, goal
        bodies = {name: model.body(root_body(name)).id for name in scene.footprints}
        subjects, targets = (
            {bodies.get(owner_of(problem, p[i]), -1) for p in problem.goal} for i in (1, 2)
        )
        buffer = state_fields.StateBuffer(SPEC)
        grips = buffer.next_part(1, state_fields.MOTION_SIZE)
        robot = buffer.next_part(sum(size for _, size, _, _ in _ROBOT))
        slots = state_fields.ObjectSlots.of(
            sim, buffer, 1, list(bodies.values()), subjects, targets
        )
        goals = buffer.next_part(MAX_GOALS, sum(size for _, size, _, _ in _GOAL))
        for row, predicate in zip(goals, problem.goal, strict=False):
            row[: len(PREDICATES)] = [predicate.name == name for name in PREDICATES]
        self._goal_rows = list(goals[:, len(PREDICATES) :])
        self._goal_positions = [
            [goal.position(name, observed) for name in (p.subject, p.target or p.subject)]
            for p in problem.goal
        ]
        site = observed.site(panda.GRIP_SITE)
        hand = int(model.site_bodyid[site.id])
        self._parts = _Parts(buffer.values, hand, site.xpos, site.xmat, grips, robot, slots)

    def observe(self, gripper_command: np.ndarray) -> np.ndarray:
        for row, holds, (subject, target) in zip(
            self._goal_rows, self._goal.verdicts(), self._goal_positions, strict=False
        ):
            _fill_goal(row, holds, self._parts.grip_position, subject, target)
        observation = np.empty(len(self._parts.values), np.float32)
        _observe(self._parts, gripper_command, observation)
        return observation


@kernel
def _fill_goal(
    row: np.ndarray, holds: bool, grip: np.ndarray, subject: np.ndarray, target: np.ndarray
) -> None:
    row[0] = holds
    store(row[1:], subtract(vector(subject), vector(grip)))
    store(row[4:], subtract(vector(target), vector(subject)))


@fixed_kernel
def _observe(parts: _Parts, gripper_command: np.ndarray, observation: np.ndarray) -> None:
    slots, grip = parts.slots, parts.grips[0]
    state_fields.fill_motion(
        slots.trees, parts.hand, parts.grip_position, parts.grip_rotation, grip
    )
    copy(slots.qpos, parts.robot[:9])
    copy(slots.qvel, parts.robot[9:18])
    copy(gripper_command, parts.robot[18:])
    state_fields.fill_slots(slots, parts.grips)
    state_fields.finish(parts.values, observation)
