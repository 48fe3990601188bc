"""LIBERO's goal predicates, with upstream's thresholds and its quirks of geometry."""

import operator
from collections.abc import Callable

import mujoco
import numpy as np

from manipgym.envs.libero.object_states import ObjectState
from manipgym.envs.libero.scenes import LiberoScene, root_body
from manipgym.registry.libero.arenas import Arena
from manipgym.registry.libero.objects import JointState
from manipgym.registry.libero.problem import Predicate, Problem

_COMPARISONS = {"<": operator.lt, ">": operator.gt, ">=": operator.ge}
_REGION_HALF_HEIGHT_M = 0.007
_STACK_RADIUS_M = 0.03
_ON_BELOW_M, _ON_ABOVE_M = 0.005, 0.10
_IN_BELOW_M = 0.01
_UP_FROM_M = 1.0


def joints_of(model: mujoco.MjModel, problem: Problem, name: str) -> np.ndarray:
    """The hinges and slides of a thing, or of the part of it that holds a region."""
    if name in problem.regions:
        is_its = model.jnt_bodyid == model.site(name).bodyid
    else:
        is_its = model.body_rootid[model.jnt_bodyid] == model.body(root_body(name)).id
    return np.flatnonzero(is_its & (model.jnt_type != mujoco.mjtJoint.mjJNT_FREE))


def kind_of(problem: Problem, name: str) -> str:
    """LIBERO's own kind, for one that works like it."""
    kind = problem.kind_name(name)  # which may be the workspace's
    return (kind in problem.extra_kinds and problem.extra_kinds[kind].like) or kind


def joint_state(problem: Problem, predicate: Predicate) -> JointState:
    return problem.kind(predicate.subject).joint_states[predicate.name]


class Goal:
    """Reads the poses and contacts that `data` holds at the time of asking."""

    def __init__(
        self,
        problem: Problem,
        arena: Arena,
        scene: LiberoScene,
        model: mujoco.MjModel,
        data: mujoco.MjData,
    ) -> None:
        self.problem, self._arena, self.model, self.data = problem, arena, model, data
        self._labels = scene.labels
        # Only group 0 counts as touching, though the stove's visible box collides too.
        self._geom_labels = np.where(model.geom_group == 0, scene.body_labels[model.geom_bodyid], 0)
        self._tests = [self._test(predicate) for predicate in problem.goal]

    def verdicts(self) -> list[bool]:
        return [bool(test()) for test in self._tests]

    def holds(self, predicate: Predicate) -> bool:
        """Whether or not it is part of the goal."""
        return bool(self._test(predicate)())

    def position(self, name: str, data: mujoco.MjData) -> np.ndarray:
        """A live view of an object's or region's world position in `data`."""
        region = self.problem.regions.get(name)
        if region is None:
            return data.body(root_body(name)).xpos
        if not region.rectangles:
            return data.site(name).xpos
        x, y = np.add(region.rectangles[0].centre, self._arena.workspace_origin[:2])
        return np.array([x, y, self._arena.region_z])

    def joint_addresses(self, name: str) -> np.ndarray:
        return self.model.jnt_qposadr[joints_of(self.model, self.problem, name)]

    def _test(self, predicate: Predicate) -> Callable[[], object]:
        if predicate.name in ("true", "false", "printjointstate"):
            return lambda: predicate.name != "false"
        if predicate.name == "up":
            position = self.position(predicate.subject, self.data)
            return lambda: position[2] >= _UP_FROM_M
        if users := self.problem.extra_predicates.get(predicate.name):
            declared = {*self.problem.regions, *self._labels}
            given = [
                ObjectState(self, a) if a in declared else float(a) for a in predicate.arguments
            ]
            return lambda: users(*given)
        if not predicate.target:
            return self._joint_test(predicate)
        subject, target = (self.position(name, self.data) for name in predicate[1:])
        region = self.problem.regions.get(predicate.target)
        if region and region.rectangles:
            x_min, y_min, x_max, y_max = region.rectangles[0]
            half_size = np.array([(x_max - x_min) / 2, (y_max - y_min) / 2, _REGION_HALF_HEIGHT_M])
            test = _is_in_box if predicate.name == "in" else _is_over_box
            return lambda: test(subject, target, np.eye(3), half_size)

        touching = self.contact_test(predicate.subject, self.problem.owner_of(predicate.target))
        if region is None:
            return lambda: _is_stacked(subject, target) and touching()
        rotation = self.data.site(predicate.target).xmat.reshape(3, 3)
        box = (target, rotation, self.model.site(predicate.target).size)
        if predicate.name == "in":
            return lambda: _is_in_box(subject, *box)
        return lambda: _is_over_box(subject, *box) and touching()

    def _joint_test(self, predicate: Predicate) -> Callable[[], object]:
        state = joint_state(self.problem, predicate)
        compare = _COMPARISONS[state.comparison]
        combine = any if predicate.name in ("open", "turnon") else all
        qpos, addresses = self.data.qpos, self.joint_addresses(predicate.subject)
        return lambda: combine(compare(qpos[addresses], state.threshold))

    def contact_test(self, first: str, second: str) -> Callable[[], object]:
        pair = sorted(map(self._labels.index, (first, second)))
        data, labels = self.data, self._geom_labels
        return lambda: (np.sort(labels[data.contact.geom]) == pair).all(axis=1).any()


def _is_stacked(upper: np.ndarray, lower: np.ndarray) -> object:
    return lower[2] <= upper[2] and np.linalg.norm(upper[:2] - lower[:2]) < _STACK_RADIUS_M


def _is_over_box(
    point: np.ndarray, centre: np.ndarray, rotation: np.ndarray, half_size: np.ndarray
) -> object:
    x, y, z = rotation @ (point - centre)  # upstream does not transpose the rotation
    above = half_size[2] - _ON_BELOW_M < z < half_size[2] + _ON_ABOVE_M
    return above and abs(x) < half_size[0] and abs(y) < half_size[1]


def _is_in_box(
    point: np.ndarray, centre: np.ndarray, rotation: np.ndarray, half_size: np.ndarray
) -> object:
    reach = np.abs(rotation @ half_size)  # upstream's box, which only fits at right angles
    low = centre - reach
    low[2] -= _IN_BELOW_M
    return (low < point).all() and (point < centre + reach).all()
