"""Things of the desk, the bathroom and the living room."""

import math

import numpy as np

from manipgym.assets.models.kit import (
    BLACK,
    STEEL,
    WHITE,
    X,
    Y,
    around,
    blob,
    box,
    colour,
    crate,
    cylinder,
    joined,
    lathe,
    moved,
    round_grips,
    rounded,
    vessel,
    visual,
    washer,
    wire,
)
from manipgym.assets.models.prop import Grip, Kind, Link, Paint, Prop

_PAPER, _CARD = Paint((0.92, 0.92, 0.9), "print", 4), Paint((0.66, 0.54, 0.36), "mottle")

_LABEL = colour(0.25, 0.55, 0.35)
SMALL_BOTTLE = Prop(
    cylinder(0.015, 0.09, None)
    + visual(lathe(((0.015, 0), (0.015, 0.06), (0.012, 0.076)), colour(0.85, 0.88, 0.86)))
    + visual(cylinder(0.0155, 0.03, _LABEL, (0, 0, 0.018)))
    + visual(cylinder(0.0145, 0.014, WHITE, (0, 0, 0.076))),
    0.1,
    round_grips(0.03, 0.074),
    kind=Kind("bottle", (0.03, 0.03, 0.09), _LABEL),
)
BOTTLE_CRATE = Prop(
    crate((0.2, 0.27, 0.08), colour(0.3, 0.14, 0.08, "wood"), cells=(3, 4)), 1, hue_range=0.06
)
LAUNDRY_BOX = Prop(
    crate((0.42, 0.36, 0.2), colour(0.4, 0.24, 0.13, "wood", 3), 0.015), 2, hue_range=0.06
)
CLOTH = Prop(moved(box((0.16, 0.16, 0.012), Paint((0.15, 0.55, 0.65), "weave", 20)), z=8))
_FLAP = moved(box((0.11, 0.25, 0.003), _CARD, (0.055, 0, 0)), (0.13, 0, 0.158), y=-20)
CARDBOARD_BOX = Prop(crate((0.26, 0.26, 0.16), _CARD, 0.004) + around(visual(_FLAP), 4))


SPRAY_HEAD = (
    cylinder(0.012, 0.022, WHITE, (0, 0, 0.15))
    + box((0.07, 0.022, 0.028), colour(0.9, 0.9, 0.9), (0.012, 0, 0.172))
    + wire([(0.03, 0, 0.175), (0.04, 0, 0.14)], 0.008, BLACK)
)
SPRAY_GRIP = Grip((0, 0, 0.186), Y, 0.022)


def spray_bottle(paint: Paint) -> Prop:
    body = lathe(((0.5, 0), (0.5, 0.09), (0.2, 0.15)), paint, stretch=(0.09, 0.04))
    kind = Kind("spray bottle", (0.09, 0.04, 0.15), paint)
    return Prop(body + SPRAY_HEAD, 0.1, (SPRAY_GRIP,), kind=kind)


def pen(paint: Paint) -> Prop:
    seen = cylinder(0.007, 0.16, paint, (0, 0, -0.09))
    seen += lathe(((0.007, 0.07), (0.001, 0.09)), STEEL)
    parts = moved(visual(seen), (0, 0, 0.007), y=90) + box((0.18, 0.012, 0.013), None)
    clip = visual(box((0.04, 0.003, 0.002), STEEL, (-0.065, 0, 0.014)))
    grips = tuple(Grip((x, 0, 0.007), Y, 0.012) for x in (-0.05, 0.05))
    return Prop(parts + clip, 0.015, grips, kind=Kind("pen", (0.18, 0.012, 0.013), paint))


def pen_holder(diameter: float, height: float, paint: Paint) -> Prop:
    kind = Kind("pen holder", (diameter, diameter, height), paint)
    return Prop(vessel(diameter / 2, diameter / 2, height, paint), 0.4, kind=kind)


PEN_CUP = Prop(
    pen_holder(0.08, 0.1, Paint((0.35, 0.35, 0.5))).parts
    + around(wire([(-0.02, 0, 0.01), (0.035, 0.01, 0.16)], 0.008, Paint((0.8, 0.6, 0.1))), 4)
)
NOTE_PAD = Prop(box((0.08, 0.08, 0.012), Paint((0.8, 0.8, 0.8))))
PAPER_BALL = Prop(
    joined(
        moved(box((0.04, 0.04, 0.04), WHITE, (0, 0, -0.02)), (0, 0, 0.03), a, 2 * a, a)
        for a in (20, 50, 75)
    )
)
_BOOKMARK = Kind("bookmark", (0.05, 0.14, 0.005), colour(0.72, 0.58, 0.36, "weave", 14))
BOOKMARK = Prop(
    box(_BOOKMARK.size, _BOOKMARK.paint)
    + wire([(0, 0.06, 0.005), (0.01, 0.095, 0.002)], 0.003, colour(0.6, 0.1, 0.1)),
    0.01,
    (Grip((0, 0, 0.0025), X, 0.05),),
    kind=_BOOKMARK,
)
OPEN_BOOK = Prop(
    box((0.15, 0.18, 0.02), None)
    + visual(box((0.156, 0.188, 0.004), colour(0.2, 0.25, 0.4)))
    + visual(joined(box((0.148, 0.087, 0.016), _PAPER, (0, y, 0.004)) for y in (-0.045, 0.045))),
    0.4,
)
RULER = Prop(box((0.2, 0.03, 0.003), Paint((0.7, 0.55, 0.35), "wood", 8)))
PHONE = Prop(
    rounded((0.13, 0.065, 0.008), 0.01, BLACK)
    + visual(box((0.11, 0.056, 0.009), Paint((0.2, 0.35, 0.1), "marble", 9)))
)
_REMOTE = Kind("remote", (0.065, 0.19, 0.02), colour(0.25, 0.25, 0.27))
REMOTE = Prop(
    rounded(_REMOTE.size, 0.012, _REMOTE.paint)
    + visual(
        joined(
            box((0.011, 0.011, 0.022), STEEL, (x / 55, y / 48, 0))
            for x in (-1, 0, 1)
            for y in range(-3, 3)
        )
    )
    + visual(cylinder(0.007, 0.022, Paint((0.8, 0.1, 0.1)), (0, 0.075, 0))),
    0.1,
    (Grip((0, 0, 0.01), X, 0.065),),
    kind=_REMOTE,
)
REMOTE_CADDY = Prop(crate((0.15, 0.32, 0.1), colour(0.08, 0.08, 0.09)), 0.6)
_BAND = [(0.085 * math.cos(a), 0.085 * math.sin(a), 0.015) for a in np.linspace(-2.2, 2.2, 12)]
HEADPHONES = Prop(
    wire(_BAND, 0.016, STEEL)
    + joined(cylinder(0.035, 0.04, STEEL, (-0.07, y, 0)) for y in (-0.05, 0.05))
)

_PERFUME = Kind("perfume", (0.04, 0.04, 0.045), colour(0.7, 0.1, 0.15))
PERFUME = Prop(
    rounded(_PERFUME.size, 0.008, _PERFUME.paint)
    + cylinder(0.01, 0.015, Paint((0.85, 0.7, 0.3), shine=0.8), (0, 0, 0.045)),
    0.06,
    (Grip((0, 0, 0.032), X, 0.04), Grip((0, 0, 0.032), Y, 0.04)),
    kind=_PERFUME,
)
ORGANISER = Prop(crate((0.33, 0.2, 0.09), colour(0.9, 0.86, 0.78), 0.005, cells=(4, 2)), 0.8)
CREAM_JAR = Prop(
    cylinder(0.03, 0.025, WHITE)
    + visual(cylinder(0.032, 0.012, Paint((0.7, 0.62, 0.55), shine=0.6), (0, 0, 0.025)))
)
LIPSTICK = Prop(
    cylinder(0.01, 0.045, Paint((0.8, 0.65, 0.3), shine=0.8))
    + visual(cylinder(0.007, 0.065, Paint((0.7, 0.1, 0.2))))
)
BRUSH = Prop(
    box((0.1, 0.016, 0.012), Paint((0.45, 0.28, 0.14)))
    + blob((0.07, 0.045, 0.03), Paint((0.4, 0.28, 0.16), "mottle", 40), (0.07, 0, 0))
)
NAIL_FILE = Prop(rounded((0.15, 0.025, 0.004), 0.012, BLACK))
_SOAP = Kind("soap", (0.11, 0.06, 0.03), colour(0.82, 0.85, 0.8))
SOAP = Prop(
    rounded(_SOAP.size, 0.018, _SOAP.paint),
    0.12,
    (Grip((0, 0, 0.015), Y, 0.06),),
    kind=_SOAP,
)
SOAP_DISH = Prop(crate((0.16, 0.1, 0.02), colour(0.62, 0.63, 0.65), 0.005), 0.3)
TUBE = Prop(
    moved(lathe(((0.02, -0.07), (0.027, 0.06)), BLACK, stretch=(0.5, 1)), (0, 0, 0.014), y=90)
)

_MOULDING = colour(0.85, 0.7, 0.6, "wood")
PICTURE_FRAME = Prop(
    box((0.24, 0.16, 0.008), _MOULDING)
    + visual(box((0.19, 0.11, 0.009), Paint((0.85, 0.9, 0.95), "marble", 6)))
    + joined(box((0.24, 0.026, 0.017), _MOULDING, (0, y, 0.008)) for y in (-0.067, 0.067))
    + joined(box((0.026, 0.108, 0.017), _MOULDING, (x, 0, 0.008)) for x in (-0.107, 0.107)),
    0.1,
    tuple(Grip((0, y, 0.018), Y, 0.026) for y in (-0.067, 0.067)),
    hue_range=0.1,
)

_RIMS = colour(0.62, 0.38, 0.1)


def _temple(name: str, side: int, hinge_x: float) -> Link:
    """It points at the robot, and its ear piece reaches down to the table."""
    y = side * 0.058
    parts = box((0.1, 0.004, 0.006), _RIMS, (hinge_x - 0.05, y, 0.026))
    parts += box((0.005, 0.004, 0.026), _RIMS, (hinge_x - 0.0975, y, 0))
    return Link(
        name, parts, (hinge_x, y, 0.03), (0, 0, side), (0, math.pi / 2), 0.003, friction=2e-4
    )


_LENS = moved(
    washer(0.0145, 0.0175, 0.006, _RIMS)
    + visual(cylinder(0.015, 0.003, Paint((0.3, 0.36, 0.4), shine=0.9))),
    (-0.003, 0, 0.0175),
    y=90,
)
SPECTACLES = Prop(
    box((0.008, 0.12, 0.035), None)
    + joined(moved(_LENS, (0, y, 0)) for y in (-0.028, 0.028))
    + joined(
        wire([(0, y, 0.029), (0, y + 0.02, 0.029)], 0.005, _RIMS) for y in (-0.06, -0.01, 0.04)
    )
    + joined(
        wire([(0, y, 0.029), (x, y, 0.029)], 0.004, _RIMS)
        for x, y in ((-0.007, 0.058), (-0.013, -0.058))
    ),
    0.03,
    (Grip((-0.006, 0, 0.027), X, 0.02),),
    (_temple("left_temple", 1, -0.007), _temple("right_temple", -1, -0.013)),
)
_LEATHER = colour(0.09, 0.09, 0.1)
SPECTACLE_CASE = Prop(
    crate((0.07, 0.155, 0.044), _LEATHER, 0.004),
    links=(
        Link(
            "lid",
            rounded((0.07, 0.155, 0.005), 0.006, _LEATHER, (0, 0, 0.044)),
            anchor=(0.035, 0, 0.044),
            axis=Y,
            limits=(0, 1.8),
            mass_kg=0.03,
            friction=5e-4,
            start=1.8,
        ),
    ),
)
