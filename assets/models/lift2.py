"""The lift2 robot's measures and looks. Link frames have x forward, y left and z up.

The arm's chain and masses are those of the ARX R5a, and agree with poses that EBench recorded. The
arm mounts, the head and all shapes are estimates.
"""

from typing import NamedTuple

from manipgym.assets.models.forms import Vector
from manipgym.assets.models.kit import (
    ORIGIN,
    X,
    Y,
    Z,
    bar,
    box,
    bulk,
    cylinder,
    joined,
    moved,
    prism,
    rounded,
    visual,
)
from manipgym.assets.models.prop import Paint, Parts

_SHELL, _ARM = Paint((0.92, 0.92, 0.92), shine=0.2), Paint((0.11, 0.11, 0.12), shine=0.35)
_MOTOR = Paint((0.17, 0.17, 0.18), shine=0.4)

ARM_MOUNTS = {"left": (0.16, 0.25, 0.69), "right": (0.16, -0.25, 0.69)}
FINGER_TRAVEL_M = 0.044
FINGERTIP_X_M = 0.16
"""Along the hand's x axis. The hand is link 6."""
FINGER_ROOT = (0.08657, 0.0249, -0.00024)
FINGER_MASS_KG = 0.0648
CHASSIS_MASS_KG = 88.2


class ArmLink(NamedTuple):
    origin: Vector
    flipped: bool
    """By half a turn about x, before the joint."""
    axis: Vector
    mass_kg: float
    centre_of_mass: Vector
    inertia_1e5_kg_m2: Vector
    parts: Parts


class Camera(NamedTuple):
    position: Vector
    quaternion: tuple[float, float, float, float]
    focal_px: float
    native_size: tuple[int, int]


def _motor(at: Vector, radius: float = 0.032, length: float = 0.07) -> Parts:
    """Along y."""
    return moved(cylinder(radius, length, _MOTOR, (0, 0, -length / 2)), at, x=90)


_UPPER_ARM = bar((-0.03, 0, 0), (-0.24, 0, 0), 0.05, _ARM) + visual(_motor(ORIGIN, length=0.085))
_FOREARM = (
    _motor(ORIGIN, length=0.085)
    + visual(bar(ORIGIN, (0.05, 0, -0.058), 0.046, _ARM))
    + bar((0.035, 0, -0.058), (0.225, 0, -0.058), 0.05, _ARM)
)
_WRIST = _motor(ORIGIN) + visual(
    bar(ORIGIN, (0.03, 0, -0.055), 0.034, _ARM)
    + bar((0.02, 0, -0.055), (0.07, 0, -0.055), 0.03, _ARM)
)
_SWIVEL = cylinder(0.03, 0.055, _MOTOR, (0, 0, -0.003)) + visual(
    moved(cylinder(0.029, 0.055, _MOTOR), (-0.028, 0, 0.0834), y=90)
)
_HAND = (
    moved(cylinder(0.03, 0.05, _ARM), (0.006, 0, 0), y=90)
    + box((0.018, 0.17, 0.028), _MOTOR, (0.065, 0, -0.014))
    + visual(bar((0.045, 0, 0.02), (0.055, 0, 0.07), 0.016, _ARM))
    + visual(moved(box((0.02, 0.045, 0.04), _MOTOR, (-0.012, 0, -0.02)), (0.07, 0, 0.08), y=34))
)
ARM_BASE = bulk(cylinder(0.036, 0.06, _MOTOR))
ARM = (
    ArmLink(
        (0, 0, 0.0565),
        False,
        Z,
        0.0968,
        (0.005, -0.0077, 0.0209),
        (11, 5, 10),
        visual(box((0.06, 0.06, 0.04), _ARM)),
    ),
    ArmLink(
        (0.02, 0, 0.047), False, Y, 1.1988, (-0.1299, -0.0012, 0), (65, 1647, 1646), _UPPER_ARM
    ),
    ArmLink((-0.264, 0, 0), True, Y, 0.8408, (0.1618, 0.0012, -0.0546), (82, 849, 834), _FOREARM),
    ArmLink(
        (0.245, -0.00005, -0.06), False, Y, 0.1243, (0.0418, 0.0054, -0.0334), (22, 25, 17), _WRIST
    ),
    ArmLink((0.073914, 0.00005, -0.083391), False, Z, 0.636, (0, 0, 0.0522), (84, 82, 26), _SWIVEL),
    ArmLink((0.025286, 0, 0.083391), True, X, 0.4409, (0.0417, 0, 0.0001), (38, 28, 50), _HAND),
)

FINGER = (
    visual(
        prism(
            ((0.074, 0), (FINGERTIP_X_M, 0), (FINGERTIP_X_M, 0.003), (0.074, 0.026)),
            0.012,
            _ARM,
            (0, 0, -0.006),
        )
    )
    # The pad is in four pieces. Each gives a contact, so that what is held cannot rock.
    + joined(
        box((length, 0.005, 0.006), None, (FINGERTIP_X_M - back, 0.0025, z))
        for length, back in ((0.01, 0.005), (0.025, 0.0225))
        for z in (-0.006, 0)
    )
    + box((0.051, 0.016, 0.014), None, (0.0995, 0.0085, -0.007))
)
"""The left one, closed, in the hand's frame."""

_WHEELS = ((0.12, 0.2), (0.12, -0.2), (-0.38, 0))
CHASSIS = bulk(
    rounded((0.7, 0.4, 0.2), 0.12, _SHELL, (-0.1, 0, 0.04))
    + visual(joined(_motor((x, y, 0.06), 0.06, 0.05) for x, y in _WHEELS))
    + rounded((0.14, 0.18, 0.85), 0.03, _SHELL, (-0.06, 0, 0.24))
    + prism(
        ((0.0, -0.3), (0.21, -0.3), (0.27, -0.1), (0.27, 0.1), (0.21, 0.3), (0.0, 0.3)),
        0.07,
        _SHELL,
        (0, 0, 0.62),
    )
    + rounded((0.22, 0.2, 0.22), 0.03, _SHELL, (0.12, 0, 0.69))
    + rounded((0.33, 0.15, 0.07), 0.012, _SHELL, (0.165, 0, 0.97))
    + box((0.14, 0.11, 0.06), _MOTOR, (0.2, 0, 0.91))
)
"""The base, column and head, with the lift at its one height."""

WRIST_CAMERA = Camera((0.07, 0.01, 0.08), (0.62, 0.33, -0.33, -0.62), 433.635, (480, 640))
CHASSIS_CAMERAS = {
    "top": Camera((0.31, -0.005, 0.94), (0.6602, 0.2534, -0.2534, -0.6602), 646.69, (720, 1280)),
    "overlook": Camera((0.3, 0, 1.5), (0.70106, 0.0923, -0.0923, -0.70106), 646.69, (720, 1280)),
}
