"""Ways to say where an object goes."""

from collections.abc import Iterable, Sequence

import numpy as np

from manipgym.assets.models.kit import turn
from manipgym.experts.lift2.search import Destination
from manipgym.experts.lift2.skills import Skills, Where
from manipgym.experts.poses import UP

ANY_YAW = range(0, 360, 15)
UPRIGHT = (np.eye(3),)


def turns_of(poses: Iterable[np.ndarray], yaws_deg: Iterable[float] = ANY_YAW) -> list[np.ndarray]:
    return [turn(z=yaw) @ pose for pose in poses for yaw in yaws_deg]


def tumbled(tilt_deg: float) -> list[np.ndarray]:
    """For things that may land any way up."""
    return [np.eye(3), *(turn(y=tilt_deg) @ turn(z=yaw) for yaw in range(0, 360, 90))]


def into(
    target: str,
    spots_m: Sequence[tuple[float, float]] = ((0, 0),),
    *,
    floor_m: float = 0.006,
    poses: Iterable[np.ndarray] = UPRIGHT,
    yaws_deg: Iterable[float] = ANY_YAW,
    over_m: float = 0.02,
    **settings: float,
) -> Where:
    """Down from `over_m` above the target. Spots, the floor and yaws are in the target's frame."""
    turns = turns_of(poses, yaws_deg)

    def destination(skills: Skills) -> Destination:
        shape = skills.shapes[target]
        spots = [skills.point_on(target, (*spot, floor_m)) for spot in spots_m]
        entry = (shape.corners()[:, 2].max() + over_m - spots[0][2]) * UP
        return Destination(spots, [shape.rotation @ each for each in turns], entry, **settings)

    return destination


def at(
    spot: Sequence[float] | np.ndarray,
    entry: np.ndarray = 0.03 * UP,
    turns: Sequence[np.ndarray] = tuple(turns_of(UPRIGHT)),
    **settings: float,
) -> Where:
    """In the world frame."""
    destination = Destination([np.array(spot)], turns, entry, **settings)
    return lambda _: destination
