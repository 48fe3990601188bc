"""The progress behind EBench's dense reward."""

import math
from collections.abc import Mapping

import numpy as np

from manipgym.envs.ebench import robot
from manipgym.envs.ebench.scenes import link_name
from manipgym.envs.ebench.scoring import Score
from manipgym.envs.ebench.shapes import Shape
from manipgym.envs.sim import shaping
from manipgym.envs.sim.simulation import Simulation
from manipgym.registry.ebench import goals
from manipgym.registry.ebench.task import EBenchTask

_HELD = shaping.Progress(0.95)
"""Of a sub-goal whose conditions hold, but have not yet for long enough."""


class StageProgress:
    """Like the score, with part credit for sub-goals. The hands count for the nearest."""

    def __init__(self, task: EBenchTask, sim: Simulation, shapes: Mapping[str, Shape]) -> None:
        self._task, self._sim, self._shapes = task, sim, shapes
        self._hands = [sim.observed_data.body(robot.hand_body(side)) for side in robot.SIDES]
        self.fingers = shaping.Fingers(sim.model, [robot.finger_bodies(s) for s in robot.SIDES])

    def measure(self, score: Score) -> float:
        if score.is_success:
            return 1.0
        grips = [hand.xpos + robot.GRIP_X_M * hand.xmat[::3] for hand in self._hands]
        pinched = self.fingers.pinched(self._sim.data)
        states, best = iter(zip(score.flags(), score.holding(), strict=True)), 0.0
        for alternative in self._task.stages[score.stage]:
            parts = [
                shaping.HOLDS if flag else _HELD if holds else self._progress(goal, grips, pinched)
                for goal, (flag, holds) in zip(alternative, states, strict=False)
            ]
            total = sum(part.lasting for part in parts) + max(part.by_hand for part in parts)
            best = max(best, total / len(parts))
        return (score.stage + best) / len(self._task.stages)

    def _progress(
        self, goal: goals.SubGoal, grips: list[np.ndarray], pinched: set[int]
    ) -> shaping.Progress:
        conditions = [c for c in goal.conditions if not isinstance(c, goals.Not)]
        if not conditions:
            return shaping.Progress(0.0)
        condition = next((c for c in conditions if c.target), conditions[0])
        if isinstance(condition, goals.JointsIn):
            return self._working(condition, grips)
        origin = self._shapes[condition.subject].origin()
        is_grasped = self._sim.model.body(condition.subject).id in pinched
        reach_m = min(math.dist(grip, origin) for grip in grips)
        return shaping.carrying(reach_m, is_grasped, self._remaining_m(condition, origin))

    def _remaining_m(self, condition: goals.Condition, origin: np.ndarray) -> float:
        if condition.target:
            origin = origin - self._shapes[condition.target].origin()
        if isinstance(condition, goals.InBox):
            low, high = np.transpose([condition.x_m, condition.y_m, condition.z_m])
            return math.dist(origin, origin.clip(low, high))
        return math.hypot(*origin) if condition.target else math.inf

    def _working(self, condition: goals.JointsIn, grips: list[np.ndarray]) -> shaping.Progress:
        """For the joint that has furthest to go."""
        observed, shares = self._sim.observed_data, {}
        for link, (low, high) in condition.ranges:
            value = observed.joint(link_name(condition.subject, link)).qpos[0]
            limits = self._shapes[condition.subject].links[link].limits
            shares[link] = max(low - value, value - high) / (limits[1] - limits[0])
        link = max(shares, key=shares.__getitem__)
        middle = observed.body(link_name(condition.subject, link)).xipos
        return shaping.working(min(math.dist(grip, middle) for grip in grips), shares[link])
