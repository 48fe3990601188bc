"""The robot's 19 drive targets as a whole: where they put a hand, and which put it somewhere.

The experts never turn the base, so the world's axes are those of both arms.
"""

import math
from collections.abc import Iterator

import numpy as np

from manipgym.assets.models.lift2 import ARM_MOUNTS, FINGER_TRAVEL_M
from manipgym.envs.ebench import kinematics
from manipgym.envs.ebench.robot import ARMS, FINGERS, SIDES
from manipgym.experts.poses import shifted

Configuration = np.ndarray

_WRIST_BEHIND_M = 0.1
_MAX_WRIST_YAW_RAD = 1.35  # short of the singularity at a right angle
_MAX_ELBOW_RAD = 2.75  # short of a straight arm
# Where the wrist may be from its arm's base, as distance and bearing, best first.
_WRIST_PLACES = [(m, rad) for rad in (0, 0.5, -0.5, 1.0, -1.0) for m in (0.33, 0.25, 0.42)]


def other_side(side: str) -> str:
    return SIDES[1 - SIDES.index(side)]


def _mount(config: Configuration, side: str) -> np.ndarray:
    return np.add(ARM_MOUNTS[side], (config[0], -config[1], 0))


def hand_pose(config: Configuration, side: str) -> np.ndarray:
    return shifted(kinematics.forward(config[ARMS[side]]), _mount(config, side))


def reaching(config: Configuration, side: str, pose: np.ndarray) -> Configuration | None:
    """`config` with one arm moved so that its hand is at a pose in the world."""
    joints = kinematics.inverse(shifted(pose, -_mount(config, side)), config[ARMS[side]])
    if joints is None or abs(joints[4]) > _MAX_WRIST_YAW_RAD or joints[2] > _MAX_ELBOW_RAD:
        return None
    return with_arm(config, side, joints)


def is_refused(config: Configuration) -> bool:
    """Whether a solid robot's IK would not give these joints, since an arm would hit itself."""
    for joints in (config[arm] for arm in ARMS.values()):
        found = kinematics.inverse(kinematics.forward(joints), joints, is_solid=True)
        if found is None or np.abs(found - joints).max() > 0.01:
            return True
    return False


def with_arm(
    config: Configuration, side: str, joints: np.ndarray | tuple[float, ...]
) -> Configuration:
    changed = config.copy()
    changed[ARMS[side]] = joints
    return changed


def with_opening(config: Configuration, side: str, opening_m: float) -> Configuration:
    changed = config.copy()
    changed[FINGERS[side]] = min(opening_m / 2, FINGER_TRAVEL_M)
    return changed


def driven(
    config: Configuration, forward_m: float, left_m: float, max_x_m: float = math.inf
) -> Configuration:
    changed = config.copy()
    changed[:2] = min(config[0] + forward_m, max_x_m), config[1] - left_m
    return changed


def configs_for(
    config: Configuration, side: str, pose: np.ndarray, max_x_m: float | None
) -> Iterator[Configuration]:
    """Ways to reach a pose, with the base no further forward than `max_x_m`, or still if None."""
    bases = [config]
    if max_x_m is not None:
        x, y = pose[:2, 3] - _WRIST_BEHIND_M * pose[:2, 0] - _mount(config, side)[:2]
        is_in_reach = 0.22 < math.hypot(x, y) < 0.4 and x > abs(y) and config[0] <= max_x_m
        bases = bases * int(is_in_reach) + [
            driven(config, x - m * math.cos(rad), y - m * math.sin(rad), max_x_m)
            for m, rad in _WRIST_PLACES
        ]
    return (found for base in bases if (found := reaching(base, side, pose)) is not None)
