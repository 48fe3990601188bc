"""Perturbations that are laid over a task, several at once: reading, drawing and writing them."""

import dataclasses
import re
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from manipgym._util import choices
from manipgym.registry.libero.ids import CATEGORIES
from manipgym.registry.libero.variants import NOISE_FAMILIES, CameraShift, SensorNoise

VISUAL = ("camera", "light", "background", "noise")
PerturbationRequest = str | Iterable[str] | Mapping[str, Any]
"""What users give as `perturb`."""
ParsedRequest = dict[str, Any]
"""By dimension: its value, or None if that is to be drawn."""

_COUNTS = {"robot": 500, "language": 1000, "light": 1000, "background": 1000, "layout": 1000}
_CAMERA_RANGES = {
    "azimuth_deg": (-180, 180),
    "elevation_deg": (-90, 90),
    "distance_percent": (10, 500),
    "yaw_deg": (-180, 180),
    "pitch_deg": (-90, 90),
}


@dataclass(frozen=True)
class Perturbations:
    """Numbers count from 1. Its text is `info["perturb"]`, which `read_request` reads back."""

    camera: CameraShift | None = None
    robot: int | None = None
    language: int | None = None
    light: int | None = None
    background: int | None = None
    noise: SensorNoise | None = None
    layout: int | None = None

    def overlaid(self, request: ParsedRequest, episode_seed: int) -> "Perturbations":
        values = {name: value or _draw(name, episode_seed) for name, value in request.items()}
        return dataclasses.replace(self, **values)

    @classmethod
    def from_info(cls, info: Mapping[str, Any]) -> "Perturbations":
        return cls(**read_request(info.get("perturb", ""), DIMENSIONS))

    def __str__(self) -> str:
        def text(value: Any) -> str:
            return ":".join(map(str, [value] if isinstance(value, int) else vars(value).values()))

        return ",".join(f"{name}={text(value)}" for name, value in vars(self).items() if value)


DIMENSIONS = tuple(field.name for field in dataclasses.fields(Perturbations))


def read_request(given: PerturbationRequest | None, dimensions: Collection[str]) -> ParsedRequest:
    if not isinstance(given, Mapping):
        items = (re.split("=", str(item), maxsplit=1) for item in choices.names(given or ()))
        given = {name: value[0] if value else None for name, *value in items}
    request: ParsedRequest = {}
    for typed, value in given.items():
        name = choices.choose("perturbation", typed, [*dimensions, "all"])
        if name == "all":
            request = {each: None for each in dimensions if each in CATEGORIES} | request
        else:
            request[name] = None if value is None else _read(name, value)
    return request


def _read(name: str, value: Any) -> Any:
    if isinstance(value, CameraShift | SensorNoise):
        value = dataclasses.astuple(value)
    if name == "camera" and isinstance(value, Mapping):
        named = {choices.choose("camera setting", k, _CAMERA_RANGES): v for k, v in value.items()}
        value = dataclasses.astuple(CameraShift(**named))
    parts = list(value) if isinstance(value, tuple | list) else str(value).split(":")
    if name == "camera" and 0 < len(parts) <= len(_CAMERA_RANGES):
        settings = zip(_CAMERA_RANGES.items(), parts, strict=False)
        return CameraShift(*(_number(what, part, *ends) for (what, ends), part in settings))
    if name == "noise" and len(parts) == 2:
        family = choices.choose("noise family", parts[0], NOISE_FAMILIES)
        return SensorNoise(family, _number("The noise's severity", parts[1], 1, 10))
    if name in _COUNTS and len(parts) == 1:
        return _number(name, parts[0], 1, _COUNTS[name])
    form = {"camera": ":".join(_CAMERA_RANGES), "noise": "family:severity"}.get(name, "number")
    raise ValueError(f"Cannot read {value!r} in perturb. Write {name}={form}, or {name} alone.")


def _number(what: str, given: object, lowest: int, highest: int) -> int:
    text = str(given).strip()
    if not re.fullmatch(r"[+-]?\d{1,9}", text) or not lowest <= int(text) <= highest:
        raise ValueError(f"{what} must be a whole number from {lowest} to {highest}, not {text!r}.")
    return int(text)


def _draw(name: str, episode_seed: int) -> Any:
    """Each dimension has its own stream, so that asking for one more changes no other."""
    key = np.random.SeedSequence(episode_seed, spawn_key=(zlib.crc32(f"perturb/{name}".encode()),))
    generator = np.random.RandomState(np.random.PCG64(key))

    def between(lowest: int, highest: int) -> int:
        return int(generator.randint(lowest, highest + 1))

    if name == "noise":
        return SensorNoise.from_level(between(1, 50))
    if name != "camera":
        return between(1, _COUNTS[name])
    # LIBERO-plus's three kinds of move, over its ranges.
    kinds = (
        CameraShift(between(-75, 75), 15 * between(0, 1)),
        CameraShift(distance_percent=between(115, 200)),
        CameraShift(yaw_deg=between(-10, 10), pitch_deg=between(-10, 10)),
    )
    return kinds[between(0, 2)]
