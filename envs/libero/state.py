"""The flat observation of `obs_type="state"`: the robot, every object, and the goal."""

from typing import NamedTuple

import numpy as np

from manipgym.envs.jit.kernels import fixed_kernel, kernel
from manipgym.envs.jit.vectors import copy, store, subtract, vector
from manipgym.envs.libero import panda
from manipgym.envs.libero.goal import Goal
from manipgym.envs.libero.scenes import LiberoScene, root_body
from manipgym.envs.sim import state_fields
from manipgym.envs.sim.simulation import Simulation
from manipgym.registry.libero.problem import PREDICATES, Problem

GOAL_SLOTS = 3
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
        *((f"goal{slot}_", _GOAL) for slot in range(GOAL_SLOTS)),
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
    """Object slots follow the scene's segmentation labels: objects, fixtures, distractors.

    Where slots are too few, they go to what the goal names, and to the predicates that do not hold.
    """

    def __init__(self, problem: Problem, scene: LiberoScene, sim: Simulation, goal: Goal) -> None:
        model, observed, self._goal = sim.model, sim.observed_data, goal
        roles = [
            {problem.owner_of(name) for p in problem.goal for name in p[i].split()} for i in (1, 2)
        ]
        roots = {
            name: root_body(name) if name in scene.footprints else name for name in scene.labels[2:]
        }
        ranked = sorted(roots, key=lambda name: name not in roles[0] | roles[1])
        shown = ranked[: state_fields.OBJECT_SLOTS]
        bodies = {n: model.body(root).id for n, root in roots.items() if n in shown}
        subjects, targets = ({bodies.get(name, -1) for name in role} for role in roles)
        buffer = state_fields.StateBuffer(SPEC)
        grips = buffer.next_part(1, state_fields.MOTION_SIZE)
        robot = buffer.next_part(sum(size for _, size, _, _ in _ROBOT))
        slots = state_fields.ObjectSlots.of(
            sim, buffer, 1, list(bodies.values()), subjects, targets
        )
        self._goal_rows = list(buffer.next_part(GOAL_SLOTS, sum(size for _, size, _, _ in _GOAL)))
        self._goals = []
        for p in problem.goal:
            named = [n for n in p.arguments if n in problem.regions or n in scene.footprints]
            ends = [goal.position(name, observed) for name in named] or [np.zeros(3)]
            one_hot = np.array([p.name == name for name in PREDICATES], float)
            self._goals.append((one_hot, ends[0], ends[:2][-1]))
        site = observed.site(panda.GRIP_SITE)
        hand = int(model.site_bodyid[site.id])
        self._parts = _Parts(buffer.values, hand, site.xpos, site.xmat, grips, robot, slots)

    def observe(self, gripper_command: np.ndarray) -> np.ndarray:
        judged = list(zip(self._goal.verdicts(), self._goals, strict=True))
        if judged[GOAL_SLOTS:]:
            judged.sort(key=lambda pair: pair[0])
        for row, (holds, about) in zip(self._goal_rows, judged, strict=False):
            _fill_goal(row, holds, self._parts.grip_position, *about)
        observation = np.empty(len(self._parts.values), np.float32)
        _observe(self._parts, gripper_command, observation)
        return observation


@kernel
def _fill_goal(
    row: np.ndarray,
    holds: bool,
    grip: np.ndarray,
    one_hot: np.ndarray,
    subject: np.ndarray,
    target: np.ndarray,
) -> None:
    copy(one_hot, row[: len(one_hot)])
    row = row[len(one_hot) :]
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
