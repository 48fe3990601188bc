"""Bowls, plates, cups, pen holders and baskets. Each function gives a kind's further shapes."""

import itertools
import math

from manipgym.assets.models.forms import Points, Vector
from manipgym.assets.models.kit import bar, joined, moved
from manipgym.assets.models.prop import Grip, Paint, Parts, Prop
from manipgym.assets.models.shapes.walls import (
    HEXAGON,
    OCTAGON,
    ROUND,
    SQUARE,
    Section,
    grips_across,
    grips_on_rim,
    hollow,
)

Paints = tuple[Paint, Paint, Paint]


def _sized(shares: Points, size: Vector) -> Points:
    """From shares of the radius and of the height."""
    return tuple((r * size[0] / 2, z * size[2]) for r, z in shares)


def _open(section: Section, shares: Points, size: Vector, paint: Paint) -> Prop:
    outer = _sized(shares, size)
    return Prop(hollow(section, outer, paint), grips=grips_on_rim(section, outer))


def _handle(points: Points, thickness: float, paint: Paint) -> Parts:
    """On the left, through (y, z) points."""
    ends = itertools.pairwise((0, y, z) for y, z in points)
    return joined(bar(start, end, thickness, paint) for start, end in ends)


def bowls(size: Vector, paints: Paints) -> list[Prop]:
    slope = 2 * size[2] / size[0]  # so that a wall leans alike in deep and in shallow ones
    return [
        _open(HEXAGON, ((0.94 - 0.4 * slope, 0), (0.94, 1)), size, paints[0]),
        _open(SQUARE, ((0.86 - 0.3 * slope, 0), (0.86, 1)), size, paints[1]),
        _open(Section(12, (0.9, 1.1)), ((0.6, 0), (0.95, 0.45), (1, 1.05)), size, paints[2]),
    ]


def plates(size: Vector, paints: Paints) -> list[Prop]:
    return [
        _open(OCTAGON, ((0.78, 0), (0.97, 1)), size, paints[0]),
        _open(SQUARE, ((0.75, 0), (0.9, 1)), size, paints[1]),
        _open(Section(12, (0.9, 1.15)), ((0.8, 0), (1, 1)), size, paints[2]),
    ]


def cups(size: Vector, paints: Paints) -> list[Prop]:
    """A tapering beaker, a square mug with an angular handle, and a goblet with a round one."""
    radius, height, thickness = size[0] / 2, size[2], size[2] / 12

    def cup(section: Section, shares: Points, paint: Paint, held: float, handle: Points) -> Prop:
        """`held` is the share of the radius at the height where it is gripped."""
        parts = hollow(section, _sized(shares, size), paint, 0.003)
        parts += _handle(
            tuple((radius + y * height, z * height) for y, z in handle), thickness, paint
        )
        grips = grips_across(section, held * radius, 0.6 * height)
        return Prop(parts, grips=tuple(g for g in grips if not handle or abs(g.axis[1]) < 0.6))

    angular = ((-0.03, 0.85), (0.22, 0.85), (0.22, 0.3), (-0.03, 0.3))
    arc = (math.pi * n / 4 for n in range(5))
    looped = tuple((0.22 * math.sin(a), 0.64 + 0.22 * math.cos(a)) for a in arc)
    return [
        cup(ROUND, ((0.74, 0), (1.04, 1)), paints[0], 0.92, ()),
        cup(SQUARE, ((0.9, 0), (0.9, 1)), paints[1], 0.9, angular),
        cup(ROUND, ((0.65, 0), (1, 0.35), (1, 1)), paints[2], 1, looped),
    ]


def upturned_cups(size: Vector, paints: Paints) -> list[Prop]:
    """With their handles away from the robot."""
    height = size[2]
    return [
        Prop(
            moved(cup.parts, (0, 0, cup.vertices()[:, 2].max()), y=180, z=-90),
            grips=tuple(Grip((0, 0, 0.4 * height), (y, x, 0), w) for _, (x, y, _), w in cup.grips),
        )
        for cup in cups(size, paints)
    ]


def pen_holders(size: Vector, paints: Paints) -> list[Prop]:
    shapes = (
        (HEXAGON, ((1, 0), (1, 1))),
        (SQUARE, ((1, 0), (1, 0.95))),
        (Section(12, (1, 1.35)), ((1.1, 0), (1, 1))),
    )
    return [
        Prop(hollow(section, _sized(shares, size), paint))
        for (section, shares), paint in zip(shapes, paints, strict=True)
    ]


def baskets(size: Vector, paints: Paints) -> list[Prop]:
    radius, height = size[0] / 2, size[2]

    def basket(section: Section, shares: Points, paint: Paint) -> Parts:
        return hollow(section, _sized(shares, size), paint, 0.008)

    y = 1.06 * radius - 0.004
    loop = [
        (x, y, height + z) for x, z in ((-0.04, -0.01), (-0.03, 0.03), (0.03, 0.03), (0.04, -0.01))
    ]
    handle = joined(bar(*ends, 0.008, paints[2]) for ends in itertools.pairwise(loop))
    oval = basket(Section(12, (0.94, 1.06)), ((0.97, 0), (1, 1)), paints[2])
    return [
        Prop(basket(OCTAGON, ((0.88, 0), (0.98, 1)), paints[0])),
        Prop(basket(SQUARE, ((0.86, 0), (0.93, 1)), paints[1])),
        Prop(oval + handle + moved(handle, z=180)),
    ]
