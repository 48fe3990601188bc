"""Viewpoints, of cameras and of lights."""

import numpy as np

from manipgym.envs.jit.kernels import kernel
from manipgym.envs.jit.vectors import dot, store, vector
from manipgym.envs.render.cpu.records import EYE


def new_eye(
    position: np.ndarray,
    axes: np.ndarray,
    focal: tuple[float, float],
    height: int,
    width: int,
    clip_m: tuple[float, float],
) -> np.ndarray:
    """`axes` has the world's directions for right, up and ahead as its rows."""
    eye = np.zeros(1, EYE)
    _aim(eye, position, axes, focal, height, width, clip_m)
    return eye


@kernel
def _aim(
    eyes: np.ndarray,
    position: np.ndarray,
    axes: np.ndarray,
    focal: tuple[float, float],
    height: int,
    width: int,
    clip_m: tuple[float, float],
) -> None:
    eye = eyes[0]
    for row in range(3):
        store(eye.from_world[row][:3], vector(axes[row]))
        eye.from_world[row, 3] = -dot(axes[row], position)
    eye.focal[0], eye.focal[1] = focal
    eye.height, eye.width, eye.perspective = height, width, True
    eye.near, eye.far = clip_m
