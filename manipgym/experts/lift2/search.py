"""Finding grasps, places to set things down, and routes between configurations."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from manipgym.assets.models.kit import turn
from manipgym.assets.models.lift2 import FINGERTIP_X_M
from manipgym.assets.models.prop import Grip
from manipgym.envs.ebench.robot import ARMS, BASE
from manipgym.envs.jit import rotations
from manipgym.experts.lift2.collisions import FAR_M, CollisionChecker, Load
from manipgym.experts.lift2.configurations import (
    Configuration,
    configs_for,
    driven,
    hand_pose,
    reaching,
    with_arm,
    with_opening,
)
from manipgym.experts.poses import UP, shifted

TOUCHING_M, CLEAR_M = 0.0003, 0.006
RELEASE_M = 0.008
"""How much wider than the object the fingers open to let go of it."""
RETREAT_M = 0.06
_GRAZING_M = 0.0001
_APPROACH_M = 0.07
_OVERSHOOTS_M = (0.022, 0.012, 0.006, 0.002, 0.0)
_SPARE_OPENINGS_M = (0.02, 0.007)
_MAX_AWKWARDNESS_RAD = 2.2
_RANDOM_DETOURS = 80
_RAISED_ARM = (0, 0.9, 1.5, -1.2, 0, 0)


class Grasp(NamedTuple):
    before: Configuration
    at: Configuration
    width_m: float


@dataclass(frozen=True)
class Destination:
    """Where an object may go: any of `turns` on any of `spots`, the earlier the better."""

    spots: Sequence[np.ndarray]
    """Under the object's middle, at the height of its lowest point."""
    turns: Sequence[np.ndarray]
    entry: np.ndarray
    """From a spot to where the straight way in starts."""
    slack_m: float = 0.01
    """How far short of its spot it may be let go."""
    release_m: float = RELEASE_M
    margin_m: float = _GRAZING_M
    """How near to anything the way in may come."""
    speed_m_per_s: float = 0.15


class Landing(NamedTuple):
    before: Configuration
    at: Configuration
    shortfall_m: float
    spot: np.ndarray
    turn: np.ndarray


class Search:
    def __init__(self, checker: CollisionChecker, max_x_m: float | None) -> None:
        self.checker = checker
        self.max_x_m = max_x_m
        """How far forward the base may drive; None keeps it still."""
        self.hand_turn = turn(y=80)
        """The orientation that the hand comes as near to as it can."""

    def grasps(self, config: Configuration, side: str, grips: Iterable[Grip]) -> Iterator[Grasp]:
        """For grips in the world frame, those that turn the hand least first."""
        options = [
            (grip, rotation) for grip in grips for rotation in hand_turns(np.array(grip.axis))
        ]
        bases = 5 if self.checker.is_solid else 2  # the chassis rules some out
        for grip, rotation in self._easiest_first(options, [rotation for _, rotation in options]):
            tips_on_it = rotations.pose_of(grip.point - FINGERTIP_X_M * rotation[:, 0], rotation)
            for base in itertools.islice(
                configs_for(config, side, tips_on_it, self.max_x_m), bases
            ):
                if grasp := self.deepest_grasp(base, side, tips_on_it, grip.width):
                    yield grasp
                    break

    def deepest_grasp(
        self, base: Configuration, side: str, tips_on_it: np.ndarray, width_m: float
    ) -> Grasp | None:
        """`tips_on_it` is the hand's pose with its fingertips at the grip."""
        ahead = tips_on_it[:3, 0]
        for overshoot_m, spare_m in itertools.product(_OVERSHOOTS_M, _SPARE_OPENINGS_M):
            pose = shifted(tips_on_it, overshoot_m * ahead)
            at = reaching(with_opening(base, side, width_m + spare_m), side, pose)
            if at is None or self.checker.gap_m(at) < TOUCHING_M:
                continue
            # Nothing but the object may stop the fingers as they close.
            if self.checker.gap_m(with_opening(at, side, width_m + 0.002)) > -0.0015:
                way_out = self.slide(at, side, -_APPROACH_M * ahead)
                if way_out and self.checker.gap_m(way_out[-1]) > CLEAR_M:
                    return Grasp(way_out[-1], at, width_m)
        return None

    def landing(
        self, config: Configuration, load: Load, corners: np.ndarray, destination: Destination
    ) -> Landing | None:
        """The first that is within the slack or else the nearest, for a load's own `corners`."""
        to_hand = np.linalg.inv(load.in_hand)
        options = list(itertools.product(destination.spots, destination.turns))
        turns = [rotation @ to_hand[:3, :3] for _, rotation in options]
        penalties = np.repeat(0.2 * np.arange(len(destination.spots)), len(destination.turns))
        found: list[Landing] = []
        for spot, rotation in itertools.islice(self._easiest_first(options, turns, penalties), 120):
            turned = corners @ rotation.T
            underside = [*(turned.min(axis=0) + turned.max(axis=0))[:2] / 2, turned[:, 2].min()]
            pose = rotations.pose_of(spot - underside, rotation) @ to_hand
            if way_in := self._way_in(config, load, pose, destination):
                shortfall_m = math.dist(hand_pose(way_in[-1], load.side)[:3, 3], pose[:3, 3])
                found.append(Landing(way_in[0], way_in[-1], shortfall_m, spot, rotation))
                if shortfall_m <= destination.slack_m or len(found) == 24:
                    break
        return min(found, key=lambda landing: landing.shortfall_m, default=None)

    def _way_in(
        self, config: Configuration, load: Load, pose: np.ndarray, destination: Destination
    ) -> list[Configuration]:
        entry = destination.entry
        halfway = shifted(pose, entry / 2)
        for base in itertools.islice(configs_for(config, load.side, halfway, self.max_x_m), 6):
            before = reaching(base, load.side, shifted(pose, entry))
            if before is not None and self.checker.gap_m(before, load) > CLEAR_M / 2:
                return [before, *self.slide(before, load.side, -entry, load, destination.margin_m)]
        return []

    def slide(
        self,
        config: Configuration,
        side: str,
        offset: np.ndarray,
        load: Load | None = None,
        until_m: float | None = None,
    ) -> list[Configuration]:
        """Configurations along a straight move of the hand, or none if something is in the way.

        With `until_m`, those before it comes that near to something.
        """
        whole = until_m is None
        start, length_m = hand_pose(config, side), float(np.linalg.norm(offset))
        way: list[Configuration] = []
        done_m, gap_m = 0.0, FAR_M
        while done_m < length_m:
            done_m = min(done_m + (FAR_M if whole else max(gap_m, 0.0015)), length_m)
            following = reaching(config, side, shifted(start, offset * done_m / length_m))
            if (
                following is None
                or np.abs(following - config).max() >= 0.3  # the joints would jump
                or (gap_m := self.checker.gap_m(following, load)) < (until_m or _GRAZING_M)
            ):
                return [] if whole else way
            way.append(config := following)
        return way

    def route(
        self, start: Configuration, goal: Configuration, side: str, load: Load | None
    ) -> list[Configuration]:
        """Waypoints up to `goal`: the first route that is clear, else the clearest."""
        needed_m = (
            min(CLEAR_M, *(self.checker.gap_m(end, load) for end in (start, goal))) - TOUCHING_M
        )
        best, best_gap_m = [goal], -math.inf
        for stops in self._detours(start, goal, side):
            gap_m = FAR_M
            for config in _between([start, *stops, goal]):
                gap_m = min(gap_m, self.checker.gap_m(config, load))
                if gap_m < min(best_gap_m, needed_m):
                    break
            if gap_m >= needed_m:
                return [*stops, goal]
            if gap_m > best_gap_m:
                best, best_gap_m = [*stops, goal], gap_m
        return best

    def _detours(
        self, start: Configuration, goal: Configuration, side: str
    ) -> Iterator[list[Configuration]]:
        def raised(config: Configuration, height_m: float) -> list[Configuration]:
            higher = reaching(config, side, shifted(hand_pose(config, side), height_m * UP))
            return [] if higher is None else [higher]

        yield []
        heights_m = (0.05, 0.1, 0.18, 0.28)
        for height_m in heights_m:
            yield raised(goal, height_m)
            yield raised(start, height_m)
        for first_m, second_m in sorted(itertools.product(heights_m, repeat=2), key=sum):
            yield raised(start, first_m) + raised(goal, second_m)
        overhead = [
            with_arm(end, side, (*_RAISED_ARM[:5], end[ARMS[side]][5])) for end in (start, goal)
        ]
        for height_m in heights_m[:3]:
            yield raised(start, height_m) + overhead + raised(goal, height_m)
        yield overhead
        if self.max_x_m is not None:
            back_m = min(start[0], goal[0]) - 0.2
            backed = [driven(end, back_m - end[0], 0) for end in (start, goal)]
            yield backed
            yield backed[:1] + [driven(end, back_m - end[0], 0) for end in overhead] + overhead[1:]
        if self.checker.is_solid:  # round the head, for which no rule of thumb serves
            generator = np.random.RandomState(0)
            for spread_rad in np.linspace(0.15, 0.8, _RANDOM_DETOURS):
                middle = (start + goal) / 2
                middle[ARMS[side]] += generator.normal(0, spread_rad, 6)
                yield [middle]
                yield [*raised(start, heights_m[0]), middle, *raised(goal, heights_m[0])]

    def _easiest_first(
        self, options: list, turns: list[np.ndarray], penalties: np.ndarray | float = 0
    ) -> Iterator:
        costs = np.array([rotations.angle_between(rotation, self.hand_turn) for rotation in turns])
        return (
            options[i]
            for i in np.argsort(costs + penalties, kind="stable")
            if costs[i] < _MAX_AWKWARDNESS_RAD
        )


def hand_turns(
    closing_axis: np.ndarray, from_down_deg: Sequence[int] = range(-90, 91, 15)
) -> Iterator[np.ndarray]:
    """Orientations that close along an axis. By default, those that do not point upwards."""
    for y in (closing_axis, -closing_axis):
        reference = (0, 0, -1) if abs(y[2]) < 0.95 else (1, 0, 0)
        first = reference - y * (y @ reference)
        first /= np.linalg.norm(first)
        second = np.cross(y, first)
        for angle in np.radians(np.array(from_down_deg)):
            cosine, sine = math.cos(angle), math.sin(angle)
            yield np.column_stack(
                [cosine * first + sine * second, y, sine * first - cosine * second]
            )


def _between(stops: list[Configuration]) -> Iterator[Configuration]:
    for start, end in itertools.pairwise(stops):
        change = np.abs(end - start)
        count = math.ceil(max(change.max() / 0.04, change[BASE].max() / 0.02, 1))
        yield from np.linspace(start, end, count + 1)[1:]
