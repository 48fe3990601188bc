"""Finding where two hands can hold one object at once, in front of the robot."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from manipgym.assets.models.kit import turn
from manipgym.assets.models.lift2 import FINGERTIP_X_M
from manipgym.assets.models.prop import Grip
from manipgym.envs.jit import rotations
from manipgym.experts.lift2.collisions import Load
from manipgym.experts.lift2.configurations import (
    Configuration,
    hand_pose,
    is_refused,
    other_side,
    reaching,
    with_arm,
    with_opening,
)
from manipgym.experts.lift2.search import CLEAR_M, RELEASE_M, RETREAT_M, Grasp, Search, hand_turns
from manipgym.experts.poses import shifted

_INWARDS = {"left": -1, "right": 1}
# The giving hand's roll, pitch and yaw towards the other arm, in degrees.
_OFFERED_TURNS = list(itertools.product(range(0, 360, 30), (-15, 15, 45, 75), (20, 40, 60)))
_EASIEST_PITCH_DEG, _EASIEST_YAW_DEG = 25, 45
# The object's middle: how far above the lowest that it may be, and how far ahead of the base.
_PLACES_M = list(itertools.product((0, 0.07, 0.15), (0.52, 0.58, 0.46)))
_HANDS_APART_M = 0.024
_GRASPS_TRIED, _OFFERS_TRIED = 150, 3


class Held(NamedTuple):
    """An object in the giving hand. The last three are in the object's frame, to scale."""

    load: Load
    opening_m: float
    middle: np.ndarray
    surface: np.ndarray
    grips: Sequence[Grip]


class Handover(NamedTuple):
    offer: Configuration
    """The giver holds the object out, and the taker has not moved."""
    grasp: Grasp
    taken: Load


def handovers(
    search: Search, config: Configuration, held: Held, lowest_m: float, turns: Sequence[np.ndarray]
) -> Iterator[Handover]:
    """Easiest first, for a taker who is to set the object down in one of `turns`."""
    giver, taker = held.load.side, other_side(held.load.side)
    poses, widths_m = _likely_grasps(held)
    if not len(poses):
        return
    offered = np.array([turn(x, y, _INWARDS[giver] * z) for x, y, z in _OFFERED_TURNS])
    shown = offered @ held.load.in_hand[:3, :3]
    taking = shown @ poses[:, None, :3, :3]  # by grasp, then by offer
    meeting = _awkwardness(offered, giver) + _awkwardness(taking, taker)
    placing = _angles_rad(np.array(turns) @ poses[:, None, :3, :3], search.hand_turn).min(axis=1)
    tips = poses[:, :3, 3] + FINGERTIP_X_M * poses[:, :3, 0]
    leverage = 8 * np.linalg.norm(tips - held.middle, axis=1)

    @functools.cache
    def offer(index: int) -> Configuration | None:
        return _offer(search, config, held, shown[index], lowest_m)

    for index in np.argsort(meeting.min(axis=1) + placing + leverage)[:_GRASPS_TRIED]:
        offers = (offer(each) for each in np.argsort(meeting[index])[: 4 * _OFFERS_TRIED])
        for each in itertools.islice((o for o in offers if o is not None), _OFFERS_TRIED):
            if found := handover_at(search, each, held, poses[index], widths_m[index]):
                yield found
                break


def handover_at(
    search: Search, offer: Configuration, held: Held, tips_on_it: np.ndarray, width_m: float
) -> Handover | None:
    """`tips_on_it` is the taker's pose in the object's frame. The giver has to get away, too."""
    (giver, name, in_hand), taker = held.load, other_side(held.load.side)
    hand = hand_pose(offer, giver)
    with search.checker.keeping(held.load, held.opening_m):
        grasp = search.deepest_grasp(offer, taker, hand @ in_hand @ tips_on_it, width_m)
    if not grasp:
        return None
    taken = Load(taker, name, np.linalg.solve(hand_pose(grasp.at, taker), hand @ in_hand))
    opened = with_opening(grasp.at, giver, held.opening_m + RELEASE_M)
    with search.checker.keeping(taken, width_m):
        way_out = search.slide(opened, giver, -RETREAT_M * hand[:3, 0])
    return Handover(offer, grasp, taken) if way_out else None


def _offer(
    search: Search, config: Configuration, held: Held, rotation: np.ndarray, lowest_m: float
) -> Configuration | None:
    giver = held.load.side
    folded = with_arm(with_opening(config, giver, held.opening_m), giver, np.zeros(6))
    for above_m, ahead_m in _PLACES_M:
        middle = np.array([config[0] + ahead_m, -config[1], lowest_m + above_m])
        pose = rotations.pose_of(middle - rotation @ held.middle, rotation)
        hand = pose @ np.linalg.inv(held.load.in_hand)
        ends = hand, shifted(hand, -RETREAT_M * hand[:3, 0])
        found, backed = (reaching(folded, giver, end) for end in ends)
        if found is None or backed is None or is_refused(backed):
            continue
        with search.checker.keeping(None):
            if search.checker.gap_m(found, held.load) > CLEAR_M:
                return found
    return None


def _likely_grasps(held: Held) -> tuple[np.ndarray, np.ndarray]:
    """The taker's poses in the object's frame, and their grips' widths, by a quick, rough test."""
    options = [
        (rotations.pose_of(grip.point - FINGERTIP_X_M * rotation[:, 0], rotation), grip.width)
        for grip in held.grips
        for rotation in hand_turns(np.array(grip.axis), range(0, 360, 30))
    ]
    poses, widths_m = map(np.array, zip(*options, strict=True))
    giving = _outline(np.linalg.inv(held.load.in_hand)[None], np.array([held.opening_m]))
    distances_m = np.linalg.norm(_outline(poses, widths_m)[:, :, None] - giving, axis=-1)
    is_clear = distances_m.min(axis=(1, 2)) > _HANDS_APART_M
    poses, widths_m = poses[is_clear], widths_m[is_clear]
    x, y, z = np.abs((held.surface - poses[:, None, :3, 3]) @ poses[:, :3, :3]).T
    meets_palm = (x < 0.08) & (y < 0.085) & (z < 0.03)
    meets_finger = (x < FINGERTIP_X_M) & (y > widths_m / 2 + 0.003) & (y < 0.06) & (z < 0.008)
    is_clear = ~(meets_palm | meets_finger).any(axis=0)
    return poses[is_clear], widths_m[is_clear]


def _outline(poses: np.ndarray, openings_m: np.ndarray) -> np.ndarray:
    """For each hand, points along its fingers, its crossbar and its camera."""
    fingers = [(x, side, 0, 1) for x in (0.1, 0.13, FINGERTIP_X_M) for side in (-1, 1)]
    crossbar = [(0.055, y, 0, 1) for y in np.linspace(-0.08, 0.08, 5)]
    camera = [(x, y, z, 1) for x in (0.045, 0.075) for y in (-0.015, 0.015) for z in (0.06, 0.09)]
    points = np.tile(fingers + crossbar + camera, (len(poses), 1, 1))
    points[:, : len(fingers), 1] *= openings_m[:, None] / 2 + 0.005
    return (points @ poses.swapaxes(1, 2))[..., :3]


def _awkwardness(turns: np.ndarray, side: str) -> np.ndarray:
    """Where a hand points matters more than how it is rolled."""
    easiest = turn(y=_EASIEST_PITCH_DEG, z=_INWARDS[side] * _EASIEST_YAW_DEG)
    pointing_rad = np.arccos((turns[..., 0] @ easiest[:, 0]).clip(-1, 1))
    return pointing_rad + 0.2 * _angles_rad(turns, easiest)


def _angles_rad(turns: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.arccos((((turns * other).sum(axis=(-2, -1)) - 1) / 2).clip(-1, 1))
