"""One arm's kinematics in closed form. A pose is the 4 x 4 matrix of link 6 in the arm's base frame."""

import math
from collections.abc import Sequence

import numpy as np

from manipgym.assets.models.lift2 import ARM

POSITION_TOLERANCE_M = 0.005
# EBench's limits are unknown. These keep an arm clear of itself, and hold every recorded pose.
JOINT_RANGES = ((-2.7, 2.7), (-0.3, 3.66), (-0.15, 3.14), (-2.1, 2.1), (-1.75, 1.75), (-4.8, 4.8))

_SHOULDER_X, _SHOULDER_Z = ARM[1].origin[0], ARM[0].origin[2] + ARM[1].origin[2]
_UPPER_ARM = -ARM[2].origin[0]
_FOREARM = math.hypot(ARM[3].origin[0], ARM[3].origin[2])
_FOREARM_RISE_RAD = math.atan2(-ARM[3].origin[2], ARM[3].origin[0])
_TO_WRIST, _TO_HAND = ARM[4].origin[0], ARM[5].origin[0]


def forward(joints: Sequence[float] | np.ndarray) -> np.ndarray:
    swing, shoulder, elbow, bend, yaw, roll = map(float, joints)
    forearm, pitch = shoulder - elbow - _FOREARM_RISE_RAD, shoulder - elbow - bend
    reach = _SHOULDER_X - _UPPER_ARM * math.cos(shoulder) + _FOREARM * math.cos(forearm)
    height = _SHOULDER_Z + _UPPER_ARM * math.sin(shoulder) - _FOREARM * math.sin(forearm)
    (c1, s1), (cp, sp), (c5, s5), (c6, s6) = (
        (math.cos(a), math.sin(a)) for a in (swing, pitch, -yaw, roll)
    )
    # The rows of the pose in the frame that swings with the arm.
    ahead = (
        cp * c5,
        sp * s6 - cp * s5 * c6,
        cp * s5 * s6 + sp * c6,
        reach + (_TO_WRIST + _TO_HAND * c5) * cp,
    )
    left = (s5, c5 * c6, -c5 * s6, _TO_HAND * s5)
    up = (
        -sp * c5,
        sp * s5 * c6 + cp * s6,
        cp * c6 - sp * s5 * s6,
        height - (_TO_WRIST + _TO_HAND * c5) * sp,
    )
    pairs = list(zip(ahead, left, strict=True))
    return np.array(
        [[c1 * a - s1 * b for a, b in pairs], [s1 * a + c1 * b for a, b in pairs], up, (0, 0, 0, 1)]
    )


def inverse(pose: np.ndarray, near: Sequence[float] | np.ndarray) -> np.ndarray | None:
    """The joints within their ranges that reach `pose` with the least move from `near`, if any."""
    xs, ys, zs = pose[:3].tolist()
    wrist_x, wrist_y, wrist_z = (row[3] - _TO_HAND * row[0] for row in (xs, ys, zs))
    start, best, least_move = [float(value) for value in near], None, math.inf
    for side in (1, -1):  # the wrist may lie behind the arm's base
        swing = math.atan2(side * wrist_y, side * wrist_x)
        c1, s1 = math.cos(swing), math.sin(swing)
        ahead = c1 * xs[0] + s1 * ys[0]
        left = [c1 * y - s1 * x for x, y in zip(xs, ys, strict=True)]
        for flip in (1, -1):  # and may be yawed past a right angle
            pitch = math.atan2(-flip * zs[0], flip * ahead)
            yaw = -math.atan2(left[0], flip * math.hypot(ahead, zs[0]))
            roll = math.atan2(-flip * left[2], flip * left[1])
            reach = side * math.hypot(wrist_x, wrist_y) - _TO_WRIST * math.cos(pitch)
            bent = _shoulder_and_elbow(
                reach - _SHOULDER_X, wrist_z + _TO_WRIST * math.sin(pitch) - _SHOULDER_Z
            )
            if bent and (
                joints := _in_ranges((swing, *bent, bent[0] - bent[1] - pitch, yaw, roll), start)
            ):
                move = max(abs(new - old) for new, old in zip(joints, start, strict=True))
                if move < least_move:
                    best, least_move = joints, move
    return None if best is None else np.array(best)


def _shoulder_and_elbow(reach: float, height: float) -> tuple[float, float] | None:
    """With the elbow up."""
    distance = math.hypot(reach, height)
    if distance > _UPPER_ARM + _FOREARM + POSITION_TOLERANCE_M:
        return None
    cosine = (_UPPER_ARM**2 + _FOREARM**2 - distance**2) / (2 * _UPPER_ARM * _FOREARM)
    inner = math.acos(min(max(cosine, -1), 1))
    lift = math.atan2(_FOREARM * math.sin(inner), _UPPER_ARM - _FOREARM * math.cos(inner))
    return math.pi - math.atan2(height, reach) - lift, inner - _FOREARM_RISE_RAD


def _in_ranges(angles: Sequence[float], near: Sequence[float]) -> list[float] | None:
    """Each angle moved by whole turns to lie in its range, and as near as it can to `near`."""
    joints = []
    for angle, start, (low, high) in zip(angles, near, JOINT_RANGES, strict=True):
        start = min(max(start, low), high)
        angle = start + math.remainder(angle - start, math.tau)
        angle += math.tau if angle < low else -math.tau if angle > high else 0
        if not low <= angle <= high:
            return None
        joints.append(angle)
    return joints
