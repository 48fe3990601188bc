"""An arm's kinematics in closed form. A pose is the 4 x 4 matrix of link 6 in the arm's base."""

import math

import numpy as np

from manipgym.assets.models.lift2 import ARM
from manipgym.envs.ebench.self_collision import hits_itself
from manipgym.envs.jit.kernels import inner_kernel, kernel

POSITION_TOLERANCE_M = 0.005
# EBench's limits are unknown. These hold every recorded pose.
JOINT_RANGES = ((-2.7, 2.7), (-0.3, 3.66), (-0.15, 3.14), (-2.1, 2.1), (-1.75, 1.75), (-4.8, 4.8))

_RANGES = np.array(JOINT_RANGES)
_SHOULDER_X, _SHOULDER_Z = ARM[1].origin[0], ARM[0].origin[2] + ARM[1].origin[2]
_UPPER_ARM = -ARM[2].origin[0]
_FOREARM = math.hypot(ARM[3].origin[0], ARM[3].origin[2])
_FOREARM_RISE_RAD = math.atan2(-ARM[3].origin[2], ARM[3].origin[0])
_TO_WRIST, _TO_HAND = ARM[4].origin[0], ARM[5].origin[0]


def forward(joints: np.ndarray) -> np.ndarray:
    pose = np.empty((4, 4))
    forward_into(joints, pose)
    return pose


def inverse(pose: np.ndarray, near: np.ndarray, is_solid: bool = False) -> np.ndarray | None:
    """The joints within their ranges that reach `pose` with the least move from `near`, if any.

    A solid arm leaves out those with which it would hit itself.
    """
    best, scratch = np.empty(6), np.empty(6)
    return best if inverse_into(pose, near, is_solid, best, scratch) else None


@kernel
def forward_into(joints: np.ndarray, pose: np.ndarray) -> None:
    shoulder, elbow = joints[1], joints[2]
    forearm, pitch = shoulder - elbow - _FOREARM_RISE_RAD, shoulder - elbow - joints[3]
    reach = _SHOULDER_X - _UPPER_ARM * math.cos(shoulder) + _FOREARM * math.cos(forearm)
    height = _SHOULDER_Z + _UPPER_ARM * math.sin(shoulder) - _FOREARM * math.sin(forearm)
    (c1, s1), (cp, sp) = _cos_sin(joints[0]), _cos_sin(pitch)
    (c5, s5), (c6, s6) = _cos_sin(-joints[4]), _cos_sin(joints[5])
    hand = _TO_WRIST + _TO_HAND * c5
    # The rows of the pose in the frame that swings with the arm.
    ahead = (cp * c5, sp * s6 - cp * s5 * c6, cp * s5 * s6 + sp * c6, reach + hand * cp)
    left = (s5, c5 * c6, -c5 * s6, _TO_HAND * s5)
    up = (-sp * c5, sp * s5 * c6 + cp * s6, cp * c6 - sp * s5 * s6, height - hand * sp)
    for i in range(4):
        pose[0, i], pose[1, i] = c1 * ahead[i] - s1 * left[i], s1 * ahead[i] + c1 * left[i]
        pose[2, i], pose[3, i] = up[i], i == 3


@kernel
def inverse_into(
    pose: np.ndarray, near: np.ndarray, is_solid: bool, best: np.ndarray, joints: np.ndarray
) -> bool:
    """`joints` is scratch space."""
    least_move = math.inf
    for side in (1.0, -1.0):  # the wrist may lie behind the arm's base
        for flip in (1.0, -1.0):  # and may be yawed past a right angle
            if _solve_branch(pose, side, flip, joints):
                move = _wind_towards(near, joints)
                if move < least_move and not (is_solid and hits_itself(joints)):
                    least_move = move
                    for i in range(6):
                        best[i] = joints[i]
    return least_move < math.inf


@inner_kernel
def _solve_branch(pose: np.ndarray, side: float, flip: float, joints: np.ndarray) -> bool:
    """With the elbow up. False if the pose is out of reach."""
    xs, ys, zs = pose[0], pose[1], pose[2]
    wrist_x, wrist_y = xs[3] - _TO_HAND * xs[0], ys[3] - _TO_HAND * ys[0]
    joints[0] = math.atan2(side * wrist_y, side * wrist_x)
    c1, s1 = _cos_sin(joints[0])
    ahead = c1 * xs[0] + s1 * ys[0]
    pitch = math.atan2(-flip * zs[0], flip * ahead)
    joints[4] = -math.atan2(c1 * ys[0] - s1 * xs[0], flip * math.hypot(ahead, zs[0]))
    joints[5] = math.atan2(flip * (s1 * xs[2] - c1 * ys[2]), flip * (c1 * ys[1] - s1 * xs[1]))

    reach = side * math.hypot(wrist_x, wrist_y) - _TO_WRIST * math.cos(pitch) - _SHOULDER_X
    height = zs[3] - _TO_HAND * zs[0] + _TO_WRIST * math.sin(pitch) - _SHOULDER_Z
    distance = math.hypot(reach, height)
    cosine = (_UPPER_ARM**2 + _FOREARM**2 - distance**2) / (2 * _UPPER_ARM * _FOREARM)
    inner = math.acos(min(max(cosine, -1.0), 1.0))
    lift = math.atan2(_FOREARM * math.sin(inner), _UPPER_ARM - _FOREARM * math.cos(inner))
    joints[1], joints[2] = math.pi - math.atan2(height, reach) - lift, inner - _FOREARM_RISE_RAD
    joints[3] = joints[1] - joints[2] - pitch
    return distance <= _UPPER_ARM + _FOREARM + POSITION_TOLERANCE_M


@inner_kernel
def _wind_towards(near: np.ndarray, joints: np.ndarray) -> float:
    """Add whole turns to bring each joint into its range and close to `near`.

    Returns the largest move from there, which is infinite if a joint cannot be in range.
    """
    move = 0.0
    for i in range(6):
        low, high = _RANGES[i, 0], _RANGES[i, 1]
        angle = joints[i] + math.tau * np.rint(
            (min(max(near[i], low), high) - joints[i]) / math.tau
        )
        joints[i] = angle + (math.tau if angle < low else -math.tau if angle > high else 0.0)
        move = max(move, abs(joints[i] - near[i]) if low <= joints[i] <= high else math.inf)
    return move


@inner_kernel
def _cos_sin(angle: float) -> tuple[float, float]:
    return math.cos(angle), math.sin(angle)
