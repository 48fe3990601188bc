"""The flat observation of `obs_type="state"`: the robot, every object, and the score's progress."""

import numpy as np

from manipgym.envs import state_fields
from manipgym.envs.ebench import robot
from manipgym.envs.ebench.scoring import MAX_SUB_GOALS, Score
from manipgym.envs.sim.simulation import Simulation
from manipgym.registry.ebench.goals import Not
from manipgym.registry.ebench.task import EBenchTask

_GRIPS = [f"{side}_grip" for side in robot.SIDES]
_ORDER = "the base, then each arm with its fingers"
SPEC = state_fields.spec_of(
    [
        *((f"{grip}_", state_fields.MOTION) for grip in _GRIPS),
        (
            "robot_",
            (
                ("joints", robot.DRIVE_COUNT, "m or rad", _ORDER),
                ("joint_velocities", robot.DRIVE_COUNT, "m/s or rad/s", _ORDER),
                ("targets", robot.DRIVE_COUNT, "m or rad", _ORDER),
            ),
        ),
        *state_fields.object_blocks(_GRIPS),
        ("goal_", (("stage", 1, "from 0", "none"), ("flags", MAX_SUB_GOALS, "0 or 1", "none"))),
    ]
)


class StateObserver:
    """Object slots follow the scene's segmentation labels."""

    def __init__(self, task: EBenchTask, sim: Simulation) -> None:
        self._sim = sim
        self._hands = np.array([sim.model.body(robot.hand_body(side)).id for side in robot.SIDES])
        bodies = {item.name: sim.model.body(item.name).id for item in task.items if item.name}
        goals = (goal for stage in task.stages for alternative in stage for goal in alternative)
        conditions = [
            c.condition if isinstance(c, Not) else c for goal in goals for c in goal.conditions
        ]
        subjects = {bodies[condition.subject] for condition in conditions}
        targets = {bodies[condition.target] for condition in conditions if condition.target}
        self._objects = state_fields.ObjectSlots(
            sim.model, list(bodies.values()), subjects, targets
        )

    def observe(self, targets: np.ndarray, score: Score) -> np.ndarray:
        seen, flags = self._sim.seen, score.flags()
        turns = seen.xmat[self._hands]
        grips = seen.xpos[self._hands] + robot.GRIP_X_M * turns[:, ::3]
        return state_fields.as_state(
            state_fields.motion_of(self._sim.model, seen, self._hands, grips, turns),
            *(seen.qpos[: robot.DRIVE_COUNT], seen.qvel[: robot.DRIVE_COUNT], targets),
            self._objects.observe(seen, grips),
            [score.stage, *flags, *[0] * (MAX_SUB_GOALS - len(flags))],
        )
