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
"""LIBERO-plus's dimensions that any robot can have."""
LOOKS = (*VISUAL, "occlusion", "brightness")
"""Those that change only the pictures, so that an episode can be drawn again under them."""
OF_THE_START = ("robot", "layout", "displace", "distractors")
"""Those that a saved moment cannot change."""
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
class Amount:
    """A perturbation that is one number. At `neutral`, the episode is the plain one."""

    unit: str
    neutral: float
    limits: tuple[float, float]
    drawn: tuple[float, float]
    """The range of the value that its name alone stands for."""
    is_whole: bool = False

    def read(self, name: str, given: object) -> float:
        text = str(given).strip().lower().removesuffix(self.unit).strip()
        digits = r"\d{1,9}(\.0*)?" if self.is_whole else r"(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
        lowest, highest = self.limits
        if not re.fullmatch(rf"\+?{digits}", text) or not lowest <= float(text) <= highest:
            raise ValueError(
                f"{name} must be a {'whole ' * self.is_whole}number from {lowest:g} to "
                f"{highest:g} ({self.unit}), not {given!r}."
            )
        return int(float(text)) if self.is_whole else float(text)

    def draw(self, generator: np.random.RandomState) -> float:
        lowest, highest = self.drawn
        if self.is_whole:
            return int(generator.randint(int(lowest), int(highest) + 1))
        if self.neutral:  # a factor is as likely to halve as to double
            return round(lowest * (highest / lowest) ** generator.uniform(), 2)
        return round(generator.uniform(lowest, highest), 2)


@dataclass(frozen=True)
class Choice:
    """A perturbation that is one of a few words."""

    neutral: str
    drawn: tuple[str, ...]
    """The others."""

    def read(self, name: str, given: object) -> str:
        return choices.choose(name, given, (self.neutral, *self.drawn))

    def draw(self, generator: np.random.RandomState) -> str:
        return self.drawn[generator.randint(len(self.drawn))]


def _of(record: Amount | Choice) -> Any:
    return dataclasses.field(default=None, metadata={"record": record})


@dataclass(frozen=True)
class Perturbations:
    """None is neutral. Its text is `info["perturb"]`, which `read_request` reads back."""

    # LIBERO-plus's seven, whose numbers count variants from 1.
    camera: CameraShift | None = None
    robot: int | None = None
    language: int | None = None
    light: int | None = None
    background: int | None = None
    noise: SensorNoise | None = None
    layout: int | None = None

    displace: float | None = _of(Amount("cm", 0, (0, 50), (2, 10)))
    distractors: int | None = _of(Amount("objects", 0, (0, 8), (1, 5), is_whole=True))
    mass: float | None = _of(Amount("times", 1, (0.05, 20), (0.5, 2)))
    friction: float | None = _of(Amount("times", 1, (0.05, 5), (0.5, 2)))
    action_delay: int | None = _of(Amount("steps", 0, (0, 60), (1, 4), is_whole=True))
    observation_delay: int | None = _of(Amount("steps", 0, (0, 60), (1, 4), is_whole=True))
    action_noise: float | None = _of(Amount("full steps", 0, (0, 1), (0.02, 0.2)))
    shove: float | None = _of(Amount("cm", 0, (0, 50), (2, 10)))
    occlusion: float | None = _of(Amount("share of the image", 0, (0, 1), (0.05, 0.3)))
    brightness: float | None = _of(Amount("times", 1, (0, 4), (0.5, 2)))
    prompt: str | None = _of(Choice("own", ("blank", "other")))

    def overlaid(self, request: ParsedRequest, episode_seed: int) -> "Perturbations":
        values = {
            name: None if name in RECORDS and value == RECORDS[name].neutral else value
            for name, value in drawn(request, episode_seed).items()
        }
        return dataclasses.replace(self, **values)

    @classmethod
    def from_info(cls, info: Mapping[str, Any]) -> "Perturbations":
        return cls(**read_request(info.get("perturb", ""), DIMENSIONS))

    @property
    def active(self) -> dict[str, Any]:
        """The values that are not neutral, by name."""
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def disturbs_steps(self) -> bool:
        return bool(self.action_delay or self.observation_delay or self.action_noise or self.shove)

    def __str__(self) -> str:
        def text(value: Any) -> str:
            parts = vars(value).values() if dataclasses.is_dataclass(value) else [value]
            return ":".join(str(part).removesuffix(".0") for part in parts)

        return ",".join(f"{name}={text(value)}" for name, value in self.active.items())


DIMENSIONS = tuple(field.name for field in dataclasses.fields(Perturbations))
RECORDS: dict[str, Amount | Choice] = {
    field.name: field.metadata["record"]
    for field in dataclasses.fields(Perturbations)
    if field.metadata
}
"""Those beyond LIBERO-plus's, which both robots have."""


def drawn(request: ParsedRequest, seed: int) -> ParsedRequest:
    """With nothing left open."""
    return {name: _draw(name, seed) if value is None else value for name, value in request.items()}


def stream(seed: int, name: str, *numbers: int) -> np.random.RandomState:
    """Each name has its own, so that asking for one more perturbation changes no other."""
    key = zlib.crc32(f"perturb/{name}".encode()), *numbers
    return np.random.RandomState(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=key)))


def read_looks(given: PerturbationRequest | None) -> ParsedRequest:
    """For drawing stored episodes again."""
    request = read_request(given, DIMENSIONS, everything=VISUAL)
    if others := [name for name in request if name not in LOOKS]:
        raise ValueError(
            f"A stored episode can get another look, but {' and '.join(others)} would change more "
            f"than that. Choose from {', '.join(LOOKS)}, or record new episodes with perturb."
        )
    return request


def read_request(
    given: PerturbationRequest | None,
    dimensions: Collection[str],
    everything: Collection[str] = CATEGORIES,
) -> ParsedRequest:
    """The name "all" stands for those of the dimensions that are in `everything`."""
    if not isinstance(given, Mapping):
        items = (re.split("=", str(item), maxsplit=1) for item in choices.names(given or ()))
        given = {name: value[0] if value else None for name, *value in items}
    request: ParsedRequest = {}
    for typed, value in given.items():
        name = choices.choose("perturbation", typed, [*dimensions, "all"])
        if name == "all":
            request = {each: None for each in dimensions if each in everything} | request
        else:
            request[name] = None if value is None else _read(name, value)
    return request


def _read(name: str, value: Any) -> Any:
    if name in RECORDS:
        return RECORDS[name].read(name, value)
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
    generator = stream(episode_seed, name)
    if name in RECORDS:
        return RECORDS[name].draw(generator)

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
