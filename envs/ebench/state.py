"""The flat observation of `obs_type="state"`: the robot, every object, and the score's progress."""

from typing import NamedTuple

import numpy as np

from manipgym.envs.ebench import robot
from manipgym.envs.ebench.scoring import MAX_SUB_GOALS, Score
from manipgym.envs.jit.kernels import fixed_kernel
from manipgym.envs.jit.vectors import add, copy, scale, store, vector
from manipgym.envs.sim import state_fields
from manipgym.envs.sim.simulation import Simulation
from manipgym.registry.ebench.goals import Not
from manipgym.registry.ebench.task import EBenchTask

_GRIPS = [f"{side}_grip" for side in robot.SIDES]
_ORDER = "the base, then each arm with its fingers"
_UNITS = {"joints": "m or rad", "joint_velocities": "m/s or rad/s", "targets": "m or rad"}
SPEC = state_fields.spec_of(
    [
        *((f"{grip}_", state_fields.MOTION) for grip in _GRIPS),
        ("robot_", tuple((name, robot.DRIVE_COUNT, unit, _ORDER) for name, unit in _UNITS.items())),
        *state_fields.object_blocks(_GRIPS),
        ("goal_", (("stage", 1, "from 0", "none"), ("flags", MAX_SUB_GOALS, "0 or 1", "none"))),
    ]
)


class _Parts(NamedTuple):
    values: np.ndarray
    hands: np.ndarray
    grips: np.ndarray
    drives: np.ndarray
    slots: state_fields.ObjectSlots
    standing: np.ndarray


class StateObserver:
    """Object slots follow the scene's segmentation labels."""

    def __init__(self, task: EBenchTask, sim: Simulation, labels: tuple[str, ...]) -> None:
        hands = np.array([sim.model.body(robot.hand_body(side)).id for side in robot.SIDES])
        bodies = {name: sim.model.body(name).id for name in labels[2:][: state_fields.OBJECT_SLOTS]}
        goals = (goal for stage in task.stages for alternative in stage for goal in alternative)
        conditions = [
            c.condition if isinstance(c, Not) else c for goal in goals for c in goal.conditions
        ]
        subjects = {bodies[condition.subject] for condition in conditions}
        targets = {bodies[condition.target] for condition in conditions if condition.target}
        buffer = state_fields.StateBuffer(SPEC)
        grips = buffer.next_part(len(_GRIPS), state_fields.MOTION_SIZE)
        drives = buffer.next_part(3, robot.DRIVE_COUNT)
        slots = state_fields.ObjectSlots.of(
            sim, buffer, len(_GRIPS), list(bodies.values()), subjects, targets
        )
        standing = buffer.next_part(1 + MAX_SUB_GOALS)
        self._parts = _Parts(buffer.values, hands, grips, drives, slots, standing)

    def observe(self, targets: np.ndarray, score: Score) -> np.ndarray:
        observation = np.empty(len(self._parts.values), np.float32)
        _observe(self._parts, targets, score.standing, observation)
        return observation


@fixed_kernel
def _observe(
    parts: _Parts, targets: np.ndarray, standing: np.ndarray, observation: np.ndarray
) -> None:
    slots = parts.slots
    for side, hand in enumerate(parts.hands):
        row, turn = parts.grips[side], slots.xmat[hand]
        store(row, add(vector(slots.xpos[hand]), scale(vector(turn[::3]), robot.GRIP_X_M)))
        state_fields.fill_motion(slots.trees, hand, row, turn, row)
    copy(slots.qpos, parts.drives[0])
    copy(slots.qvel, parts.drives[1])
    copy(targets, parts.drives[2])
    state_fields.fill_slots(slots, parts.grips)
    copy(standing, parts.standing)
    state_fields.finish(parts.values, observation)
