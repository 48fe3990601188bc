"""What a prop is. Its frame has z up, and its origin in the middle of its underside."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from manipgym.assets.models.forms import Form, Vector, vertices_of


class Paint(NamedTuple):
    rgb: Vector
    pattern: str = ""
    """One of `patterns.PATTERNS`, which `rgb` tints."""
    repeats_per_m: float = 2.0
    shine: float = 0.15
    varies: bool = False
    """Whether each instance of the prop has a colour of its own here."""


SURFACE = Paint((0.0, 0.0, 0.0), "surface")
"""Stands for the work surface's paint, which the room's background decides."""


@dataclass(frozen=True, eq=False)
class Part:
    """Visible if it has paint. If it is solid, it collides as its convex hull."""

    form: Form
    paint: Paint | None
    solid: bool
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    is_bulk: bool = False
    """Whether it too collides, in a world where the robot's body and all furniture do."""

    def vertices(self) -> np.ndarray:
        return vertices_of(self.form) @ self.rotation.T + self.position


Parts = tuple[Part, ...]


class Grip(NamedTuple):
    """A place where two fingers can close, along `axis`, on something `width` across."""

    point: Vector
    axis: Vector
    width: float


@dataclass(frozen=True, eq=False)
class Link:
    """Parts on a hinge (radians) or a slide (metres), in the prop's frame at joint value 0."""

    name: str
    parts: Parts
    anchor: Vector
    axis: Vector
    limits: tuple[float, float]
    mass_kg: float
    friction: float
    slides: bool = False
    start: float = 0.0
    counterweighted: bool = False
    follows: tuple[str, float] | None = None
    """Another link, and the ratio at which a linkage ties this one to it."""
    grips: tuple[Grip, ...] = ()


class Kind(NamedTuple):
    """What a prop's further shapes are made from."""

    name: str
    """One of `shapes.kinds.KINDS`."""
    size: Vector
    """Of its body, without any handle or cap."""
    paint: Paint


@dataclass(frozen=True, eq=False)
class Prop:
    parts: Parts
    mass_kg: float = 0.1
    grips: tuple[Grip, ...] = ()
    links: tuple[Link, ...] = ()
    hue_range: float = 0.5
    """How far round the colour circle its instances' colours lie; small for natural things."""
    oiled: bool = False
    """Whatever touches it slides, however rough that is itself."""
    kind: Kind | None = None

    def vertices(self) -> np.ndarray:
        parts = (*self.parts, *(part for link in self.links for part in link.parts))
        return np.vstack([part.vertices() for part in parts])
