"""The flat observation of `obs_type="state"`: the robot, every object, and the goal."""

import numpy as np

from manipgym.envs import state_fields
from manipgym.envs.libero import panda
from manipgym.envs.libero.goal import Goal, owner_of
from manipgym.envs.libero.scenes import LiberoScene, root_body
from manipgym.envs.sim.simulation import Simulation
from manipgym.registry.own_task import MAX_GOALS
from manipgym.registry.problem import PREDICATES, Problem

GOAL_SLOTS = MAX_GOALS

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


class StateObserver:
    """Object slots follow the scene's segmentation labels: objects first, then fixtures."""

    def __init__(self, problem: Problem, scene: LiberoScene, sim: Simulation, goal: Goal) -> None:
        model, seen, self._goal = sim.model, sim.seen, goal
        bodies = {name: model.body(root_body(name)).id for name in scene.footprints}
        subjects, targets = (
            {bodies.get(owner_of(problem, p[i]), -1) for p in problem.goal} for i in (1, 2)
        )
        self._buffer = buffer = state_fields.StateBuffer(SPEC)
        self._grips = buffer.next_part(1, state_fields.MOTION_SIZE)
        self._robot = buffer.next_part(sum(size for _, size, _, _ in _ROBOT))
        self._slots = state_fields.ObjectSlots.of(
            sim, buffer, 1, list(bodies.values()), subjects, targets
        )
        goals = buffer.next_part(GOAL_SLOTS, sum(size for _, size, _, _ in _GOAL))
        for row, predicate in zip(goals, problem.goal, strict=False):
            row[: len(PREDICATES)] = [predicate.name == name for name in PREDICATES]
        self._goal_rows = goals[:, len(PREDICATES) :]
        self._goal_positions = [
            [goal.position(name, seen) for name in (p.subject, p.target or p.subject)]
            for p in problem.goal
        ]
        self._site, self._joints = seen.site(panda.GRIP_SITE), (seen.qpos[:9], seen.qvel[:9])
        self._hand = int(model.site_bodyid[self._site.id])

    def observe(self, gripper_command: np.ndarray) -> np.ndarray:
        grip, turn = self._site.xpos, self._site.xmat
        state_fields.fill_motion(self._slots.trees, self._hand, grip, turn, self._grips[0])
        np.concatenate([*self._joints, gripper_command], out=self._robot)
        state_fields.fill_slots(self._slots, self._grips)
        for slot, holds in enumerate(self._goal.verdicts()):
            row, (subject, target) = self._goal_rows[slot], self._goal_positions[slot]
            row[0], row[1:4], row[4:] = holds, subject - grip, target - subject
        return self._buffer.observation()
