"""Fruit, snacks, and groceries from LIBERO's scans."""

from manipgym.assets.models.forms import Vector
from manipgym.assets.models.kit import (
    X,
    Y,
    around,
    blob,
    box,
    colour,
    cylinder,
    joined,
    lathe,
    moved,
    round_grips,
    rounded,
    scan,
    visual,
    wire,
)
from manipgym.assets.models.prop import Grip, Kind, Paint, Parts, Prop
from manipgym.assets.models.tableware import bowl

STALK, _BANANA = Paint((0.25, 0.16, 0.08)), Paint((0.88, 0.76, 0.15), "mottle", 12)
_NATURAL = 0.04
# Radius and height, as shares of the diameter.
_APPLE = ((0.2, 0), (0.38, 0.1), (0.5, 0.36), (0.5, 0.62), (0.4, 0.86), (0.22, 0.95))


def fruit(diameter: float, paint: Paint, kind: Kind | None = None) -> Prop:
    body = lathe(tuple((r * diameter, z * diameter) for r, z in _APPLE), paint)
    stalk = wire([(0, 0, 0.9 * diameter), (0.004, 0, 1.08 * diameter)], 0.003, STALK)
    grips = round_grips(diameter, 0.49 * diameter)
    return Prop(body + stalk, 0.1, grips, hue_range=_NATURAL, kind=kind)


def apple(diameter: float = 0.07) -> Prop:
    peel = colour(0.9, 0.2, 0.13, "mottle", 14)
    return fruit(diameter, peel, Kind("apple", (diameter, diameter, diameter), peel))


def _banana(bend: float) -> Parts:
    pieces = (
        moved(blob((0.075, 0.034, 0.032), _BANANA, (0, 0.13, 0)), z=a)
        for a in (-28, -14, 0, 14, 28)
    )
    return moved(joined(pieces), (0, -0.12 + bend / 300, 0), z=bend / 2)


ORANGE = fruit(0.072, colour(0.98, 0.55, 0.08))
PEPPER = fruit(0.065, colour(0.8, 0.07, 0.05))
MANGO = Prop(
    blob((0.12, 0.07, 0.05), Paint((0.92, 0.66, 0.1), "mottle", 9)) + box((0.09, 0.05, 0.045), None)
)
BANANAS = Prop(_banana(-10) + _banana(0) + _banana(10) + box((0.16, 0.09, 0.03), None))
FRUIT_BOWL = Prop(
    bowl(0.25, 0.06, Paint((0.62, 0.52, 0.36), "wood")).parts
    + visual(joined(moved(apple().parts, (0.035, y, 0.004)) for y in (-0.04, 0.04)))
    + moved(_banana(0), (-0.045, 0, 0.015), z=90)
)

_GOLD = colour(0.78, 0.53, 0.2, "mottle", 30)
CUSTARD, _ROAST = Paint((0.98, 0.78, 0.15), "mottle", 30), colour(0.27, 0.14, 0.07)
EGG_TART = Prop(
    lathe(((0.02, 0), (0.0225, 0.008), (0.0225, 0.02)), _GOLD)
    + visual(cylinder(0.018, 0.021, CUSTARD)),
    0.03,
    round_grips(0.045, 0.014),
    hue_range=_NATURAL,
    kind=Kind("tart", (0.045, 0.045, 0.02), _GOLD),
)
COOKIE = Prop(
    cylinder(0.0175, 0.008, _GOLD)
    + around(blob((0.005, 0.005, 0.003), STALK, (0.009, 0, 0.007)), 5),
    0.008,
    round_grips(0.034, 0.004),
    hue_range=_NATURAL,
    kind=Kind("cookie", (0.035, 0.035, 0.008), _GOLD),
)
BEAN = Prop(
    blob((0.013, 0.01, 0.007), _ROAST) + box((0.011, 0.008, 0.006), None),
    0.002,
    (Grip((0, 0, 0.003), Y, 0.008), Grip((0, 0, 0.003), X, 0.011)),
    hue_range=_NATURAL,
    kind=Kind("bean", (0.011, 0.008, 0.006), _ROAST),
)


def _slice(size: Vector, corner: float, rind: Paint, face: Paint) -> Prop:
    """On edge, with its faces towards y."""
    length, thickness, height = size
    seen = rounded((length, height, thickness - 0.001), corner, rind, (0, 0, 0.0005))
    seen += rounded((length - 0.014, height - 0.014, thickness), corner - 0.007, face)
    parts = moved(visual(seen), (0, thickness / 2, height / 2), x=90) + box(size, None)
    grips = (Grip((0, 0, height - 0.02), Y, thickness),)
    return Prop(parts, 0.04, grips, hue_range=_NATURAL)


BREAD = _slice((0.18, 0.02, 0.14), 0.03, colour(0.75, 0.42, 0.12), colour(1, 0.85, 0.5, "mottle"))
BEEF = _slice(
    (0.15, 0.02, 0.11), 0.05, colour(0.25, 0.13, 0.08), colour(0.42, 0.22, 0.14, "mottle")
)
LETTUCE = _slice(
    (0.16, 0.02, 0.12), 0.055, colour(0.2, 0.5, 0.1), colour(0.45, 0.72, 0.2, "marble")
)


def _grocery(mesh: str, size: Vector, solid: Parts, grips: tuple[Grip, ...]) -> Prop:
    path = f"stable_hope_objects/{mesh}_vis.msh"
    return Prop(scan(path, "texture_map.png", size, y_up=True) + solid, 0.12, grips)


def _carton(mesh: str, size: Vector) -> Prop:
    return _grocery(mesh, size, box(size, None), (Grip((0, 0, 0.7 * size[2]), Y, size[1]),))


def _can(name: str) -> Prop:
    solid, grips = cylinder(0.035, 0.1, None), round_grips(0.07, 0.075)
    return _grocery(f"{name}/visual/textured", (0.07, 0.07, 0.1), solid, grips)


COOKIE_BOX = _carton("cookies/visual/cookies", (0.14, 0.05, 0.18))
PUDDING_BOX = _carton("chocolate_pudding/visual/textured", (0.14, 0.05, 0.08))
MILK = _carton("milk/visual/textured", (0.06, 0.06, 0.14))
JUICE = _carton("orange_juice/visual/textured", (0.065, 0.065, 0.16))
KETCHUP = _carton("ketchup/visual/textured", (0.065, 0.045, 0.16))
SOUP_CAN, SAUCE_CAN = _can("alphabet_soup"), _can("tomato_sauce")
SNACK_BAG = Prop(
    blob((0.24, 0.2, 0.06), Paint((0.85, 0.1, 0.08), shine=0.6))
    + box((0.26, 0.19, 0.025), Paint((0.8, 0.1, 0.08), shine=0.6))
    + blob((0.08, 0.12, 0.02), Paint((1, 0.85, 0.4), "print", 5), (0, 0, 0.044))
)
