"""Finding grasps, landings and routes that touch nothing."""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from manipgym.experts.panda.destinations import Destination
from manipgym.experts.panda.grips import Grip
from manipgym.experts.panda.hand import OPEN_M
from manipgym.experts.panda.poses import UP, angle_rad, between, shifted
from manipgym.experts.panda.scout import FAR_M, Load, Scout

CLEAR_M = 0.002
_APPROACH_M = 0.06
_SWEEP_M = 0.006
_LANDINGS_TRIED = 60


class Grasp(NamedTuple):
    at: np.ndarray
    before: np.ndarray
    opening_m: float
    width_m: float


class Landing(NamedTuple):
    at: np.ndarray
    before: np.ndarray
    opening_m: float
    """To let go with."""
    excess_m: float
    """Of the drop, over the destination's slack."""


def grasps(scout: Scout, hand: np.ndarray, grips: Iterable[Grip]) -> Iterator[Grasp]:
    """The easiest first: those with the least turning of the hand."""
    for grip in sorted(grips, key=lambda g: angle_rad(hand, g.pose) + g.penalty_rad):
        way_in = -_APPROACH_M * grip.pose[:3, 2]
        for opening_m in grip.openings_m:
            if not scout.stand(grip.pose, opening_m, afresh=True):
                break
            if scout.gap_m() > CLEAR_M and all(
                scout.gap_m(share * way_in) > 1.5 * CLEAR_M for share in (0.3, 0.6, 1)
            ):
                yield Grasp(grip.pose, shifted(grip.pose, way_in), opening_m, grip.width_m)
                break


def landing(scout: Scout, load: Load, width_m: float, destination: Destination) -> Landing | None:
    """The first that is within the destination's slack, or else the one with the least drop."""
    found = []
    for pose in destination.poses[:_LANDINGS_TRIED]:
        if option := _landing_at(scout, load, width_m, pose, destination):
            if option.excess_m <= 0:
                return option
            found.append(option)
    return min(found, key=lambda option: option.excess_m, default=None)


def _landing_at(
    scout: Scout, load: Load, width_m: float, pose: np.ndarray, destination: Destination
) -> Landing | None:
    at, entry = pose @ np.linalg.inv(load.in_hand), destination.entry
    narrow_m = min(width_m + 0.025, OPEN_M)
    if not scout.stand(at, narrow_m, load, afresh=True):
        return None
    length_m = float(np.linalg.norm(entry))
    short_m = _stopping_short_m(scout, entry)
    if short_m > length_m - 0.01:
        return None
    offset = entry * short_m / length_m
    scout.stand(at, OPEN_M, load)
    opening_m = OPEN_M if scout.gap_m(offset) > 0 else narrow_m
    # What the room itself holds the object up by is no drop, but only so much is to be expected.
    excess_m = short_m - destination.slack_m - 0.025
    return Landing(shifted(at, offset), shifted(at, entry), opening_m, excess_m)


def _stopping_short_m(scout: Scout, entry: np.ndarray) -> float:
    """How far from its end the way in is first blocked."""
    length_m = remaining_m = float(np.linalg.norm(entry))
    while remaining_m > 0:
        gap_m = scout.gap_m(entry * remaining_m / length_m)
        if gap_m < CLEAR_M / 2:
            return remaining_m + CLEAR_M
        remaining_m -= max(gap_m, _SWEEP_M / 2)
    return 0.0


def route(
    scout: Scout, start: np.ndarray, goal: np.ndarray, opening_m: float, load: Load | None
) -> list[np.ndarray]:
    """Stops on the way to `goal`: none, or up and over. The clearest, if none is clear."""
    options = []
    top_m = max(start[2, 3], goal[2, 3])
    for rise_m in (None, 0, 0.04, 0.08, 0.12, 0.17, 0.23, 0.3):
        ends = () if rise_m is None else (start, goal)
        stops = [shifted(end, (top_m + (rise_m or 0) - end[2, 3]) * UP) for end in ends]
        shortfall_m = _shortfall_m(scout, [start, *stops, goal], opening_m, load)
        if shortfall_m <= 0:
            return stops
        options.append((shortfall_m, stops))
    return min(options, key=lambda option: option[0])[1]


def _shortfall_m(
    scout: Scout, path: list[np.ndarray], opening_m: float, load: Load | None
) -> float:
    """Of the clearance, which has to be less near the ends, and on the way straight up or down."""
    worst_m = 0.0
    scout.stand(path[0], opening_m, load, afresh=True)
    for first, second in itertools.pairwise(path):
        length_m = math.dist(first[:3, 3], second[:3, 3]) + 0.1 * angle_rad(first, second)
        for share in np.linspace(0, 1, math.ceil(length_m / 0.025) + 1)[1:]:
            pose = between(first, second, share)
            if not scout.stand(pose, opening_m, load):
                return math.inf
            from_ends_m = min(math.dist(pose[:2, 3], end[:2, 3]) for end in (path[0], path[-1]))
            worst_m = max(worst_m, min(0.4 * from_ends_m, 0.95 * FAR_M) - scout.gap_m())
    return worst_m
