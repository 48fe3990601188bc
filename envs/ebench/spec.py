"""lift2's observations and actions, from the shared description of an arm."""

import dataclasses
from math import pi, tau

from manipgym.envs.spec import ARM_ACTIONS, ARM_STATE, CameraSpec, Field, RobotSpec, VectorSpec

MAX_BASE_STEP_M, MAX_BASE_TURN_DEG = 0.015, 1.0
BASE_RANGE_M, BASE_RANGE_RAD, JOINT_RANGE_RAD = 5.0, 4 * pi, 10.0
_HAND = "link 6 in its arm's base frame"
_START = "the robot's starting pose, with y to the right"


def _for_both_arms(*fields: Field) -> tuple[Field, ...]:
    return tuple(
        dataclasses.replace(f, name=f"{side}_{f.name}")
        for side in ("left", "right")
        for f in fields
    )


def _of_the_hand(spec: VectorSpec) -> tuple[Field, ...]:
    position, axis_angle, gripper = spec.fields
    return _for_both_arms(
        *(dataclasses.replace(f, frame=_HAND) for f in (position, axis_angle)), gripper
    )


def _base(xy_unit: str, xy_limit: float, yaw_unit: str, yaw_limit: float) -> tuple[Field, ...]:
    xy = Field("base_xy", 2, xy_unit, _START, xy_limit)
    return xy, Field("base_yaw", 1, yaw_unit, _START, yaw_limit)


_JOINTS = Field("joints", 6, "rad", "joint", JOINT_RANGE_RAD)
_FINGERS = Field("fingers", 2, "m; 0 is closed and 0.044 open", "each finger's joint", 0.054)
SPEC = RobotSpec(
    agent_pos=VectorSpec(
        _of_the_hand(ARM_STATE)
        + _base("m", BASE_RANGE_M, "rad", BASE_RANGE_RAD)
        + _for_both_arms(_JOINTS)
    ),
    actions={
        "relative": VectorSpec(
            _of_the_hand(ARM_ACTIONS["relative"]) + _base("1 is 0.015 m", 1, "1 is 1 degree", 1)
        ),
        "absolute": VectorSpec(
            _of_the_hand(ARM_ACTIONS["absolute"])
            + _base("m", BASE_RANGE_M, "degrees", 360 * BASE_RANGE_RAD / tau)
        ),
        "joint": VectorSpec(
            _for_both_arms(_JOINTS, _FINGERS)
            + _base("m per step", MAX_BASE_STEP_M, "degrees per step", MAX_BASE_TURN_DEG)
        ),
    },
    cameras={name: CameraSpec(name, (480, 640)) for name in ("overlook", "top", "left", "right")},
    control_hz=30,
)
