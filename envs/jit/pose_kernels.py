"""Rotations, and turning and chaining 4 x 4 poses, as kernels.

NumPy's products round differently from one processor to the next. These round everywhere as NumPy's
do with AVX-512. Recordings replay exactly only while those last bits stay as they are.
"""

import math
from typing import Any

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel, inner_kernel, kernel, multiply_add
from manipgym.envs.jit.vectors import Vector, column, scale

Rows = tuple[Vector, Vector, Vector]


@kernel
def from_axis_angle(axis_angle: Vector) -> Rows:
    angle = _exact_length(axis_angle)
    x, y, z = scale(axis_angle, math.sin(angle / 2) / angle if angle else 0.0)
    return from_quaternion(math.cos(angle / 2), x, y, z)


@kernel
def from_quaternion(w: float, x: float, y: float, z: float) -> Rows:
    norm = math.sqrt(_fused_dot((w, x, y, z), (w, x, y, z)))
    w, x, y, z = w / norm, x / norm, y / norm, z / norm
    if (w, x, y, z) == (1.0, 0.0, 0.0, 0.0):  # no negative zeros, which would flip an `atan2`
        return (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    return (
        (w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z),
    )


@inner_kernel
def turn(pose: np.ndarray, axis_angle: Vector) -> None:
    """About the pose's own origin, in its parent's axes."""
    rotation = from_axis_angle(axis_angle)
    for j in range(3):
        axis = column(pose, j)
        for i in range(3):
            pose[i, j] = _fused_dot(rotation[i], axis)


@inner_kernel
def chain(pose: np.ndarray, change: np.ndarray) -> None:
    """`pose` becomes `change @ pose`."""
    for j in range(4):
        values = pose[0, j], pose[1, j], pose[2, j], pose[3, j]
        for i in range(4):
            pose[i, j] = _fused_dot(change[i], values)


@inline_kernel
def _fused_dot(a: Any, b: Any) -> float:
    total = 0.0
    for i in range(len(b)):
        total = multiply_add(a[i], b[i], total)
    return total


@inner_kernel
def _exact_length(a: Vector) -> float:
    """Rounded once, like `math.hypot`: what each square and sum loses corrects the root."""
    total, lost = 0.0, 0.0
    for value in a:
        square = value * value
        larger, smaller = max(total, square), min(total, square)
        total += square
        lost += multiply_add(value, value, -square) + (smaller - (total - larger))
    root = math.sqrt(total)
    return root + (multiply_add(-root, root, total) + lost) / (2 * root) if root else 0.0
