"""What the numbers in observations and actions mean, for every robot."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import tau

import numpy as np
from gymnasium import spaces


@dataclass(frozen=True)
class Field:
    """Consecutive numbers of a vector. All lie between `-limit` and `limit`."""

    name: str
    size: int
    unit: str
    frame: str
    limit: float


@dataclass(frozen=True)
class VectorSpec:
    fields: tuple[Field, ...]

    @property
    def size(self) -> int:
        return sum(field.size for field in self.fields)

    @property
    def slices(self) -> dict[str, slice]:
        ends = np.cumsum([field.size for field in self.fields]).tolist()
        return {f.name: slice(end - f.size, end) for f, end in zip(self.fields, ends, strict=True)}

    @property
    def is_grip(self) -> np.ndarray:
        """For each number, whether it belongs to a gripper."""
        grips = [field.name.endswith(("gripper", "fingers")) for field in self.fields]
        return np.repeat(grips, [field.size for field in self.fields])

    def space(self) -> spaces.Box:
        limits = np.concatenate([np.full(f.size, f.limit, np.float32) for f in self.fields])
        return spaces.Box(-limits, limits, dtype=np.float32)


@dataclass(frozen=True)
class CameraSpec:
    model_name: str
    default_size: tuple[int, int]


@dataclass(frozen=True)
class RobotSpec:
    """`actions` is by control mode. The first camera is the one that `render` shows."""

    agent_pos: VectorSpec
    actions: Mapping[str, VectorSpec]
    cameras: Mapping[str, CameraSpec]
    control_hz: int


MAX_STEP_M, MAX_TURN_RAD = 0.05, 0.5
"""What 1 stands for in a relative action."""
_REACH_M = 3.0
_GRIPPER = Field("gripper", 1, "above 0 closes, below 0 opens", "none", 1.0)

ARM_STATE = VectorSpec(
    (
        Field("position", 3, "m", "grip point in the world", _REACH_M),
        Field("axis_angle", 3, "rad, up to 2 pi", "hand in the world", tau),
        Field("fingers", 2, "m", "each finger's joint", 0.1),
    )
)
ARM_ACTIONS = {
    "relative": VectorSpec(
        (
            Field("position", 3, "1 is 0.05 m", "world", 1.0),
            Field("axis_angle", 3, "1 is 0.5 rad", "world", 1.0),
            _GRIPPER,
        )
    ),
    "absolute": VectorSpec(
        (
            Field("position", 3, "m", "grip point in the world", _REACH_M),
            Field("axis_angle", 3, "rad", "grip point in the world", tau),
            _GRIPPER,
        )
    ),
}


def clipped(values: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """For a few numbers this is much quicker than `clip`. NaN comes to `high`."""
    return np.fmax(np.fmin(values, high), low)


def within_limits(values: np.ndarray, limits: np.ndarray | float) -> np.ndarray:
    """As float32. Only a simulation that has gone wrong lies outside, or has NaN."""
    return clipped(values, -limits, limits).astype(np.float32)


def axis_angle(quaternion_wxyz: np.ndarray) -> np.ndarray:
    """With the quaternion's sign kept, as in the public datasets, so the angle can exceed pi."""
    w = min(max(float(quaternion_wxyz[0]), -1.0), 1.0)
    sine = np.sqrt(1 - w * w)
    return quaternion_wxyz[1:] * (2 * np.arccos(w) / sine if sine > 0 else 0.0)
