"""How far an EBench task has come, for the dense reward and for events."""

import functools
import math
from collections.abc import Callable, Mapping

import numpy as np

from manipgym.envs.ebench import robot
from manipgym.envs.ebench.scenes import link_name
from manipgym.envs.ebench.scoring import Score
from manipgym.envs.ebench.shapes import Shape
from manipgym.envs.events.subjects import GoalPart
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

    def parts(self, score: Score, holds: Callable[[goals.Condition], bool]) -> list[GoalPart]:
        parts, flags = [], iter(score.flags())
        for number, (stage, condition, bodies) in enumerate(self._sub_goals):
            is_met = next(flags) if stage == score.stage else stage < score.stage
            if stage < score.stage and len(self._task.stages[stage]) > 1:
                is_met = holds(condition)  # the score does not keep which way was taken
            remaining_m = None
            if condition.target or isinstance(condition, goals.InBox):
                remaining_m = math.hypot(*self._offset_m(condition)[:2])
            parts.append(GoalPart(number, bodies, is_met, stage == score.stage, remaining_m))
        return parts

    @functools.cached_property
    def _sub_goals(self) -> list[tuple[int, goals.Condition, list[int]]]:
        found = []
        for number, stage in enumerate(self._task.stages):
            for goal in (goal for way in stage for goal in way):
                condition = _main_condition(goal) or goal.conditions[0].condition  # type: ignore[union-attr]
                names = [condition.subject]
                if isinstance(condition, goals.JointsIn):
                    names = [link_name(condition.subject, link) for link, _ in condition.ranges]
                found.append((number, condition, [self._sim.model.body(n).id for n in names]))
        return found

    def _progress(
        self, goal: goals.SubGoal, grips: list[np.ndarray], pinched: set[int]
    ) -> shaping.Progress:
        if not (condition := _main_condition(goal)):
            return shaping.Progress(0.0)
        if isinstance(condition, goals.JointsIn):
            return self._working(condition, grips)
        origin = self._shapes[condition.subject].origin()
        is_grasped = self._sim.model.body(condition.subject).id in pinched
        reach_m = min(math.dist(grip, origin) for grip in grips)
        has_place = condition.target or isinstance(condition, goals.InBox)
        remaining_m = math.hypot(*self._offset_m(condition)) if has_place else math.inf
        return shaping.carrying(reach_m, is_grasped, remaining_m)

    def _offset_m(self, condition: goals.Condition) -> np.ndarray:
        """Of the subject, from the nearest point of its place."""
        origin = self._shapes[condition.subject].origin()
        if condition.target:
            origin = origin - self._shapes[condition.target].origin()
        if isinstance(condition, goals.InBox):
            low, high = np.transpose([condition.x_m, condition.y_m, condition.z_m])
            return origin - origin.clip(low, high)
        return origin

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


def _main_condition(goal: goals.SubGoal) -> goals.Condition | None:
    conditions = [c for c in goal.conditions if not isinstance(c, goals.Not)]
    return next((c for c in conditions if c.target), next(iter(conditions), None))
