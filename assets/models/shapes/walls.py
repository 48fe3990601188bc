"""Containers and solids of any section: round, oval, or with flat sides."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from manipgym.assets.models.forms import Cuboid, Lathe, Points, Prism
from manipgym.assets.models.kit import SEEN_SIDES, SOLID_SIDES, WALL_LIFT_M, WALL_M, box
from manipgym.assets.models.prop import Grip, Paint, Part, Parts

_SAME_WIDTH_M = 0.003
_BELOW_RIM_M = 0.008


class Section(NamedTuple):
    """Seen from above. A radius is measured to the flats, one of which faces x."""

    sides: int = SOLID_SIDES
    stretch: tuple[float, float] = (1.0, 1.0)

    def corners(self, radius: float, z: float) -> np.ndarray:
        angles = math.tau * (np.arange(self.sides) + 0.5) / self.sides
        unit = np.column_stack([np.cos(angles), np.sin(angles)]) / math.cos(math.pi / self.sides)
        return np.column_stack([radius * unit * self.stretch, np.full(self.sides, z)])

    def form(self, profile: Points, *, is_seen: bool) -> Lathe:
        """Twelve sides are drawn as round."""
        if is_seen and self.sides == SOLID_SIDES:
            return Lathe(profile, SEEN_SIDES, self.stretch)
        to_corner = 1 / math.cos(math.pi / self.sides)
        return Lathe(tuple((r * to_corner, z) for r, z in profile), self.sides, self.stretch)


ROUND, SQUARE, HEXAGON, OCTAGON = Section(), Section(4), Section(6), Section(8)


def solid(section: Section, outer: Points, paint: Paint | None) -> Parts:
    """From its (radius, z) points, bottom first."""
    profile = ((0, outer[0][1]), *outer, (0, outer[-1][1]))
    seen = (Part(section.form(profile, is_seen=True), paint, False),) if paint else ()
    (radius, low), (_, high) = outer[0], outer[-1]
    if section.sides == 4 and all(r == radius for r, _ in outer):  # boxes collide faster
        x, y = section.stretch
        return box((2 * radius * x, 2 * radius * y, high - low), None, (0, 0, low)) + seen
    return (Part(section.form(profile, is_seen=False), None, True), *seen)


def hollow(section: Section, outer: Points, paint: Paint, wall: float = WALL_M) -> Parts:
    """A container with a flat floor, from the (radius, z) points of its outside."""
    base = outer[0][0]
    inner = [(r - wall, max(z, wall)) for r, z in reversed(outer)]
    profile = ((0, 0), *outer, *inner, (0.6 * base, wall), (0, wall))
    parts = (Part(section.form(profile, is_seen=True), paint, False),)
    floor = solid(section, ((base, 0), (base, wall)), None)
    if base > 0.1 and section.sides > 4:  # as in `kit.vessel`, for a whole face of contacts
        x, y = 1.3 * base * np.array(section.stretch)
        floor += box((x, y, wall / 2 + 0.0002), None, (0, 0, wall / 2))
    lean_rad = math.atan2(outer[1][0] - base, outer[1][1])
    foot = (base, min(WALL_LIFT_M, wall * (1 - math.sin(lean_rad))))
    bands = itertools.pairwise((foot, *outer[1:]))
    sides = (side for band in bands for side in _sides(section, *band))
    return parts + floor + tuple(_stave(*side, wall, section.sides) for side in sides)


def grips_on_rim(section: Section, outer: Points) -> tuple[Grip, ...]:
    """Across each side of a `hollow`'s wall."""
    return tuple(
        Grip(
            tuple(foot + axes @ (0, height - _BELOW_RIM_M, -WALL_M / 2)), tuple(axes[:, 2]), WALL_M
        )
        for foot, axes, _, height in _sides(section, *outer[-2:])
    )


def grips_across(section: Section, radius: float, z: float, widest: float = 1) -> tuple[Grip, ...]:
    """Across each pair of flats that is at most `widest` apart and faces the other squarely."""
    sides = _sides(section, (radius, 0), (radius, 1))[: section.sides // 2]
    spans = [(axes[:, 2], 2 * foot @ axes[:, 2], foot @ axes[:, 0]) for foot, axes, *_ in sides]
    return tuple(
        Grip((0, 0, z), tuple(axis), float(width))
        for axis, width, skew in spans
        if width <= widest and abs(skew) < 0.002
    )


def _sides(
    section: Section, lower: tuple[float, float], upper: tuple[float, float]
) -> list[tuple[np.ndarray, np.ndarray, Points, float]]:
    """For each: the middle of its foot, its axes (along, up, outwards), its outline and height."""
    low, high, sides = section.corners(*lower), section.corners(*upper), []
    for i in range(section.sides):
        quad = np.array([low[i - 1], low[i], high[i], high[i - 1]])
        foot, along = quad[:2].mean(axis=0), quad[1] - quad[0]
        out = np.cross(along, quad[2] - quad[1])
        axes = np.column_stack([v / math.hypot(*v) for v in (along, np.cross(out, along), out)])
        # Rounded, so that equal sides share a mesh.
        outline = tuple(map(tuple, (((quad - foot) @ axes)[:, :2].round(6) + 0.0).tolist()))
        sides.append((foot, axes, outline, outline[2][1]))
    return sides


def _stave(
    foot: np.ndarray, axes: np.ndarray, outline: Points, height: float, wall: float, sides: int
) -> Part:
    """A box collides faster, and will do unless its corners would jut out at the narrow end."""
    along, up, out = axes.T
    (left, _), (right, _), (top_right, _), (top_left, _) = outline
    if sides < SOLID_SIDES and abs(top_right - right) > _SAME_WIDTH_M:
        return Part(Prism(outline, wall), None, True, foot - wall * out, axes)
    left, right = min(left, top_left), max(right, top_right)
    middle = foot + (left + right) / 2 * along + height / 2 * up - wall / 2 * out
    return Part(Cuboid((right - left, height, wall)), None, True, middle, axes)
