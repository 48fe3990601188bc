"""Where the hand can take hold of an object, worked out from its collision boxes."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from manipgym.envs import mujoco
from manipgym.envs.libero.scenes import root_body
from manipgym.experts.panda.hand import OPEN_M
from manipgym.experts.poses import UP, hand_at, shifted, turn_about

_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_HOLLOW = ("bowl", "mug", "ramekin")
_DEPTH_M = 0.021
"""Any deeper, and the palm meets the object."""
_SHALLOW_DEPTHS_M = {"moka_pot": 0.005}  # by the knob on its lid
_ABOVE_SUPPORT_M = 0.012
_WIDEST_M = 0.072
_TILTS_DEG = (0, 20, -20, 40, -40, 60, -60, 75, -75)


class Grip(NamedTuple):
    pose: np.ndarray
    width_m: float
    penalty_rad: float = 0.0
    press_m: float = 0.0
    """How much further down the hand goes than `pose`, which has to touch nothing."""

    @property
    def openings_m(self) -> tuple[float, ...]:
        """To come in with, from the widest."""
        if not self.width_m:  # a push
            return (0.0,)
        narrow_m = 0.01 * math.ceil(100 * self.width_m + 2)
        if self.press_m:  # a finger that is further out would meet the table first
            return (narrow_m,)
        return (OPEN_M, narrow_m) if narrow_m < OPEN_M else (OPEN_M,)


def corners_of(model: mujoco.MjModel, data: mujoco.MjData, name: str) -> np.ndarray:
    is_part = model.body_rootid[model.geom_bodyid] == model.body(root_body(name)).id
    geoms = np.flatnonzero(is_part & (model.geom_group == 0))
    turns = data.geom_xmat[geoms].reshape(-1, 3, 3)
    local = _CORNERS * model.geom_size[geoms, None]
    return (data.geom_xpos[geoms, None] + local @ turns.transpose(0, 2, 1)).reshape(-1, 3)


def grips_of(kind: str, corners: np.ndarray) -> Iterator[Grip]:
    if kind == "plate":
        yield from _brim_grips(corners)
        return
    if any(word in kind for word in _HOLLOW):
        upright = list(_rim_grips(corners))
        upright += _handle_grips(corners, _rim(corners)[0]) if "mug" in kind else ()
    elif "frypan" in kind:
        upright = list(_handle_grips(corners, np.median(corners, axis=0)))
    else:
        upright = list(_solid_grips(corners, _SHALLOW_DEPTHS_M.get(kind, _DEPTH_M)))
    for grip, tilt_deg, side in itertools.product(upright, _TILTS_DEG, (1, -1)):
        closing = grip.pose[:3, 0]
        pose = hand_at(grip.pose[:3, 3], side * closing, turn_about(closing, tilt_deg) @ -UP)
        yield Grip(pose, grip.width_m, grip.penalty_rad + 1.5 * abs(math.radians(tilt_deg)))
        for roll_deg in (15, -15) if abs(tilt_deg) <= 40 else ():
            rolled = hand_at(
                pose[:3, 3], pose[:3, 0], turn_about(pose[:3, 1], roll_deg) @ pose[:3, 2]
            )
            yield Grip(shifted(rolled, 0.003 * UP), grip.width_m + 0.005, grip.penalty_rad + 1.5)


def _directions(count: int, over_deg: float) -> np.ndarray:
    angles = np.radians(np.arange(count) * over_deg / count)
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])


def _rim(corners: np.ndarray) -> tuple[np.ndarray, float]:
    """Its centre and radius."""
    directions = _directions(16, 360)
    top = corners[corners[:, 2] > corners[:, 2].max() - 0.008]
    middle = (top.min(axis=0) + top.max(axis=0)) / 2
    return middle, float(np.median(((top - middle) @ directions.T).max(axis=0)))


def _rim_grips(corners: np.ndarray) -> Iterator[Grip]:
    centre, radius_m = _rim(corners)
    for outwards in _directions(24, 360):
        yield Grip(hand_at(centre + (radius_m - 0.009) * outwards - 0.018 * UP, outwards), 0.012)


def _brim_grips(corners: np.ndarray) -> Iterator[Grip]:
    """Slanted, with one fingertip under the brim."""
    centre, radius_m = _rim(corners)
    for outwards, side in itertools.product(_directions(24, 360), (1, -1)):
        tilt = turn_about(np.cross(UP, outwards), 12)
        point = centre + (radius_m - 0.014) * outwards + 0.009 * UP
        yield Grip(hand_at(point, side * tilt @ outwards, tilt @ -UP), 0.018, press_m=0.012)


def _handle_grips(corners: np.ndarray, middle: np.ndarray) -> Iterator[Grip]:
    """The handle is what lies furthest from the middle."""
    distances_m = np.linalg.norm((corners - middle)[:, :2], axis=1)
    handle = corners[distances_m > 0.85 * distances_m.max()]
    point = (handle.min(axis=0) + handle.max(axis=0)) / 2
    outwards = (point - middle) * (1, 1, 0)
    point = point - 0.05 * outwards
    point[2] = handle[:, 2].max() - 0.012
    yield Grip(hand_at(point, np.cross(outwards, UP)), 0.02, penalty_rad=1.0)


def _solid_grips(corners: np.ndarray, depth_m: float) -> Iterator[Grip]:
    """Across its top, wherever that is narrower than to either side."""
    top_m, bottom_m = corners[:, 2].max(), corners[:, 2].min()
    top = corners[corners[:, 2] > top_m - depth_m - 0.004]
    point = (top.min(axis=0) + top.max(axis=0)) / 2
    point[2] = max(top_m - depth_m, bottom_m + _ABOVE_SUPPORT_M)
    directions = _directions(60, 180)
    widths_m = np.ptp(top @ directions.T, axis=0)
    is_narrowest = widths_m <= np.minimum(np.roll(widths_m, 1), np.roll(widths_m, -1))
    for index in np.flatnonzero(is_narrowest & (widths_m < _WIDEST_M)):
        yield Grip(hand_at(point, directions[index]), widths_m[index])
