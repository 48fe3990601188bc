"""A problem's goal as steps in a workable order, and the drawers, knobs and doors among them."""

import mujoco
import numpy as np

from manipgym.envs.libero.goal import joint_state, joints_of, kind_of
from manipgym.registry.libero.outline import outline_of
from manipgym.registry.libero.problem import Predicate, Problem

_ORDER = ("open", "turnon", "in", "on", "close", "turnoff")
# In the frame of the body that moves. A drawer's height is counted from its region.
_HANDLES_M = {"flat_stove": (0, 0, 0.03), "microwave": (0.237, -0.054, 0)}
_DRAWER_HANDLE_M = (-0.003, -0.102, -0.006)


def steps_of(problem: Problem) -> list[Predicate]:
    """The goal's predicates that a hand can work on, and the opening of what they fill."""
    goal = [p for p in problem.goal if p.name in _ORDER]
    steps = [p for p in goal if not p.target or p.subject in problem.objects]
    for predicate in goal:
        if predicate.name == "in" and (opening := _opening(problem, predicate.target)):
            steps += [opening] * (opening not in problem.initial and opening not in steps)
    # A drawer that is only to be closed could hide the one that is to be filled.
    filled = {name for p in goal for name in (p.target, problem.owner_of(p.target))}
    first = {p for p in steps if p.name == "close" and p.subject not in filled}
    return sorted(steps, key=lambda p: -1 if p in first else _ORDER.index(p.name))


def _opening(problem: Problem, region: str) -> Predicate | None:
    owner = problem.owner_of(region)
    is_on_workspace = region in problem.regions and problem.regions[region].rectangles
    if is_on_workspace or owner not in problem.fixtures:
        return None
    if "open" not in problem.kind(owner).joint_states:
        return None
    outline = outline_of(problem.kind(owner))
    if outline.joints_by_site.get(problem.site_of(region)):  # a drawer
        return Predicate("open", region)
    return Predicate("open", owner) if outline.joints == 1 else None


class Mechanism:
    """The joint that a predicate is about. It reads `data` at the time of asking."""

    def __init__(
        self, problem: Problem, predicate: Predicate, model: mujoco.MjModel, data: mujoco.MjData
    ) -> None:
        self.kind = kind_of(problem, predicate.subject)
        self.joint = int(joints_of(model, problem, predicate.subject)[0])
        self.body = data.body(model.jnt_bodyid[self.joint])
        self.axes = self.body.xmat.reshape(3, 3).T
        self._qpos = data.joint(self.joint).qpos
        state = joint_state(problem, predicate)
        self.threshold, self.direction = state.threshold, -1 if state.comparison == "<" else 1
        self.handle_m = np.array(_HANDLES_M.get(self.kind, _DRAWER_HANDLE_M), float)
        if predicate.subject in problem.regions:
            self.handle_m[2] += model.site(predicate.subject).pos[2]
        states = problem.kind(predicate.subject).joint_states.values()
        self._travel = np.ptp([each.threshold for each in states]) or 1.0

    @property
    def value(self) -> float:
        return float(self._qpos[0])

    def remaining_share(self) -> float:
        """Of the way between its two states; negative once it is past the threshold."""
        return float(self.direction * (self.threshold - self.value) / self._travel)

    def handle_position(self) -> np.ndarray:
        return self.body.xpos + self.axes.T @ self.handle_m
