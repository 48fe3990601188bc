"""EBench's action dictionaries: their space, and reading them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from manipgym._util import choices
from manipgym._util.arrays import finite_array
from manipgym.envs.ebench.control import Command
from manipgym.envs.ebench.spec import SPEC
from manipgym.envs.jit import rotations

_JOINT_FORM = "16 numbers: 6 joints and 2 fingers for the left arm, then for the right"
_POSE_FORM = "two triples (position of 3, quaternion of 4, 2 fingers), left then right"
_BASE_FORM = "x and y in m, and yaw in degrees"


class _Constant(spaces.Space[str]):
    def __init__(self, value: str) -> None:
        super().__init__()
        self.value = value

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return self.value

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and x == self.value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Constant) and other.value == self.value


def action_space() -> spaces.Dict:
    """Of the plainest form, absolute joint targets. A space cannot describe all the forms."""
    arms, base = np.split(SPEC.actions["joint"].space().high, [16])
    boxes = {"action": spaces.Box(-arms, arms), "base_motion": spaces.Box(-base, base)}
    return spaces.Dict({"control_type": _Constant("joint_position"), **boxes})


def read_action(action: object) -> Command:
    if not isinstance(action, Mapping) or not {"control_type", "action"} <= set(action):
        raise ValueError(
            "An action is a dictionary with 'control_type' and 'action', and if need be 'is_rel', "
            "'base_motion' and 'base_is_rel'."
        )
    kind = choices.choose("control_type", action["control_type"], ("joint_position", "ee_pose"))
    if kind == "ee_pose":
        arms, fingers = _poses_and_fingers(action["action"])
    else:
        joints = _numbers(action["action"], 16, "action", _JOINT_FORM)
        arms, fingers = np.hsplit(joints.reshape(2, 8), [6])
    base = _numbers(action.get("base_motion", (0, 0, 0)), 3, "base_motion", _BASE_FORM)
    is_relative = choices.flag("is_rel", action.get("is_rel", False))
    base_is_relative = choices.flag("base_is_rel", action.get("base_is_rel", True))
    return Command(arms, fingers, base, is_relative, base_is_relative)


def _poses_and_fingers(given: Any) -> tuple[np.ndarray, np.ndarray]:
    try:
        left, right = ((position, quaternion, fingers) for position, quaternion, fingers in given)
    except (TypeError, ValueError) as error:
        raise ValueError(f"'action' must be {_POSE_FORM}.") from error
    poses, all_fingers = [], []
    for triple in (left, right):
        position, quaternion, fingers = (
            _numbers(part, size, "action", _POSE_FORM)
            for part, size in zip(triple, (3, 4, 2), strict=True)
        )
        if not 1e-6 < np.linalg.norm(quaternion) < 1e6:
            raise ValueError(f"{quaternion} is no rotation. Give a unit quaternion (w, x, y, z).")
        poses.append(rotations.pose_of(position, rotations.from_quaternion(quaternion)))
        all_fingers.append(fingers)
    return np.array(poses), np.array(all_fingers)


def _numbers(given: object, count: int, key: str, form: str) -> np.ndarray:
    complaint = f"{key!r} must be {form}, all finite. Got {{}}.".format
    return finite_array(given, (count,).__eq__, complaint)
