"""Turning and chaining 4 x 4 poses inside kernels.

Sums round as NumPy's do on x86-64, by fused multiply-adds in order. Stored episodes replay exactly
only while these last bits stay as they are.
"""

import math
from typing import Any

import numpy as np

from manipgym.envs.kernels import inline_kernel, inner_kernel, multiply_add
from manipgym.envs.vectors import Vector, column


@inner_kernel
def rotation_from(axis_angle: Vector) -> tuple[Vector, Vector, Vector]:
    """The rows of the matrix."""
    angle = _exact_length(axis_angle)
    if not angle:
        return (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    w, gain = math.cos(angle / 2), math.sin(angle / 2) / angle
    x, y, z = gain * axis_angle[0], gain * axis_angle[1], gain * axis_angle[2]
    norm = math.sqrt(_fused_dot((w, x, y, z), (w, x, y, z)))
    w, x, y, z = w / norm, x / norm, y / norm, z / norm
    return (
        (w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z),
    )


@inner_kernel
def turn(pose: np.ndarray, axis_angle: Vector) -> None:
    """About the pose's own origin, in its parent's axes."""
    rotation = rotation_from(axis_angle)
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
