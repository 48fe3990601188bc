"""Three-vectors as tuples, which kernels keep in registers."""

from typing import Any

import numpy as np

from manipgym.envs.jit.kernels import inline_kernel

Vector = tuple[Any, Any, Any]


@inline_kernel
def vector(values: Any) -> Vector:
    return values[0], values[1], values[2]


@inline_kernel
def column(matrix: Any, index: int) -> Vector:
    return matrix[0][index], matrix[1][index], matrix[2][index]


@inline_kernel
def store(destination: np.ndarray, a: Vector) -> None:
    destination[0], destination[1], destination[2] = a


@inline_kernel
def copy(source: np.ndarray, destination: np.ndarray) -> None:
    """As many numbers as `destination` holds."""
    for i in range(len(destination)):
        destination[i] = source[i]


@inline_kernel
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline_kernel
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline_kernel
def scale(a: Vector, factor: Any) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline_kernel
def dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline_kernel
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline_kernel
def length(a: Vector) -> Any:
    return np.sqrt(dot(a, a))


@inline_kernel
def rotate(matrix: Any, a: Vector) -> Vector:
    """By the left three columns of `matrix`."""
    return dot(matrix[0], a), dot(matrix[1], a), dot(matrix[2], a)


@inline_kernel
def transform(pose: Any, a: Vector) -> Vector:
    """By a 3 x 4 matrix of rotation and translation."""
    return add(rotate(pose, a), column(pose, 3))
