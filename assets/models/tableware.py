"""Things to eat, drink and cook with."""

from manipgym.assets.models.kit import (
    BLACK,
    STEEL,
    WHITE,
    Y,
    blob,
    box,
    colour,
    crate,
    cylinder,
    joined,
    lathe,
    moved,
    rim_grips,
    round_grips,
    rounded,
    scan,
    vessel,
    visual,
    washer,
    wire,
)
from manipgym.assets.models.prop import Grip, Kind, Paint, Parts, Prop

CHINA, _PEWTER = colour(0.9, 0.9, 0.86), colour(0.62, 0.62, 0.64)


def bowl(
    diameter: float, height: float, paint: Paint, mass_kg: float = 0.1, flare: float = 0.55
) -> Prop:
    """`flare` is how far the wall leans out for its height."""
    size = diameter / 2 - flare * height, diameter / 2, height
    kind = Kind("bowl", (diameter, diameter, height), paint)
    return Prop(vessel(*size, paint), mass_kg, rim_grips(*size), kind=kind)


def plate(diameter: float, paint: Paint = CHINA, height: float = 0.018) -> Prop:
    kind = Kind("plate", (diameter, diameter, height), paint)
    return Prop(vessel(0.37 * diameter, diameter / 2, height, paint), mass_kg=0.3, kind=kind)


def cup(diameter: float, height: float, paint: Paint) -> Prop:
    parts = vessel(diameter / 2, diameter / 2, height, paint, wall=0.003)
    kind = Kind("cup", (diameter, diameter, height), paint)
    return Prop(parts, 0.08, round_grips(diameter, 0.6 * height), kind=kind)


def _handle(radius: float, height: float, paint: Paint) -> Parts:
    """On the left."""
    reach, low, high = radius + 0.3 * height, 0.25 * height, 0.85 * height
    points = [(0, radius, high), (0, reach, high), (0, reach, 1.6 * low), (0, 0.9 * radius, low)]
    return wire(points, height / 10, paint)


def _cutlery(length: float, head: Parts, kind: Kind | None = None) -> Prop:
    """Along x, with the head ahead."""
    handle = box((0.7 * length, 0.012, 0.006), _PEWTER, (-0.15 * length, 0, 0))
    head = visual(head) + box((0.3 * length, 0.024, 0.005), None, (0, 0, 0.001))
    grips = (Grip((0, 0, 0.003), Y, 0.012),)
    return Prop(handle + moved(head, (0.35 * length, 0, 0)), 0.03, grips, kind=kind)


def spoon(length: float) -> Prop:
    kind = Kind("spoon", (length, 0.034, 0.009), _PEWTER)
    return _cutlery(length, blob((0.33 * length, 0.034, 0.009), STEEL), kind)


_TINES = joined(
    box((0.03, 0.004, 0.003), STEEL, (0.006, y, 0.002)) for y in (-0.01, -0.0033, 0.0033, 0.01)
)
FORK = _cutlery(0.14, _TINES + box((0.014, 0.024, 0.004), STEEL, (-0.015, 0, 0.002)))
KNIFE = Prop(
    box((0.1, 0.018, 0.012), BLACK, (-0.05, 0, 0))
    + box((0.12, 0.022, 0.002), STEEL, (0.06, 0, 0.005))
)

_GLAZE, _JADE = colour(0.5, 0.8, 0.88), colour(0.35, 0.6, 0.42)
TEACUP = Prop(
    vessel(0.028, 0.031, 0.05, _GLAZE, 0.003) + _handle(0.031, 0.05, _GLAZE),
    0.06,
    round_grips(0.06, 0.034),
    kind=Kind("cup", (0.06, 0.06, 0.05), _GLAZE),
)
TEAPOT = Prop(
    lathe(((0.028, 0), (0.04, 0.018), (0.04, 0.04), (0.024, 0.06)), _GLAZE)
    + visual(cylinder(0.022, 0.064, WHITE))
    + cylinder(0.009, 0.02, _GLAZE, (0, 0, 0.06))
    + _handle(0.038, 0.06, _GLAZE)
    + wire([(0, -0.036, 0.022), (0, -0.052, 0.036), (0, -0.06, 0.056)], 0.01, _GLAZE),
    0.12,
    round_grips(0.018, 0.071),
)
JUG = Prop(vessel(0.08, 0.088, 0.16, _JADE, 0.005) + _handle(0.086, 0.16, _JADE), 0.8)
JAR = Prop(vessel(0.0345, 0.0345, 0.09, colour(0.36, 0.37, 0.34), 0.008), 0.25)
JAR_LID = Prop(cylinder(0.031, 0.015, colour(0.42, 0.43, 0.4)), 0.03, round_grips(0.06, 0.008))


def upturned_cup(diameter: float, height: float, paint: Paint) -> Prop:
    """Its opening is towards -z."""
    parts = moved(cup(diameter, height, paint).parts, (0, 0, height), x=180)
    kind = Kind("upturned cup", (diameter, diameter, height), paint)
    return Prop(parts, 0.06, round_grips(diameter, 0.42 * height), kind=kind)


def wicker_basket(diameter: float, height: float) -> Prop:
    wicker, radius = colour(0.62, 0.33, 0.12, "weave", 9), diameter / 2
    rim = moved(washer(radius - 0.012, radius + 0.003, 0.01, wicker), (0, 0, height - 0.008))
    parts = vessel(radius - 0.025, radius, height, wicker, 0.008) + rim
    kind = Kind("basket", (diameter, diameter, height), wicker)
    return Prop(parts, 0.8, hue_range=0.05, kind=kind)


def kettle(paint: Paint) -> Prop:
    body = lathe(((0.085, 0), (0.085, 0.03), (0.065, 0.19), (0.055, 0.2)), paint)
    spout = wire([(0, -0.06, 0.13), (0, -0.1, 0.19)], 0.025, paint)
    return Prop(body + _handle(0.07, 0.2, BLACK) + spout + visual(cylinder(0.015, 0.22, BLACK)))


_SALT = colour(0.85, 0.83, 0.78)
SALT = Prop(
    cylinder(0.0225, 0.062, _SALT)
    + lathe(((0.0225, 0), (0.0225, 0.01), (0.014, 0.018)), colour(0.25, 0.2, 0.17), (0, 0, 0.062)),
    0.08,
    round_grips(0.045, 0.055),
    kind=Kind("shaker", (0.045, 0.045, 0.08), _SALT),
)
TRAY = Prop(crate((0.19, 0.19, 0.03), colour(0.42, 0.2, 0.11, "wood")), 0.3, hue_range=0.06)
CUTTING_BOARD = Prop(rounded((0.34, 0.3, 0.025), 0.02, Paint((0.92, 0.74, 0.42), "wood")))
DRYING_RACK = Prop(
    crate((0.22, 0.21, 0.06), colour(0.45, 0.45, 0.45))
    + visual(joined(box((0.004, 0.19, 0.002), BLACK, (x / 50, 0, 0.006)) for x in range(-4, 5))),
    0.5,
)
KNIFE_BLOCK = Prop(
    box((0.16, 0.2, 0.16), Paint((0.72, 0.52, 0.35), "wood"))
    + joined(
        wire([(x, y, 0.15), (x - 0.05, y, 0.24)], 0.016, BLACK)
        for x in (-0.03, 0.04)
        for y in (-0.06, 0, 0.06)
    )
)
MUG = Prop(
    scan(
        "turbosquid_objects/red_coffee_mug/visual/red_coffee_mug_vis.msh",
        "red_coffee_mug_texture.png",
        (0.11, 0.08, 0.1),
    )
    + cylinder(0.04, 0.1, None)
)
PAN = Prop(
    scan(
        "stable_scanned_objects/chefmate_8_frypan/visual/chefmate_8_frypan_vis.msh",
        "texture.png",
        (0.35, 0.2, 0.05),
    )
    + cylinder(0.1, 0.045, None, (-0.075, 0, 0))
)
SPONGE = Prop(box((0.06, 0.045, 0.025), Paint((0.1, 0.7, 0.4), "mottle", 20)))
LUNCH_BOX = Prop(rounded((0.2, 0.16, 0.08), 0.04, WHITE) + rounded((0.17, 0.13, 0.09), 0.03, STEEL))
