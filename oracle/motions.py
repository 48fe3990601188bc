"""Scripted motions that read a MuJoCo model and data, so that they drive upstream and us alike."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

OPEN, CLOSED = -1.0, 1.0
UP = np.array([0.0, 0.0, 1.0])
Actions = Iterator[np.ndarray]


def grip(data):
    return data.site("gripper0_grip_site")


def move(data, target, gripper: float, steps: int, speed: float = 1.0) -> Actions:
    target = np.array(target)
    for _ in range(steps):
        offset = np.clip((target - grip(data).xpos) / 0.05, -speed, speed)
        yield np.array([*offset, 0, 0, 0, gripper], np.float32)


def pick_and_carry(data, name: str, grip_offset, destination: str) -> Actions:
    place = data.body(f"{name}_main").xpos + grip_offset
    yield from move(data, place + 0.12 * UP, OPEN, 25)
    yield from move(data, place, OPEN, 18)
    yield from move(data, place, CLOSED, 10)
    yield from move(data, place + 0.22 * UP, CLOSED, 17)
    above = data.body(f"{destination}_main").xpos + grip_offset + 0.2 * UP
    yield from move(data, above, CLOSED, 30)


def open_drawer(data) -> Actions:
    """Hook the top drawer's handle from above with one finger of the open hand."""
    handle = data.geom("wooden_cabinet_1_g11").xpos + np.array([0, 0.066, 0])
    yield from move(data, handle + 0.1 * UP, OPEN, 30)
    yield from move(data, handle, OPEN, 20)
    yield from move(data, handle + np.array([0, 0.2, 0]), OPEN, 45, speed=0.6)


def turn_knob(data) -> Actions:
    knob = data.body("flat_stove_1_button").xpos + 0.03 * UP
    yield from move(data, knob + 0.12 * UP, OPEN, 30)
    yield from move(data, knob, OPEN, 20)
    yield from move(data, knob, CLOSED, 10)
    for action in move(data, knob, CLOSED, 30):
        action[5] = 0.3
        yield action


def close_microwave(data) -> Actions:
    door = data.body("microwave_1_microdoorroot")
    for lift, steps in ((0.2, 30), (0.05, 15)):
        behind = door.xpos + door.xmat.reshape(3, 3) @ (0.19, -0.09, lift)
        yield from move(data, behind, CLOSED, steps)
    for _ in range(90):
        yield from move(data, door.xpos + door.xmat.reshape(3, 3) @ (0.19, 0.02, 0.05), CLOSED, 1)


def soup_to_basket_absolute(data) -> Actions:
    """Absolute targets, with a turn of the hand on the way."""
    soup, basket = (data.body(f"{name}_1_main").xpos.copy() for name in ("alphabet_soup", "basket"))
    start = Rotation.from_matrix(grip(data).xmat.reshape(3, 3))
    previous = grip(data).xpos.copy()
    for target, yaw, gripper, steps in (
        (soup + 0.15 * UP, 0.0, OPEN, 20),
        (soup + 0.01 * UP, 0.0, OPEN, 20),
        (soup + 0.01 * UP, 0.0, CLOSED, 12),
        (soup + 0.25 * UP, 0.2, CLOSED, 15),
        (basket + 0.22 * UP, 0.4, CLOSED, 35),
        (basket + 0.22 * UP, 0.4, OPEN, 18),
    ):
        axis_angle = (Rotation.from_euler("z", yaw) * start).as_rotvec()
        for share in np.minimum(np.linspace(0, 1.4, steps), 1):
            position = previous + share * (target - previous)
            yield np.array([*position, *axis_angle, gripper], np.float32)
        previous = target
