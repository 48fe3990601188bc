"""Finding grasps, landings and routes that touch nothing."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from manipgym.experts.panda.collisions import CLEAR_M, FAR_M, CollisionChecker, Load
from manipgym.experts.panda.destinations import Destination
from manipgym.experts.panda.grips import Grip
from manipgym.experts.panda.hand import OPEN_M
from manipgym.experts.poses import UP, angle_rad, between, shifted, turn_about
from manipgym.experts.scripted import first_or_best

_APPROACH_M = 0.06
_SWEEP_M = 0.006
_LANDINGS_TRIED = 60


class Grasp(NamedTuple):
    at: np.ndarray
    before: np.ndarray
    opening_m: float
    width_m: float
    press_m: float


class Landing(NamedTuple):
    at: np.ndarray
    before: np.ndarray
    opening_m: float
    """To let go with."""
    excess_m: float
    """Of the drop, over the destination's slack."""


def grasps(
    checker: CollisionChecker, hand: np.ndarray, grips: Iterable[Grip], subject: str = ""
) -> Iterator[Grasp]:
    """The easiest first: those that turn the hand least. Last, those that nudge things aside."""
    nudging = []
    for grip in sorted(grips, key=lambda g: angle_rad(hand, g.pose) + g.penalty_rad):
        way_in = -_APPROACH_M * grip.pose[:3, 2]
        for opening_m in grip.openings_m:
            if not checker.try_pose(grip.pose, opening_m, restart=True):
                break
            grasp = Grasp(
                grip.pose, shifted(grip.pose, way_in), opening_m, grip.width_m, grip.press_m
            )
            gaps_m = []
            for share in (0, 0.3, 0.6, 1):
                gaps_m.append(checker.gap_m(share * way_in))
                if gaps_m[-1] < CLEAR_M and not checker.only_nudges(subject):
                    break
            else:
                if min(gaps_m) >= CLEAR_M:
                    yield grasp
                    break
                nudging.append((min(gaps_m), grasp))
    yield from (grasp for _, grasp in sorted(nudging, key=lambda option: -option[0]))


def landing(
    checker: CollisionChecker, load: Load, width_m: float, destination: Destination
) -> Landing | None:
    """The first that is within the destination's slack, or else the one with the least drop."""
    poses = destination.poses[:_LANDINGS_TRIED]
    options = (_landing_at(checker, load, width_m, pose, destination) for pose in poses)
    return first_or_best(filter(None, options), lambda option: option.excess_m)


def _landing_at(
    checker: CollisionChecker,
    load: Load,
    width_m: float,
    pose: np.ndarray,
    destination: Destination,
) -> Landing | None:
    at, entry = pose @ np.linalg.inv(load.in_hand), destination.entry
    narrow_m = min(width_m + 0.025, OPEN_M)
    if not checker.try_pose(at, narrow_m, load, restart=True):
        return None
    length_m = float(np.linalg.norm(entry))
    short_m = _stopping_short_m(checker, entry)
    if short_m > length_m - 0.01:
        return None
    offset = entry * short_m / length_m
    checker.try_pose(at, OPEN_M, load)
    opening_m = OPEN_M if checker.gap_m(offset) > 0 else narrow_m
    # What the room itself holds the object up by is no drop, but only so much is to be expected.
    excess_m = short_m - destination.slack_m - 0.025
    return Landing(shifted(at, offset), shifted(at, entry), opening_m, excess_m)


def _stopping_short_m(checker: CollisionChecker, entry: np.ndarray) -> float:
    """How far from its end the way in is first blocked."""
    length_m = remaining_m = float(np.linalg.norm(entry))
    while remaining_m > 0:
        gap_m = checker.gap_m(entry * remaining_m / length_m)
        if gap_m < CLEAR_M / 2:
            return remaining_m + CLEAR_M
        remaining_m -= max(gap_m, _SWEEP_M / 2)
    return 0.0


def route(
    checker: CollisionChecker,
    start: np.ndarray,
    goal: np.ndarray,
    opening_m: float,
    load: Load | None,
) -> list[np.ndarray]:
    """Stops on the way to `goal`: the first route that is clear, or else the clearest."""
    best = first_or_best(
        _routes(start, goal),
        lambda stops: _shortfall_m(checker, [start, *stops, goal], opening_m, load),
    )
    return best or []


def _routes(start: np.ndarray, goal: np.ndarray) -> Iterator[list[np.ndarray]]:
    def over(first: np.ndarray, rise_m: float) -> list[np.ndarray]:
        height_m = max(start[2, 3], goal[2, 3]) + rise_m
        return [shifted(end, (height_m - end[2, 3]) * UP) for end in (first, goal)]

    yield []
    yield from (over(start, rise_m) for rise_m in (0, 0.04, 0.08, 0.12, 0.17, 0.23, 0.3))
    for rise_m, yaw_deg in itertools.product((0.02, 0.12), range(0, 360, 60)):
        aside = shifted(start, 0.07 * turn_about(UP, yaw_deg)[0])  # out from under something
        yield [aside, *over(aside, rise_m)]


def _shortfall_m(
    checker: CollisionChecker, path: list[np.ndarray], opening_m: float, load: Load | None
) -> float:
    """Of the clearance, which has to be less near the ends, and on the way straight up or down."""
    worst_m = 0.0
    checker.try_pose(path[0], opening_m, load, restart=True)
    for first, second in itertools.pairwise(path):
        length_m = math.dist(first[:3, 3], second[:3, 3]) + 0.1 * angle_rad(first, second)
        for share in np.linspace(0, 1, math.ceil(length_m / 0.025) + 1)[1:]:
            pose = between(first, second, share)
            if not checker.try_pose(pose, opening_m, load):
                return math.inf
            from_ends_m = min(math.dist(pose[:2, 3], end[:2, 3]) for end in (path[0], path[-1]))
            worst_m = max(worst_m, min(0.4 * from_ends_m, 0.95 * FAR_M) - checker.gap_m())
    return worst_m
