"""Building props from parts. `at` is the middle of a shape's underside, and angles are degrees."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from manipgym.assets.models.forms import Cuboid, Form, Lathe, Points, Prism, Rod, Scan, Vector
from manipgym.assets.models.prop import Grip, Paint, Part, Parts

ORIGIN = (0.0, 0.0, 0.0)
X, Y, Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
WHITE, BLACK = Paint((0.93, 0.93, 0.92), shine=0.3), Paint((0.07, 0.07, 0.08), shine=0.3)
STEEL, GREY = Paint((0.68, 0.69, 0.71), shine=0.7), Paint((0.4, 0.41, 0.42))
SEEN_SIDES, SOLID_SIDES = 28, 12
WALL_M = 0.004
# Walls start this far up, so that only an object's base touches what it stands on.
WALL_LIFT_M = 0.0015


def colour(red: float, green: float, blue: float, pattern: str = "", repeats: float = 8) -> Paint:
    """A paint that differs between a prop's instances."""
    return Paint((red, green, blue), pattern, repeats, shine=0.3, varies=True)


def turn(x: float = 0, y: float = 0, z: float = 0) -> np.ndarray:
    """About x, then y, then z."""
    (cx, sx), (cy, sy), (cz, sz) = (
        (math.cos(a), math.sin(a)) for a in map(math.radians, (x, y, z))
    )
    return np.array(
        [
            [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
            [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
            [-sy, cy * sx, cy * cx],
        ]
    )


def moved(parts: Parts, to: Vector = ORIGIN, x: float = 0, y: float = 0, z: float = 0) -> Parts:
    """Turned about the origin, then shifted."""
    rotation = turn(x, y, z)
    return tuple(
        dataclasses.replace(p, position=rotation @ p.position + to, rotation=rotation @ p.rotation)
        for p in parts
    )


def joined(groups: Iterable[Parts]) -> Parts:
    return tuple(part for group in groups for part in group)


def around(parts: Parts, count: int) -> Parts:
    return joined(moved(parts, z=360 * index / count) for index in range(count))


def visual(parts: Parts) -> Parts:
    """Without collisions, for detail that would cost contacts and change nothing."""
    return tuple(
        dataclasses.replace(part, solid=False, is_bulk=False) for part in parts if part.paint
    )


def bulk(parts: Parts) -> Parts:
    """With collisions only where the robot's body has them: for that, and what it may run into."""
    return tuple(dataclasses.replace(p, solid=False, is_bulk=p.solid or p.is_bulk) for p in parts)


def box(size: Vector, paint: Paint | None, at: Vector = ORIGIN) -> Parts:
    return (Part(Cuboid(size), paint, True, np.add(at, (0, 0, size[2] / 2))),)


def bar(start: Vector, end: Vector, thickness: float, paint: Paint | None) -> Parts:
    """Of square section."""
    return _between(start, end, Cuboid((thickness, thickness, math.dist(start, end))), paint)


def rod(start: Vector, end: Vector, thickness: float, paint: Paint | None) -> Parts:
    """Round, and so smooth to slide along."""
    return _between(start, end, Rod(thickness / 2, math.dist(start, end)), paint)


def _between(start: Vector, end: Vector, upright: Form, paint: Paint | None) -> Parts:
    x, y, z = np.subtract(end, start)
    tilt, heading = math.atan2(math.hypot(x, y), z), math.atan2(y, x)
    middle = (start[0] + x / 2, start[1] + y / 2, start[2] + z / 2)
    return moved(
        (Part(upright, paint, True),), middle, y=math.degrees(tilt), z=math.degrees(heading)
    )


def wire(points: Sequence[Vector], thickness: float, paint: Paint) -> Parts:
    return visual(joined(bar(*ends, thickness, paint) for ends in itertools.pairwise(points)))


def lathe(
    outer: Points, paint: Paint | None, at: Vector = ORIGIN, stretch: tuple[float, float] = (1, 1)
) -> Parts:
    """A round solid from its (radius, z) points, bottom first."""
    profile = ((0, outer[0][1]), *outer, (0, outer[-1][1]))
    solid = Part(Lathe(profile, SOLID_SIDES, stretch), None, True)
    seen = (Part(Lathe(profile, SEEN_SIDES, stretch), paint, False),) if paint else ()
    return moved((solid, *seen), at)


def cylinder(radius: float, height: float, paint: Paint | None, at: Vector = ORIGIN) -> Parts:
    return lathe(((radius, 0), (radius, height)), paint, at)


def blob(size: Vector, paint: Paint, at: Vector = ORIGIN) -> Parts:
    """An ellipsoid, without collisions."""
    angles = np.linspace(0, np.pi, 9)
    profile = tuple((math.sin(a) / 2, size[2] * (1 - math.cos(a)) / 2) for a in angles)
    return moved((Part(Lathe(profile, 12, size[:2]), paint, False),), at)


def prism(outline: Points, height: float, paint: Paint | None, at: Vector = ORIGIN) -> Parts:
    return moved((Part(Prism(outline, height), paint, True),), at)


def rounded(size: Vector, radius: float, paint: Paint, at: Vector = ORIGIN) -> Parts:
    """A box that is seen with rounded corners."""
    outline = tuple(
        (
            side_x * (size[0] / 2 - radius) + radius * math.cos(angle),
            side_y * (size[1] / 2 - radius) + radius * math.sin(angle),
        )
        for quarter, (side_x, side_y) in enumerate(((1, 1), (-1, 1), (-1, -1), (1, -1)))
        for angle in (quarter + np.linspace(0, 1, 6)) * np.pi / 2
    )
    return visual(prism(outline, size[2], paint, at)) + box(size, None, at)


def scan(mesh: str, texture: str, size: Vector, *, y_up: bool = False) -> Parts:
    """`texture` lies in the folder above the mesh's."""
    form = Scan(mesh, f"{mesh.rsplit('/', 2)[0]}/{texture}", size, y_up)
    return (Part(form, Paint((1, 1, 1), varies=True), False, np.array([0, 0, size[2] / 2])),)


def tube(inner: float, outer: float, height: float, sides: int = 8) -> Parts:
    """Invisible staves around a bore."""
    stave = (outer - inner, 2 * outer * math.tan(math.pi / sides), height)
    return around(box(stave, None, ((inner + outer) / 2, 0, 0)), sides)


def washer(inner: float, outer: float, height: float, paint: Paint, sides: int = 28) -> Parts:
    """Without collisions."""
    profile = ((inner, 0), (outer, 0), (outer, height), (inner, height), (inner, 0))
    return (Part(Lathe(profile, sides), paint, False),)


def vessel(base: float, rim: float, height: float, paint: Paint, wall: float = WALL_M) -> Parts:
    """A round container with a flat base and a straight wall. `base` and `rim` are outer radii."""
    inside = ((rim - wall, height), (base - wall, wall), (0.6 * base, wall), (0, wall))
    seen = Lathe(((0, 0), (base, 0), (rim, height), *inside), SEEN_SIDES)
    run, rise = rim - base, height - WALL_LIFT_M
    lean_rad = math.atan2(run, rise)
    sink = wall / 2 * math.sin(lean_rad)
    stave = box((wall, 2 * rim * math.tan(math.pi / SOLID_SIDES), math.hypot(run, rise)), None)
    # However far a stave leans, its foot makes no ledge on the floor inside.
    foot = (base - wall / 2, 0, min(WALL_LIFT_M + sink, wall - sink))
    staves = around(moved(stave, foot, y=math.degrees(lean_rad)), SOLID_SIDES)
    # MuJoCo finds a whole face of contacts between boxes, but often one point on other shapes.
    slab = (1.3 * base, 1.3 * base, wall / 2 + 0.0002)
    floor = box(slab, None, (0, 0, wall / 2)) if base > 0.1 else ()
    return (Part(seen, paint, False), *cylinder(base, wall, None), *floor, *staves)


def rim_grips(base: float, rim: float, height: float) -> tuple[Grip, ...]:
    """Across the wall of a `vessel`."""
    lean_rad, below = math.atan2(rim - base, height - WALL_LIFT_M), 0.008
    sine, cosine = math.sin(lean_rad), math.cos(lean_rad)
    point = (rim - WALL_M / 2 - below * sine, 0, height - below * cosine)
    turns = (turn(z=360 * index / SOLID_SIDES) for index in range(SOLID_SIDES))
    return tuple(Grip(tuple(t @ point), tuple(t @ (cosine, 0, -sine)), WALL_M) for t in turns)


def crate(
    size: Vector, paint: Paint | None, wall: float = 0.006, cells: tuple[int, int] = (1, 1)
) -> Parts:
    """An open box, divided into cells."""
    x, y, z = size
    across, along = (
        np.linspace(-1, 1, n + 1) * (side - wall) / 2 for n, side in zip(cells, size, strict=False)
    )
    return (
        box((x, y, wall), paint)
        + joined(box((wall, y, z - wall), paint, (at, 0, wall)) for at in across)
        # A little lower and shorter, so that no two faces lie in one plane.
        + joined(box((x - wall, wall, z - 1.1 * wall), paint, (0, at, wall)) for at in along)
    )


def wire_crate(size: Vector, paint: Paint, spacing: float = 0.025) -> Parts:
    x, y, z = size[0] / 2, size[1] / 2, size[2]
    hoops = [[(-x, -y, h), (x, -y, h), (x, y, h), (-x, y, h), (-x, -y, h)] for h in (z / 2, z)]
    for at in np.linspace(-x, x, round(2 * x / spacing) + 1):
        hoops.append([(at, -y, z), (at, -y, 0.003), (at, y, 0.003), (at, y, z)])
    for at in np.linspace(-y, y, round(2 * y / spacing) + 1)[1:-1]:
        hoops.append([(-x, at, z), (-x, at, 0.005), (x, at, 0.005), (x, at, z)])
    return crate(size, None) + joined(wire(hoop, 0.003, paint) for hoop in hoops)


def round_grips(width: float, z: float, sides: int = SOLID_SIDES) -> tuple[Grip, ...]:
    """Across each pair of flats of something round that stands at the origin."""
    axes = (tuple(turn(z=360 * index / sides)[:, 0]) for index in range(sides // 2))
    return tuple(Grip((0, 0, z), axis, width) for axis in axes)
