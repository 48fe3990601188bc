"""Whether a condition holds, by EBench's rules. None of them asks for release or rest."""

import math
from collections.abc import Mapping

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, cKDTree

from manipgym.envs.ebench.scenes import link_name
from manipgym.envs.ebench.shapes import Shape, within
from manipgym.registry.ebench import goals

_NEAR_M = 0.101
_FOOTPRINT_MARGIN_M = 0.05
_MIN_OVERLAP, _MAX_AREA_RATIO = 0.4, 1.8


class Judge:
    def __init__(
        self, shapes: Mapping[str, Shape], model: mujoco.MjModel, data: mujoco.MjData
    ) -> None:
        self._shapes, self._model, self._data = shapes, model, data
        self.start_heights_m = np.zeros(len(shapes))

    def note_start(self) -> None:
        self.start_heights_m[:] = [shape.origin()[2] for shape in self._shapes.values()]

    def holds(self, condition: goals.Condition | goals.Not) -> bool:
        if isinstance(condition, goals.Not):
            return not self.holds(condition.condition)
        subject = self._shapes[condition.subject]
        target = self._shapes[condition.target] if condition.target else None
        match condition:
            case goals.InBox():
                offset = subject.origin() - target.origin() if target else subject.origin()
                return all(map(_in_range, offset, (condition.x_m, condition.y_m, condition.z_m)))
            case goals.Tilted():
                axis = subject.rotation[:, 2]
                cosine = axis @ target.rotation[:, 2] if target else axis[2]
                return _in_range(_tilt_deg(cosine), condition.degrees)
            case goals.Lifted() if not target:
                start_m = self.start_heights_m[list(self._shapes).index(condition.subject)]
                return bool(subject.origin()[2] > start_m + condition.by_m)
            case goals.JointsIn() if not target:
                return all(
                    _in_range(self._data.joint(link_name(condition.subject, link)).qpos[0], limits)
                    for link, limits in condition.ranges
                )
            case goals.In() if target:
                return _may_overlap(subject, target) and _is_in(subject.points(), target)
            case goals.On() if target:
                return _may_relate(subject, target) and _is_on(subject, target)
            case goals.Touching() if target:
                return self._touches(subject, target, condition.within_m)
            case goals.Centred() if target:
                return _planar_m(subject, target) < condition.within_m and _in_range(
                    _top_m(subject) - _top_m(target), condition.top_above_m
                )
            case goals.Inserted() if target:
                return _is_inserted(condition, subject, target)
            case goals.Between() if target:
                shapes = subject, target, self._shapes[condition.other]
                return _is_between(condition, *(shape.origin() for shape in shapes))
        raise ValueError(f"{condition} {'takes no' if target else 'needs a'} target.")

    def _touches(self, first: Shape, second: Shape, within_m: float) -> bool:
        return _may_relate(first, second) and any(
            mujoco.mj_geomDistance(self._model, self._data, a, b, 2 * within_m, None) < within_m
            for a in first.geoms
            for b in second.geoms
        )


def _in_range(value: float, limits: goals.Range) -> bool:
    return bool(limits[0] <= value <= limits[1])


def _tilt_deg(cosine: float) -> float:
    return math.degrees(math.acos(min(max(cosine, -1), 1)))


def _planar_m(first: Shape, second: Shape) -> float:
    return math.dist(first.origin()[:2], second.origin()[:2])


def _top_m(shape: Shape) -> float:
    return float(shape.corners()[:, 2].max())


def _bounds(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return points.min(axis=0), points.max(axis=0)


def _may_relate(first: Shape, second: Shape) -> bool:
    """A quick test that spares the slow ones: seen from above, their spheres nearly meet."""
    return _planar_m(first, second) < first.radius + second.radius + 0.01


def _may_overlap(first: Shape, second: Shape) -> bool:
    """Also that their boxes nearly meet, since an item with links has a wide sphere."""
    if not _may_relate(first, second):
        return False
    (low, high), (other_low, other_high) = _bounds(first.corners()), _bounds(second.corners())
    return bool(np.maximum(low - other_high, other_low - high).max() < 0.001)


def _are_near(points: np.ndarray, others: np.ndarray) -> bool:
    if np.linalg.norm(others - points[0], axis=1).min() < _NEAR_M:  # nearly always settles it
        return True
    return bool(cKDTree(others).query(points, distance_upper_bound=_NEAR_M)[0].min() < _NEAR_M)


def _is_in(points: np.ndarray, target: Shape) -> bool:
    return target.share_inside(points) >= 0.5 and _are_near(points, target.points())


def _is_on(subject: Shape, target: Shape) -> bool:
    points, below = subject.points(), target.points()
    if _is_in(points, target) or _supports(below, subject, points):
        return True
    outline = ConvexHull(subject.corners()[:, :2]).equations
    below = below[within(outline, below[:, :2], _FOOTPRINT_MARGIN_M)]
    return len(below) > 0 and _supports(below, subject, points)


def _supports(below: np.ndarray, subject: Shape, points: np.ndarray) -> bool:
    (low, high), (below_low, below_high) = _bounds(points), _bounds(below)
    overlap = (np.minimum(high, below_high) - np.maximum(low, below_low))[:2].clip(0).prod()
    area, below_area = (high - low)[:2].prod(), (below_high - below_low)[:2].prod()
    return bool(
        overlap > _MIN_OVERLAP * area
        and area < _MAX_AREA_RATIO * below_area
        and abs(low[2] - below_high[2]) < _NEAR_M
        and _are_near(points, below)
        and subject.share_inside(below) < 0.5
    )


def _is_inserted(condition: goals.Inserted, peg: Shape, socket: Shape) -> bool:
    if _planar_m(peg, socket) >= condition.within_m:
        return False
    heights_m = peg.corners()[:, 2]
    return (
        _in_range((_top_m(socket) - heights_m.min()) / np.ptp(heights_m), condition.share)
        and _tilt_deg(abs(peg.rotation[2, 2])) < condition.max_tilt_deg
    )


def _is_between(
    condition: goals.Between, point: np.ndarray, start: np.ndarray, end: np.ndarray
) -> bool:
    offset, line = (point - start)[:2], (end - start)[:2]
    share = offset @ line / (line @ line)
    return bool(
        0 < share < 1
        and np.linalg.norm(offset - share * line) < condition.within_m
        and abs(point[2] - start[2]) < condition.level_within_m
    )
