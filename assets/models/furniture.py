"""Work surfaces, and what stands about in a room. Fronts face -x, where the robot is."""

import numpy as np

from manipgym.assets.models.forms import Vector
from manipgym.assets.models.kit import (
    BLACK,
    GREY,
    ORIGIN,
    STEEL,
    WHITE,
    bar,
    blob,
    box,
    bulk,
    crate,
    cylinder,
    joined,
    lathe,
    moved,
    rounded,
    scan,
    vessel,
    visual,
    washer,
    wire,
)
from manipgym.assets.models.prop import SURFACE, Paint, Parts, Prop

_TOP_M = 0.035
_OAK, _LEAF = Paint((0.55, 0.36, 0.2), "wood"), Paint((0.35, 0.65, 0.12), "mottle", 15)


def _legs(size: Vector, inset: float, thickness: float, paint: Paint) -> Parts:
    x, y = size[0] / 2 - inset, size[1] / 2 - inset
    corners = ((x, y, 0), (-x, y, 0), (-x, -y, 0), (x, -y, 0))
    return bulk(joined(box((thickness, thickness, size[2]), paint, at) for at in corners))


def table(size: Vector, corner: float = 0.02, legs: Paint = _OAK) -> Prop:
    under = size[2] - _TOP_M
    top = rounded((size[0], size[1], _TOP_M), corner, SURFACE, (0, 0, under))
    return Prop(top + _legs((size[0], size[1], under), 0.06 + corner / 3, 0.05, legs))


def _cupboards(size: Vector, paint: Paint, at: Vector = ORIGIN) -> Parts:
    depth, width, height = size
    count = max(round(width / 0.45), 1)
    door = box((0.016, width / count - 0.012, height - 0.1), paint, (-depth / 2, 0, 0.09))
    door += box((0.02, 0.12, 0.012), STEEL, (-depth / 2 - 0.018, 0, height - 0.08))
    doors = joined(moved(door, (0, width * ((i + 0.5) / count - 0.5), 0)) for i in range(count))
    return moved(box(size, paint) + visual(doors), at)


def worktop(size: Vector) -> Prop:
    """A top alone, for an appliance to stand under."""
    return Prop(box((size[0], size[1], _TOP_M), SURFACE, (0, 0, size[2] - _TOP_M)))


def counter(size: Vector, paint: Paint = WHITE) -> Prop:
    cupboards = _cupboards((size[0] - 0.06, size[1], size[2] - _TOP_M), paint, (0.03, 0, 0))
    return Prop(worktop(size).parts + cupboards)


def _tap(x: float, height: float) -> Parts:
    arch = [
        (x - 0.07 + 0.07 * np.cos(a), 0, height + 0.07 * np.sin(a))
        for a in np.linspace(0, np.pi, 7)
    ]
    return wire([(x, 0, 0), *arch], 0.018, STEEL)


def sink_unit(size: Vector, depth: float, paint: Paint, cells: int = 1) -> Prop:
    """A stretch of counter with a sink, `depth` deep, let into it."""
    x, y, z = size
    strips = joined(
        box((0.07, y, _TOP_M), SURFACE, (side * (x / 2 - 0.035), 0, z - _TOP_M)) for side in (-1, 1)
    )
    basin = moved(
        crate((x - 0.14, y, depth + 0.012), paint, 0.01, (1, cells)), (0, 0, z - depth - 0.01)
    )
    drain = visual(cylinder(0.025, 0.001, STEEL, (0.08, y / 4, z - depth)))
    front = bulk(box((0.02, y, z - _TOP_M), WHITE, (0.06 - x / 2, 0, 0)))
    return Prop(strips + basin + drain + front + moved(_tap(x / 2 - 0.035, 0.16), (0, 0, z)))


BASIN = Prop(
    vessel(0.16, 0.22, 0.11, WHITE, 0.012)
    + visual(cylinder(0.022, 0.014, STEEL))
    + _tap(0.25, 0.15)
)
HOB = Prop(
    box((0.44, 0.6, 0.006), Paint((0.04, 0.04, 0.05), shine=0.8))
    + joined(
        moved(washer(0.075, 0.08, 0.007, GREY), (x, y, 0))
        for x in (-0.1, 0.1)
        for y in (-0.15, 0.15)
    )
)


def checkout(size: Vector, scanner_y: float) -> Prop:
    """Two belts with a scanner plate between them."""
    depth, width, height = size
    rails = joined(
        box((0.04, width, height + 0.012), STEEL, (s * (depth / 2 + 0.02), 0, 0)) for s in (-1, 1)
    )
    plates = ((0.53, 0.002, STEEL), (0.4, 0.003, GREY), (0.36, 0.004, STEEL))
    scanner = joined(box((depth - 0.53 + side, side, rise), paint) for side, rise, paint in plates)
    scanner += box((0.12, 0.22, 0.005), BLACK)
    return Prop(box(size, SURFACE) + rails + visual(moved(scanner, (0, scanner_y, height))))


def shelving(width: float) -> Prop:
    """Boards whose tops are at 0.32, 0.725 and 1.15 m, each with a low rail in front."""
    depth = 0.42
    board = box((depth, width, 0.015), SURFACE, (0, 0, -0.015))
    board += bar((-depth / 2, -width / 2, 0.025), (-depth / 2, width / 2, 0.025), 0.006, BLACK)
    boards = joined(moved(board, (0, 0, z)) for z in (0.32, 0.725, 1.15))
    return Prop(boards + _legs((depth, width, 1.3), 0, 0.025, BLACK))


def cabinet(size: Vector, paint: Paint = _OAK) -> Prop:
    return Prop(bulk(_cupboards(size, paint)))


def chair(paint: Paint) -> Prop:
    seat = rounded((0.42, 0.44, 0.06), 0.12, paint, (0, 0, 0.36))
    back = rounded((0.06, 0.44, 0.3), 0.029, paint, (0.2, 0, 0.42))
    return Prop(bulk(seat + back + _legs((0.42, 0.44, 0.36), 0.07, 0.03, BLACK)))


def rug(depth: float, width: float, paint: Paint) -> Prop:
    return Prop(visual(box((depth, width, 0.008), paint)))


def potted_plant(height: float, pot: Paint = GREY) -> Prop:
    poses = np.random.RandomState(0).uniform((0.45, -55), (0.8, 10), (22, 2))
    leaf = blob((0.3 * height, 0.17 * height, 0.03 * height), _LEAF, (0.22 * height, 0, 0))
    leaves = joined(
        moved(leaf, (0, 0, height * rise), y=droop, z=137.5 * n)
        for n, (rise, droop) in enumerate(poses.tolist())
    )
    stem = wire([(0, 0, 0), (0, 0, 0.8 * height)], 0.02 * height, _LEAF)
    return Prop(lathe(((0.17 * height, 0), (0.23 * height, 0.42 * height)), pot) + stem + leaves)


VASE = Prop(lathe(((0.05, 0), (0.07, 0.08), (0.035, 0.17), (0.045, 0.2)), BLACK))


def bookcase(width: float) -> Prop:
    generator = np.random.RandomState(0)
    case = moved(crate((1.4, width, 0.3), _OAK, 0.02, (4, 2)), (0.15, 0, 0.7), y=-90)
    books = joined(
        box(
            (0.2, 0.045, generator.uniform(0.18, 0.26)),
            Paint(tuple(generator.uniform(0.2, 0.7, 3))),
            (0, y, z),
        )
        for z in (0.02, 0.365, 0.71)
        for y in np.arange(0.06 - width / 2, -0.05, 0.05)
    )
    return Prop(bulk(case) + visual(books))


PALM = Prop(scan("scenes/plant/visual/plant_vis.msh", "plant_texture.png", (0.6, 0.65, 1.3)))
