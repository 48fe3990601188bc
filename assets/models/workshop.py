"""Machine parts that fit into each other."""

import itertools
import math

import numpy as np

from manipgym.assets.models.forms import Vector
from manipgym.assets.models.kit import (
    X,
    Y,
    around,
    bar,
    box,
    colour,
    cylinder,
    joined,
    moved,
    rod,
    round_grips,
    tube,
    visual,
    washer,
)
from manipgym.assets.models.prop import Grip, Paint, Parts, Prop

_YELLOW, _PALE = colour(0.92, 0.82, 0.12), colour(0.88, 0.9, 0.9)
_SHAFT_RADIUS_M, _BORE_RADIUS_M = 0.005, 0.006
GEAR_SHAFTS_Y_M = {"small": 0.0325, "free": 0.0, "large": -0.0515}
GEAR_PLATE_M = 0.005


def _wheel(radius: float, hub_radius: float, paint: Paint) -> Parts:
    """Without collisions: teeth do not engage, as EBench does not test that."""
    tooth = visual(box((0.004, 0.002, 0.0098), paint, (radius - 0.002, 0, 0)))
    rim = washer(_BORE_RADIUS_M, radius - 0.003, 0.01, paint)
    hub = moved(washer(_BORE_RADIUS_M, hub_radius, 0.015, paint), (0, 0, 0.01))
    return rim + around(tooth, round(900 * radius)) + hub


def mounted_gear(radius: float) -> Prop:
    hub_radius = min(radius - 0.003, 0.016)
    solid = cylinder(radius - 0.003, 0.01, None) + cylinder(hub_radius, 0.015, None, (0, 0, 0.01))
    return Prop(_wheel(radius, hub_radius, _PALE) + solid)


GEAR = Prop(
    _wheel(0.021, 0.016, colour(0.45, 0.7, 0.9)) + tube(_BORE_RADIUS_M, 0.016, 0.025),
    0.04,
    round_grips(0.032, 0.019, sides=8),
)
GEAR_PLATE = Prop(
    box((0.075, 0.15, GEAR_PLATE_M), _YELLOW, (0, -0.015, 0))
    + joined(
        cylinder(_SHAFT_RADIUS_M, 0.027, _YELLOW, (0, y, GEAR_PLATE_M))
        for y in GEAR_SHAFTS_Y_M.values()
    )
)

PEG = Prop(cylinder(0.006, 0.05, _YELLOW), 0.015, round_grips(0.012, 0.041))
SOCKET_FLOOR_M = 0.005
SOCKET = Prop(
    box((0.04, 0.04, SOCKET_FLOOR_M), _PALE)
    + moved(
        tube(0.007, 0.015, 0.025) + washer(0.007, 0.0155, 0.025, _PALE), (0, 0, SOCKET_FLOOR_M)
    ),
    0.15,
    (Grip((0, 0, 0.018), X, 0.03), Grip((0, 0, 0.018), Y, 0.03)),
)

# The thread is real contact: three steep, oiled ridges on the bolt, and studs in the nut. As in
# EBench's recordings, a nut that is set on top runs down under its own weight.
THREAD_LEAD_M = 0.03
_CORE_M, _RIDGE_M, _STARTS = 0.013, 0.003, 3
_HEAD_M, _BOLT_M = 0.018, 0.07


def _ridge() -> Parts:
    def point(z: float) -> Vector:
        angle, radius = math.tau * z / THREAD_LEAD_M, _CORE_M + _RIDGE_M / 3
        return radius * math.cos(angle), radius * math.sin(angle), z

    points = [point(z) for z in np.linspace(_HEAD_M + 0.004, _BOLT_M - 0.003, 19)]
    return joined(
        rod(*ends, _RIDGE_M, None) + visual(bar(*ends, _RIDGE_M, _PALE))
        for ends in itertools.pairwise(points)
    )


def _hexagon(across_flats: float, inner: float, height: float, paint: Paint) -> Parts:
    return washer(inner, across_flats / math.sqrt(3), height, paint, sides=6)


BOLT = Prop(
    _hexagon(0.05, 0, _HEAD_M, _PALE)
    + cylinder(0.026, _HEAD_M, None)
    + cylinder(_CORE_M, _BOLT_M - _HEAD_M, _PALE, (0, 0, _HEAD_M))
    + around(_ridge(), _STARTS),
    oiled=True,
)
NUT = Prop(
    _hexagon(0.05, 0.019, 0.025, _YELLOW)
    + tube(0.02, 0.025, 0.025, sides=6)
    + tube(0.0162, 0.02, 0.025, sides=12)
    + around(
        joined(rod((0.0146, 0, z), (0.019, 0, z), 0.002, _YELLOW) for z in (0.003, 0.013)),
        _STARTS,
    ),
    0.06,
    round_grips(0.05, 0.015, sides=6),
)
