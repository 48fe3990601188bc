"""Viewpoints, of cameras and of lights."""

import numpy as np

from manipgym.envs.jit.simd import WIDTH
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
    eye["from_world"] = np.column_stack([axes, -(axes * position).sum(axis=1)])
    eye["focal"], eye["height"], eye["width"], eye["perspective"] = focal, height, width, True
    eye["stride"] = (
        -(-width // WIDTH) | 1
    ) * WIDTH  # odd, lest rows compete for the same cache sets
    eye["near"], eye["far"] = clip_m
    return eye
