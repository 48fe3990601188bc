"""Ways to say where an object goes."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from manipgym.assets.models.kit import turn
from manipgym.experts.lift2.search import Destination
from manipgym.experts.lift2.skills import UP, Skills

ANY_YAW = range(0, 360, 15)
UPRIGHT = (np.eye(3),)
CENTRE = ((0.0, 0.0),)


def turns_of(poses: Iterable[np.ndarray], yaws_deg: Iterable[float] = ANY_YAW) -> list[np.ndarray]:
    return [turn(z=yaw) @ pose for pose in poses for yaw in yaws_deg]


def tumbled(*tilts_deg: float) -> list[np.ndarray]:
    """For things that may land any way up."""
    return [
        np.eye(3),
        *(turn(y=tilt) @ turn(z=yaw) for tilt in tilts_deg for yaw in range(0, 360, 90)),
    ]


def into(
    skills: Skills,
    target: str,
    spots_m: Sequence[tuple[float, float]] = CENTRE,
    *,
    floor_m: float = 0.006,
    poses: Iterable[np.ndarray] = UPRIGHT,
    yaws_deg: Iterable[float] = ANY_YAW,
    slack_m: float = 0.01,
    over_m: float = 0.02,
) -> Callable[[], Destination]:
    """Down from `over_m` above the target. Spots, the floor and yaws are in the target's frame."""
    turns = turns_of(poses, yaws_deg)

    def destination() -> Destination:
        shape = skills.shapes[target]
        spots = [skills.point_on(target, (*spot, floor_m)) for spot in spots_m]
        entry = (shape.corners()[:, 2].max() + over_m - spots[0][2]) * UP
        return Destination(spots, [shape.rotation @ each for each in turns], entry, slack_m)

    return destination


def at(
    spots: Iterable[Sequence[float] | np.ndarray],
    turns: Sequence[np.ndarray],
    entry: np.ndarray = 0.03 * UP,
    **tolerances_m: float,
) -> Callable[[], Destination]:
    """In the world frame."""
    destination = Destination([np.array(spot) for spot in spots], turns, entry, **tolerances_m)
    return lambda: destination
