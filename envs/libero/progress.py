"""How far a LIBERO goal has come, for the dense reward and for events."""

import math

from manipgym.envs.events.subjects import GoalPart
from manipgym.envs.libero import panda
from manipgym.envs.libero.goal import Goal
from manipgym.envs.libero.scenes import root_body
from manipgym.envs.libero.steps import Mechanism, steps_of
from manipgym.envs.sim import shaping
from manipgym.envs.sim.simulation import Simulation
from manipgym.registry.libero.problem import Predicate, Problem

_WIDE_ENOUGH = 0.4
"""The share of its way that a drawer may lack, and still take an object."""


class GoalProgress:
    """The mean over the goal's steps. The hand counts for the first that is not done."""

    def __init__(self, problem: Problem, sim: Simulation, goal: Goal) -> None:
        self._problem, self._goal, self._data = problem, goal, sim.data
        self._steps = steps_of(problem)
        self._others = [p for p in problem.goal if p not in self._steps]
        self._grip = sim.data.site(panda.GRIP_SITE).xpos
        self.fingers = shaping.Fingers(sim.model, [panda.FINGER_BODIES])
        self._mechanisms = {
            step: Mechanism(problem, step, sim.model, sim.data)
            for step in self._steps
            if not step.target
        }

    def measure(self) -> float:
        holds = self._verdicts(0.1)
        parts = [shaping.HOLDS if holds[step] else self._progress(step) for step in self._steps]
        parts += [shaping.HOLDS if holds[p] else shaping.Progress(0, 0) for p in self._others]
        by_hand = next((part.by_hand for part in parts if part is not shaping.HOLDS), 0)
        return (sum(part.lasting for part in parts) + by_hand) / len(parts)

    def parts(self) -> list[GoalPart]:
        return [self._part(step, is_met) for step, is_met in self._verdicts(_WIDE_ENOUGH).items()]

    def _verdicts(self, open_within: float) -> dict[Predicate, bool]:
        holds = dict(zip(self._problem.goal, self._goal.verdicts(), strict=True))
        # An opening that the goal only implies has served once something is inside.
        is_filled = any(held for step, held in holds.items() if step.name == "in")
        for step in (step for step in self._steps if step not in self._problem.goal):
            holds[step] = is_filled or self._mechanisms[step].remaining_share() < open_within
        return holds

    def _part(self, step: Predicate, is_met: bool) -> GoalPart:
        if mechanism := self._mechanisms.get(step):
            return GoalPart(step, [mechanism.body.id], is_met)
        if step.subject not in self._problem.objects:
            return GoalPart(step, [], is_met)
        body, remaining_m = self._data.body(root_body(step.subject)), None
        if step in self._steps:
            remaining_m = math.dist(body.xpos[:2], self._goal.position(step.target, self._data)[:2])
        return GoalPart(step, [body.id], is_met, remaining_m=remaining_m)

    def _progress(self, step: Predicate) -> shaping.Progress:
        if mechanism := self._mechanisms.get(step):
            reach_m = math.dist(self._grip, mechanism.handle_position())
            return shaping.working(reach_m, mechanism.remaining_share())
        subject, target = (self._goal.position(name, self._data) for name in step[1:])
        body = self._data.body(root_body(step.subject)).id
        is_grasped = body in self.fingers.pinched(self._data)
        return shaping.carrying(
            math.dist(self._grip, subject), is_grasped, math.dist(subject, target)
        )
