"""Whether an arm would hit itself, with a capsule for each of its parts, as IK solvers do it."""

import math

import numpy as np

from manipgym.assets.models.lift2 import ARM
from manipgym.envs.jit.kernels import inline_kernel, inner_kernel
from manipgym.envs.jit.vectors import Vector, add, dot, length, scale, subtract

Segment = tuple[Vector, Vector]

_SHOULDER = (ARM[1].origin[0], 0.0, ARM[0].origin[2] + ARM[1].origin[2])
_UPPER_ARM_M, _FOREARM_M, _FOREARM_RISE_M = -ARM[2].origin[0], ARM[3].origin[0], -ARM[3].origin[2]
_TO_WRIST_M, _TO_HAND_M = ARM[4].origin[0], ARM[5].origin[0]
_BAR_RADIUS_M, _BASE_RADIUS_M, _MOTOR_RADIUS_M = 0.025, 0.036, 0.03
_BASE = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.085))
# Two ends in the hand's frame and a radius: the palm, the crossbar, the fingers closed and open.
_HAND = (
    ((0.02, 0.0, 0.0), (0.04, 0.0, 0.0), _MOTOR_RADIUS_M),
    ((0.065, -0.075, 0.0), (0.065, 0.075, 0.0), 0.014),
    *(((0.08, y, 0.0), (0.152, y, 0.0), 0.01) for y in (-0.048, 0.0, 0.048)),
)
_TOLERANCE_M = 0.005
"""Of overlap. A folded arm rests within millimetres of itself, and has to be able to leave."""


@inner_kernel
def hits_itself(joints: np.ndarray) -> bool:
    """Worked out in the frame that swings with the arm's first joint."""
    back, _ = _pitched(joints[1])
    along, above = _pitched(joints[1] - joints[2])
    elbow = subtract(_SHOULDER, scale(back, _UPPER_ARM_M))
    raised = add(elbow, scale(above, _FOREARM_RISE_M))
    wrist = add(raised, scale(along, _FOREARM_M))
    upper_arm = subtract(_SHOULDER, scale(back, 0.03)), elbow
    forearm = add(raised, scale(along, 0.06)), wrist
    if _meets_the_root(forearm, _BAR_RADIUS_M, upper_arm):
        return True

    ahead, up = _pitched(joints[1] - joints[2] - joints[3])
    swivel = add(wrist, scale(ahead, _TO_WRIST_M))
    motor = add(swivel, scale(up, 0.045)), add(swivel, scale(up, 0.07))
    if _meets_the_arm(motor, _MOTOR_RADIUS_M, upper_arm, forearm):
        return True

    left = (0.0, 1.0, 0.0)
    x = subtract(scale(ahead, math.cos(joints[4])), scale(left, math.sin(joints[4])))
    level = add(scale(ahead, math.sin(joints[4])), scale(left, math.cos(joints[4])))
    y = add(scale(level, math.cos(joints[5])), scale(up, math.sin(joints[5])))
    hand = add(swivel, scale(x, _TO_HAND_M))
    for start, end, radius in _HAND:
        part = _in_plane(hand, x, y, start), _in_plane(hand, x, y, end)
        if _meets_the_arm(part, radius, upper_arm, forearm):
            return True
    return False


@inline_kernel
def _pitched(angle: float) -> tuple[Vector, Vector]:
    """The x and z axes, turned about y."""
    cosine, sine = math.cos(angle), math.sin(angle)
    return (cosine, 0.0, -sine), (sine, 0.0, cosine)


@inline_kernel
def _in_plane(origin: Vector, x: Vector, y: Vector, point: Vector) -> Vector:
    return add(origin, add(scale(x, point[0]), scale(y, point[1])))


@inner_kernel
def _meets_the_arm(part: Segment, radius: float, upper_arm: Segment, forearm: Segment) -> bool:
    return _meets_the_root(part, radius, upper_arm) or _meet(part, forearm, radius + _BAR_RADIUS_M)


@inner_kernel
def _meets_the_root(part: Segment, radius: float, upper_arm: Segment) -> bool:
    meets_the_base = _meet(part, _BASE, radius + _BASE_RADIUS_M)
    return meets_the_base or _meet(part, upper_arm, radius + _BAR_RADIUS_M)


@inner_kernel
def _meet(first: Segment, second: Segment, radii: float) -> bool:
    """Whether two segments come that near, less the tolerance."""
    u, v = subtract(first[1], first[0]), subtract(second[1], second[0])
    apart = subtract(first[0], second[0])
    uu, uv, vv, ua, va = dot(u, u), dot(u, v), dot(v, v), dot(u, apart), dot(v, apart)
    s = _share((uv * va - vv * ua) / max(uu * vv - uv * uv, 1e-12))
    t = _share((uv * s + va) / vv)
    s = _share((uv * t - ua) / uu)
    return length(subtract(add(apart, scale(u, s)), scale(v, t))) < radii - _TOLERANCE_M


@inline_kernel
def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)
