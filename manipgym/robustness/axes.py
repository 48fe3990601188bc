"""Perturbations as axes: one strength each, from 0, in a stated unit."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from manipgym._util import choices
from manipgym.envs.perturb.perturbations import Perturbations
from manipgym.registry.libero.variants import NOISE_FAMILIES, CameraShift, SensorNoise

_POSES_PER_LEVEL = 100


class Axis(NamedTuple):
    dimension: str
    """Its name in `perturb`."""
    unit: str
    step: float
    highest: float
    value: Callable[[Any], Any] = lambda strength: strength
    """For `perturb`. Those of the camera give one of its settings."""
    is_default: bool = True

    @property
    def levels(self) -> np.ndarray:
        """The strengths that are tried."""
        return (self.step * np.arange(1, round(self.highest / self.step) + 1)).round(6)


AXES = {
    "camera_azimuth": Axis("camera", "degrees", 1, 90, lambda s: {"azimuth_deg": s}),
    "camera_elevation": Axis("camera", "degrees", 1, 45, lambda s: {"elevation_deg": s}),
    "camera_distance": Axis("camera", "% further", 2, 150, lambda s: {"distance_percent": 100 + s}),
    "camera_yaw": Axis("camera", "degrees", 1, 30, lambda s: {"yaw_deg": s}),
    "camera_pitch": Axis("camera", "degrees", 1, 30, lambda s: {"pitch_deg": s}, False),
    "robot": Axis("robot", "rad", 0.1, 0.5, lambda s: round(10 * s - 1) * _POSES_PER_LEVEL + 1),
    **{
        family: Axis(
            *("noise", "severity", 1, 10),
            lambda s, family=family: SensorNoise(family, s),  # type: ignore[misc]
            family in ("gaussian_blur", "fog"),
        )
        for family in NOISE_FAMILIES
    },
    "brightness": Axis("brightness", "% darker", 2, 100, lambda s: round(1 - s / 100, 2)),
    "occlusion": Axis("occlusion", "share of the image", 0.01, 1),
    "displace": Axis("displace", "cm", 0.5, 20),
    "shove": Axis("shove", "cm", 0.5, 20),
    "distractors": Axis("distractors", "objects", 1, 8),
    "mass": Axis("mass", "% heavier", 50, 1900, lambda s: 1 + s / 100),
    "friction": Axis("friction", "% less", 5, 95, lambda s: round(1 - s / 100, 2)),
    "action_delay": Axis("action_delay", "steps", 1, 30),
    "observation_delay": Axis("observation_delay", "steps", 1, 30),
    "action_noise": Axis("action_noise", "full steps", 0.02, 1),
}


def axes_named(given: str | Iterable[str] | None, dimensions: Collection[str]) -> list[str]:
    """In the table's order. A dimension, such as `camera`, stands for all its axes."""
    offered = [name for name, axis in AXES.items() if axis.dimension in dimensions]
    if given is None:
        return [name for name in offered if AXES[name].is_default]
    known = dict.fromkeys([*offered, *(AXES[name].dimension for name in offered), "all"])
    if not (named := {choices.choose("axis", name, known) for name in choices.names(given)}):
        raise ValueError("axes is empty. Name some, such as camera_azimuth,displace.")
    return [name for name in offered if named & {name, AXES[name].dimension, "all"}]


def perturb_text(strengths: Mapping[str, float], variation: int = 0) -> str:
    """`variation` picks one of the robot's poses that are equally far from home."""
    values: dict[str, Any] = {}
    for name, strength in strengths.items():
        axis = AXES[name]
        value = axis.value(int(strength) if strength == int(strength) else float(strength))
        if axis.dimension == "camera":
            value = dataclasses.replace(values.get("camera", CameraShift()), **value)
        values[axis.dimension] = value
    if "robot" in values:
        values["robot"] += variation % _POSES_PER_LEVEL
    return str(Perturbations(**values))
