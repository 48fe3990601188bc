"""lift2 in MJCF, and the order of its joints."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from manipgym.assets.models import kit, lift2
from manipgym.assets.models.forms import Vector
from manipgym.envs.ebench.geoms import CONTACT, HARD_SOLIMP, Geoms, add_element

ROOT_BODY = "lift2"
SIDES = tuple(lift2.ARM_MOUNTS)
# Joints and actuators come first in the model, in this order.
DRIVE_COUNT = 19
BASE = slice(0, 3)
"""x forward, y to the right (as EBench counts it), and yaw anticlockwise."""
ARMS = {"left": slice(3, 9), "right": slice(11, 17)}
FINGERS = {"left": slice(9, 11), "right": slice(17, 19)}
ARM_INDICES, FINGER_INDICES = (np.r_[parts["left"], parts["right"]] for parts in (ARMS, FINGERS))
GRIP_X_M = 0.145
"""From a hand's origin to between its fingertips."""


class _Drive(NamedTuple):
    """A position servo. The armature keeps it stable at our time step."""

    stiffness: float
    damping: float
    armature: float
    limit: float
    drag: float = 0
    """Damping that the limit does not bound, so that `limit / drag` is the top speed."""


_SLIDE, _YAW = _Drive(6e5, 1.4e4, 0, 5e4), _Drive(6e4, 1.4e3, 5, 1e4)
# A solid base is as stiff, but too weak and too slow to force its way into furniture.
_SOLID_SLIDE, _SOLID_YAW = _Drive(6e5, 1.2e4, 0, 3e3, 2e3), _Drive(6e4, 600, 5, 2e3, 800)
_SHOULDER, _WRIST = _Drive(3000, 65, 0.35, 100), _Drive(900, 16, 0.1, 100)
_FINGER = _Drive(1200, 50, 0.6, 100)
# Collision bits. An arm touches the world, of which a solid chassis is part, and the other arm.
_WORLD, _CHASSIS, _HAND = 1, 8, 16
_ARM_BITS = {"left": 2, "right": 4}
_BARS, _HAND_LINKS = (2, 3), (5, 6)
"""Links that, on a solid arm, touch each other too."""
_ELBOW_STOPS_RAD = (-0.1, 5.5)
"""Where a solid arm's two bars meet. MuJoCo finds no contacts between neighbouring links."""
_STOP = {"solreflimit": CONTACT["solref"], "solimplimit": HARD_SOLIMP}
_HARD = {"priority": "1", "solimp": HARD_SOLIMP}


def hand_body(side: str) -> str:
    return f"{side}_link6"


def finger_bodies(side: str) -> tuple[str, str]:
    return f"{side}_link7", f"{side}_link8"


def add_robot(geoms: Geoms, finger_friction: float) -> None:
    base = _body(geoms.document.section("worldbody"), ROOT_BODY, kit.ORIGIN)
    add_element(
        base, "inertial", mass=lift2.CHASSIS_MASS_KG, pos=(0, 0, 0.3), diaginertia=(8, 8, 4)
    )
    slide, yaw = (_SOLID_SLIDE, _SOLID_YAW) if geoms.is_solid else (_SLIDE, _YAW)
    _driven_joint(geoms, base, "base_x", kit.X, slide, type="slide")
    _driven_joint(geoms, base, "base_y", (0, -1, 0), slide, type="slide")
    _driven_joint(geoms, base, "base_yaw", kit.Z, yaw)
    # Without friction, so that it slides along a table's edge and does not stick or judder.
    shell = _HARD | {"contype": str(_WORLD | _CHASSIS), "condim": "1"}
    geoms.add(base, lift2.CHASSIS, 1, 0, **shell)
    for name, camera in lift2.CHASSIS_CAMERAS.items():
        _camera(base, name, camera)
    for side, mount in lift2.ARM_MOUNTS.items():
        parent = _body(base, f"{side}_mount", mount)
        geoms.add(base, kit.moved(lift2.ARM_BASE, mount), 1, 0, **shell)
        _add_arm(geoms, parent, side, finger_friction)


def _add_arm(geoms: Geoms, body: Element, side: str, finger_friction: float) -> None:
    for number, link in enumerate(lift2.ARM, start=1):
        body = _body(body, f"{side}_link{number}", link.origin)
        body.set("quat", "0 1 0 0" if link.flipped else "1 0 0 0")
        inertia = np.multiply(link.inertia_1e5_kg_m2, 1e-5)
        add_element(
            body, "inertial", mass=link.mass_kg, pos=link.centre_of_mass, diaginertia=inertia
        )
        drive = _SHOULDER if number <= 3 else _WRIST
        stops = {"range": _ELBOW_STOPS_RAD, **_STOP} if geoms.is_solid and number == 3 else {}
        _driven_joint(geoms, body, f"{side}_joint{number}", link.axis, drive, **stops)
        contact = _contact_of(side, number, geoms.is_solid)
        geoms.add(body, link.parts, 1, 0, **contact)
    _camera(body, side, lift2.WRIST_CAMERA)

    # In EBench the larger friction of a pair applies, and that of objects is 1.
    contact |= {"condim": "4", "friction": f"{max(finger_friction, 1)} 0.005 0"}
    slide = {"type": "slide", "range": (0, lift2.FINGER_TRAVEL_M), **_STOP}
    for number, sign in ((7, 1), (8, -1)):
        finger = _body(body, f"{side}_link{number}", kit.ORIGIN)
        x, y, z = lift2.FINGER_ROOT
        centre = (x, sign * (y - 0.0078), z)
        add_element(
            finger,
            "inertial",
            mass=lift2.FINGER_MASS_KG,
            pos=centre,
            diaginertia=(2e-5, 3e-5, 3e-5),
        )
        _driven_joint(geoms, finger, f"{side}_joint{number}", (0, sign, 0), _FINGER, **slide)
        geoms.add(finger, kit.moved(lift2.FINGER, x=0 if sign > 0 else 180), 1, 0, **contact)


def _contact_of(side: str, link: int, is_solid: bool) -> dict[str, str]:
    own = _ARM_BITS[side]
    others = _WORLD | sum(_ARM_BITS.values()) - own
    if is_solid:
        own, others = own | _HAND * (link in _HAND_LINKS), others | _HAND * (link in _BARS)
    return {"contype": str(own), "conaffinity": str(others)} | _HARD


def _body(parent: Element, name: str, position: Vector) -> Element:
    """With gravity compensation, since EBench's drives show no sag."""
    return add_element(parent, "body", name=name, pos=position, gravcomp=1)


def _driven_joint(
    geoms: Geoms, body: Element, name: str, axis: Vector, drive: _Drive, **settings: object
) -> None:
    settings |= {"damping": drive.drag} if drive.drag else {}
    add_element(body, "joint", **settings, name=name, axis=axis, armature=drive.armature)
    gains, limits = {"kp": drive.stiffness, "kv": drive.damping}, (-drive.limit, drive.limit)
    add_element(
        geoms.document.section("actuator"), "position", **gains, joint=name, forcerange=limits
    )


def _camera(body: Element, name: str, camera: lift2.Camera) -> None:
    """With a sensor of fixed size, so that an image of any shape shows the whole view."""
    height, width = camera.native_size
    add_element(
        body,
        "camera",
        name=name,
        pos=camera.position,
        quat=camera.quaternion,
        resolution=f"{width} {height}",
        sensorsize=(width * 1e-5, height * 1e-5),
        focalpixel=[camera.focal_px] * 2,
    )
