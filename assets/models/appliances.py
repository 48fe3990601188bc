"""Machines with doors. Their fronts face -x."""

from manipgym.assets.models.kit import (
    BLACK,
    GREY,
    STEEL,
    WHITE,
    X,
    Y,
    Z,
    bar,
    box,
    bulk,
    crate,
    cylinder,
    joined,
    moved,
    rod,
    visual,
    wire_crate,
)
from manipgym.assets.models.prop import Grip, Link, Paint, Parts, Prop

_DARK_STEEL = Paint((0.24, 0.26, 0.25), shine=0.7)


def _casing(depth: float, width: float, height: float, wall: float, paint: Paint) -> Parts:
    """Open at the front."""
    return moved(crate((height, width, depth), paint, wall), (depth / 2, 0, height / 2), y=-90)


_DISHWASHER_DOOR = Link(
    "door",
    box((0.03, 0.59, 0.55), _DARK_STEEL, (-0.267, 0, 0.25))
    + visual(box((0.002, 0.54, 0.5), STEEL, (-0.2515, 0, 0.275)))
    + rod((-0.33, -0.2, 0.75), (-0.33, 0.2, 0.75), 0.014, STEEL)
    + joined(bar((-0.33, y, 0.75), (-0.28, y, 0.75), 0.012, STEEL) for y in (-0.19, 0.19)),
    anchor=(-0.255, 0, 0.25),
    axis=(0, -1, 0),
    limits=(0, 0.78),
    mass_kg=1.5,
    friction=0.6,
    counterweighted=True,
    grips=(Grip((-0.33, -0.08, 0.75), Z, 0.014),),
)
DISHWASHER_RACK_Z_M = 0.6
# EBench's demonstrations open the door and never pull the rack, so here a linkage draws it out.
_DISHWASHER_RACK = Link(
    "rack",
    moved(wire_crate((0.46, 0.5, 0.05), WHITE, 0.035), (-0.012, 0, DISHWASHER_RACK_Z_M)),
    anchor=(0, 0, DISHWASHER_RACK_Z_M),
    axis=(-1, 0, 0),
    limits=(0, 0.2),
    mass_kg=0.8,
    friction=0.2,
    slides=True,
    follows=("door", 0.25),
)
DISHWASHER = Prop(
    moved(_casing(0.5, 0.6, 0.565, 0.012, STEEL), (0, 0, 0.25))
    + bulk(box((0.5, 0.6, 0.25), BLACK)),
    links=(_DISHWASHER_RACK, _DISHWASHER_DOOR),
)

MICROWAVE_FLOOR_M = 0.03
_MICROWAVE_DOOR = Link(
    "door",
    box((0.016, 0.29, 0.19), GREY, (-0.159, 0.035, MICROWAVE_FLOOR_M))
    + visual(box((0.018, 0.19, 0.13), BLACK, (-0.159, 0.055, 0.06)))
    + rod((-0.205, -0.09, 0.06), (-0.205, -0.09, 0.21), 0.014, STEEL)
    + joined(bar((-0.205, -0.09, z), (-0.165, -0.09, z), 0.01, STEEL) for z in (0.07, 0.16)),
    anchor=(-0.159, 0.18, 0),
    axis=Z,
    limits=(-2, 0),
    mass_kg=0.4,
    friction=0.08,
    grips=(Grip((-0.205, -0.09, 0.19), X, 0.014), Grip((-0.205, -0.09, 0.19), Y, 0.014)),
)
MICROWAVE = Prop(
    box((0.3, 0.36, 0.022), GREY)
    + moved(_casing(0.3, 0.29, 0.198, 0.008, STEEL), (0, 0.035, 0.022))
    + box((0.316, 0.07, 0.198), STEEL, (-0.008, -0.145, 0.022))
    + visual(
        joined(
            moved(cylinder(0.016, 0.012, BLACK), (-0.166, -0.145, z), y=-90) for z in (0.08, 0.15)
        )
    ),
    links=(_MICROWAVE_DOOR,),
)
