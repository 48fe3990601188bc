"""Food, bottles and small things. Each function gives a kind's further shapes."""

from manipgym.assets.models.food import CUSTARD, STALK
from manipgym.assets.models.forms import Points, Vector
from manipgym.assets.models.household import SPRAY_GRIP, SPRAY_HEAD
from manipgym.assets.models.kit import (
    BLACK,
    STEEL,
    WHITE,
    X,
    Y,
    around,
    blob,
    box,
    cylinder,
    joined,
    lathe,
    moved,
    prism,
    rounded,
    visual,
    wire,
)
from manipgym.assets.models.prop import Grip, Paint, Parts, Prop
from manipgym.assets.models.shapes.containers import Paints
from manipgym.assets.models.shapes.walls import (
    HEXAGON,
    OCTAGON,
    ROUND,
    SQUARE,
    Section,
    grips_across,
    solid,
)

_WIDEST_GRIP_M = 0.076
_LEAF, _GOLD = Paint((0.2, 0.5, 0.12)), Paint((0.85, 0.7, 0.3), shine=0.8)


def _post(section: Section, radius: float, low: float, high: float, paint: Paint | None) -> Parts:
    return solid(section, ((radius, low), (radius, high)), paint)


def _held(parts: Parts, section: Section, radius: float, z: float) -> Prop:
    return Prop(parts, grips=grips_across(section, radius, z, _WIDEST_GRIP_M))


def apples(size: Vector, paints: Paints) -> list[Prop]:
    """A flat one, a tall one that tapers to its foot, and one with five lobes."""
    width = size[0]

    def body(shares: Points, paint: Paint | None) -> Parts:
        top = shares[-1][1] * width
        stalk = wire([(0, 0, 0.9 * top), (0.004, 0, top + 0.012)], 0.003, STALK)
        return solid(ROUND, tuple((r * width, z * width) for r, z in shares), paint) + stalk

    flat = body(
        ((0.3, 0), (0.45, 0.08), (0.51, 0.26), (0.51, 0.5), (0.42, 0.67), (0.2, 0.73)), paints[0]
    )
    tall = body(
        ((0.22, 0), (0.3, 0.1), (0.45, 0.55), (0.45, 0.85), (0.36, 1.05), (0.18, 1.12)), paints[1]
    )
    leaf = moved(
        blob((0.035, 0.018, 0.003), _LEAF, (0.02, 0, 0)), (0, 0, 1.14 * width), y=-15, z=60
    )
    lobe = blob((0.7 * width, 0.68 * width, 0.88 * width), paints[2], (0.15 * width, 0, 0))
    lobed = body(
        ((0.26, 0), (0.4, 0.1), (0.48, 0.3), (0.48, 0.58), (0.4, 0.78), (0.24, 0.86)), None
    )
    return [
        _held(flat, ROUND, 0.51 * width, 0.38 * width),
        _held(tall + leaf, ROUND, 0.45 * width, 0.68 * width),
        _held(lobed + around(lobe, 5), ROUND, 0.48 * width, 0.45 * width),
    ]


def cookies(size: Vector, paints: Paints) -> list[Prop]:
    """A square biscuit, a filled one with six sides, and a flower."""
    radius, height = size[0] / 2, size[2]
    layers = joined(_post(HEXAGON, 0.88 * radius, z, z + 0.004, paints[1]) for z in (0, 0.007))
    filled = visual(layers + cylinder(0.8 * radius, 0.009, WHITE, (0, 0, 0.001)))
    petal = blob((0.9 * radius, 0.7 * radius, height), paints[2], (0.58 * radius, 0, 0))
    flower = around(petal, 6) + blob((radius, radius, 1.1 * height), Paint((0.7, 0.08, 0.1)))
    return [
        _held(_post(SQUARE, 0.78 * radius, 0, height, paints[0]), SQUARE, 0.78 * radius, 0.004),
        _held(
            filled + _post(HEXAGON, 0.88 * radius, 0, 0.011, None), HEXAGON, 0.88 * radius, 0.005
        ),
        _held(flower + _post(ROUND, 0.95 * radius, 0, height, None), ROUND, 0.95 * radius, 0.004),
    ]


def beans(size: Vector, paints: Paints) -> list[Prop]:
    """A round one, a long one and a cleft one. All collide as one box, as the first shape does."""
    x, y, z = size
    halves = joined(blob((1.2 * x, 0.7 * y, z), paints[2], (0, s * 0.33 * y, 0)) for s in (-1, 1))
    looks = blob((x, x, 1.4 * z), paints[0]), blob((1.45 * x, y, z), paints[1]), halves
    grips = Grip((0, 0, z / 2), Y, y), Grip((0, 0, z / 2), X, x)
    return [Prop(look + box(size, None), grips=grips) for look in looks]


def tarts(size: Vector, paints: Paints) -> list[Prop]:
    height = size[2]
    shapes = ((HEXAGON, 0.47), (SQUARE, 0.43), (Section(12, (1.2, 0.85)), 0.5))

    def tart(section: Section, radius: float, paint: Paint) -> Prop:
        crust = solid(
            section, ((0.88 * radius, 0), (radius, 0.4 * height), (radius, height)), paint
        )
        filling = visual(_post(section, 0.8 * radius, 0.002, height + 0.001, CUSTARD))
        return _held(crust + filling, section, radius, 0.7 * height)

    return [tart(s, share * size[0], p) for (s, share), p in zip(shapes, paints, strict=True)]


def bottles(size: Vector, paints: Paints) -> list[Prop]:
    """Also for salt: a square one, a cone, and one with a neck under a six-sided cap."""
    radius, height = size[0] / 2, size[2]
    cap_from, held = 0.72 * height, 0.84 * height
    square = _post(SQUARE, 0.9 * radius, 0, cap_from, paints[0])
    square += _post(ROUND, 0.75 * radius, cap_from, height, BLACK)
    cone = solid(ROUND, ((1.2 * radius, 0), (0.7 * radius, cap_from)), paints[1])
    cone += _post(ROUND, 0.75 * radius, cap_from, height, STEEL)
    shares = ((0.9, 0), (1.15, 0.1), (1.15, 0.4), (0.45, 0.6), (0.45, 0.72))
    necked = solid(ROUND, tuple((r * radius, z * height) for r, z in shares), paints[2])
    necked += _post(HEXAGON, 0.85 * radius, cap_from, height, _GOLD)
    return [
        _held(square, ROUND, 0.75 * radius, held),
        _held(cone, ROUND, 0.75 * radius, held),
        _held(necked, HEXAGON, 0.85 * radius, held),
    ]


def spray_bottles(size: Vector, paints: Paints) -> list[Prop]:
    """A can, a slab with square shoulders, and a cone, all under the same head."""
    height = size[2]
    bodies = (
        solid(ROUND, ((0.028, 0), (0.028, 0.88 * height), (0.012, height)), paints[0]),
        solid(Section(4, (1, 0.55)), ((0.038, 0), (0.038, height)), paints[1]),
        solid(HEXAGON, ((0.034, 0), (0.034, 0.25 * height), (0.012, height)), paints[2]),
    )
    return [Prop(body + SPRAY_HEAD, grips=(SPRAY_GRIP,)) for body in bodies]


def pens(size: Vector, paints: Paints) -> list[Prop]:
    """A pencil, a fat marker with a cap, and a pen that swells towards its nib."""
    half = size[0] / 2

    def lying(seen: Parts, share: float, width: float) -> Prop:
        parts = moved(visual(seen), (0, 0, width / 2), y=90)
        grips = tuple(Grip((x * share, 0, width / 2), Y, width) for x in (-0.05, 0.05))
        return Prop(parts + box((2 * half * share, width, width), None), grips=grips)

    pencil = _post(HEXAGON, 0.005, 0.015 - half, half - 0.025, paints[0])
    pencil += lathe(((0.005, half - 0.025), (0.0005, half)), Paint((0.9, 0.75, 0.5)))
    pencil += _post(ROUND, 0.005, -half, 0.015 - half, Paint((0.9, 0.5, 0.55)))
    marker = _post(ROUND, 0.0075, -0.85 * half, 0.3 * half, paints[1])
    marker += _post(OCTAGON, 0.0085, 0.3 * half, 0.85 * half, BLACK)
    swelling = lathe(((0.003, -half), (0.008, -0.2 * half), (0.008, 0.7 * half)), paints[2])
    swelling += lathe(((0.005, 0.7 * half), (0.006, 0.8 * half), (0.0005, half)), _GOLD)
    return [lying(pencil, 1, 0.01), lying(marker, 0.85, 0.016), lying(swelling, 1, 0.014)]


def spoons(size: Vector, paints: Paints) -> list[Prop]:
    """A round soup spoon, a square paddle, and a pointed one with a broad handle."""
    length = size[0]

    def spoon(paint: Paint, handle_m: float, head: Parts, long: float, wide: float) -> Prop:
        """The head takes `long` of the length."""
        handle = box((length - long, handle_m, 0.006), paint, (-long / 2, 0, 0))
        head = visual(head) + box((long, wide, 0.004), None, (0, 0, 0.001))
        grip = Grip((0, 0, 0.003), Y, handle_m)
        return Prop(handle + moved(head, ((length - long) / 2, 0, 0)), grips=(grip,))

    point = ((-0.03, -0.006), (-0.012, -0.016), (0.03, 0), (-0.012, 0.016), (-0.03, 0.006))
    return [
        spoon(paints[0], 0.012, blob((0.046, 0.046, 0.01), STEEL), 0.04, 0.036),
        spoon(paints[1], 0.014, rounded((0.045, 0.038, 0.005), 0.005, paints[1]), 0.045, 0.038),
        spoon(paints[2], 0.019, prism(point, 0.005, STEEL), 0.06, 0.02),
    ]


def perfumes(size: Vector, paints: Paints) -> list[Prop]:
    """A ball, a flat flask, and a slim column."""
    radius, height = size[0] / 2, size[2]
    ball = ((0.6 * radius, 0), (1.1 * radius, 0.3 * height), (1.1 * radius, 0.8 * height))
    flask = Section(4, (0.6, 1.2))
    bodies = (
        (ROUND, (*ball, (0.5 * radius, 1.05 * height))),
        (flask, ((radius, 0), (radius, 1.1 * height))),
        (HEXAGON, ((0.8 * radius, 0), (0.8 * radius, 1.3 * height))),
    )
    return [
        _held(
            solid(section, outer, paint) + cylinder(0.008, 0.012, _GOLD, (0, 0, outer[-1][1])),
            section,
            outer[1][0],
            0.7 * outer[-1][1],
        )
        for (section, outer), paint in zip(bodies, paints, strict=True)
    ]


def slabs(size: Vector, paints: Paints) -> list[Prop]:
    """Long along x: with cut corners, pointed at both ends, and slim with one pointed end."""
    lefts = (
        ((1, 0.4), (0.72, 1), (-0.72, 1), (-1, 0.4)),
        ((1.05, 0.05), (0.45, 1), (-0.45, 1), (-1.05, 0.05)),
        ((1.05, 0.05), (0.6, 0.75), (-1, 0.75)),
    )
    props = []
    for left, paint in zip(lefts, paints, strict=True):
        shares = (*left, *((x, -y) for x, y in reversed(left)))
        outline = tuple((x * size[0] / 2, y * size[1] / 2) for x, y in shares)
        grip = Grip((0, 0, size[2] / 2), Y, left[1][1] * size[1])
        props.append(Prop(prism(outline, size[2], paint), grips=(grip,)))
    return props


def slabs_across(size: Vector, paints: Paints) -> list[Prop]:
    """Long along y."""
    return [
        Prop(moved(slab.parts, z=90), grips=tuple(grip._replace(axis=X) for grip in slab.grips))
        for slab in slabs((size[1], size[0], size[2]), paints)
    ]


def remotes(size: Vector, paints: Paints) -> list[Prop]:
    places = ((x, y, 0.002) for x in (-0.011, 0.011) for y in (-0.045, -0.025, -0.005))
    keys = joined(box((0.013, 0.011, size[2]), STEEL, at) for at in places)
    keys += cylinder(0.016, size[2], BLACK, (0, 0.03, 0.002))
    return [
        Prop(slab.parts + visual(keys), grips=slab.grips) for slab in slabs_across(size, paints)
    ]
