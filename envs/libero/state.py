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
        self._sim, self._goal = sim, goal
        model = sim.model
        self._site = np.array([model.site(panda.GRIP_SITE).id])
        bodies = {name: model.body(root_body(name)).id for name in scene.footprints}
        subjects, targets = (
            {bodies.get(owner_of(problem, p[i]), -1) for p in problem.goal} for i in (1, 2)
        )
        self._objects = state_fields.ObjectSlots(model, list(bodies.values()), subjects, targets)
        self._kinds = [
            [predicate.name == name for name in PREDICATES] for predicate in problem.goal
        ]
        self._goal_positions = [
            [goal.position(name, sim.seen) for name in (p.subject, p.target or p.subject)]
            for p in problem.goal
        ]

    def observe(self, gripper_command: np.ndarray) -> np.ndarray:
        model, seen, site = self._sim.model, self._sim.seen, self._site
        grips = seen.site_xpos[site]
        goals = np.zeros((GOAL_SLOTS, sum(size for _, size, _, _ in _GOAL)))
        for slot, holds in enumerate(self._goal.verdicts()):
            subject, target = self._goal_positions[slot]
            goals[slot] = *self._kinds[slot], holds, *(subject - grips[0]), *(target - subject)
        return state_fields.as_state(
            state_fields.motion_of(
                model, seen, model.site_bodyid[site], grips, seen.site_xmat[site]
            ),
            *(seen.qpos[:9], seen.qvel[:9], gripper_command),
            self._objects.observe(seen, grips),
            goals,
        )
