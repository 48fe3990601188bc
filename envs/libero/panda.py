"""The Panda arm as LIBERO sets it up, from robosuite's model files."""

import functools

import numpy as np

from manipgym.assets.file_set import ROBOT_MODELS
from manipgym.envs.render.interface import Mount
from manipgym.envs.scene import mjcf
from manipgym.envs.spec import ARM_ACTIONS, ARM_STATE, CameraSpec, Field, RobotSpec, VectorSpec
from manipgym.registry.libero.arenas import Arena
from manipgym.registry.libero.variants import RobotStart

_JOINT_TARGETS = Field("joints", 7, "rad", "joint", 3.7525)  # the sixth's range ends there
_JOINT_ACTION = VectorSpec((_JOINT_TARGETS, ARM_ACTIONS["absolute"].fields[-1]))
SPEC = RobotSpec(
    agent_pos=ARM_STATE,
    actions=ARM_ACTIONS | {"joint": _JOINT_ACTION},
    cameras={
        "agentview": CameraSpec("agentview", (256, 256)),
        "wrist": CameraSpec("robot0_eye_in_hand", (256, 256)),
    },
    control_hz=20,
)
ARENA_CAMERAS: dict[str, str | Mount] = {
    **{name: name for name in ("frontview", "birdview", "sideview")},
    "robotview": "robot0_robotview",
    "galleryview": Mount(  # upstream's code adds it to every arena
        (2.844547668904445, 2.1279684793440667, 3.128616846013882),
        (0.42261379957199097, 0.23374411463737488, 0.41646939516067505, 0.7702690958976746),
    ),
}
ROOT_BODY = "robot0_base"
HAND_BODY = "robot0_right_hand"
GRIP_SITE = "gripper0_grip_site"
FINGER_BODIES = ("gripper0_leftfinger", "gripper0_rightfinger")
ARM, FINGERS = slice(0, 7), slice(7, 9)
FINGER_START_M = (0.020833, -0.020833)

_NOMINAL_JOINTS = np.array([0, -0.161037389, 0, -2.44459747, 0, 2.2267522, np.pi / 4])
_JOINT_DAMPING = (0.1, 0.1, 0.1, 0.1, 0.1, 0.01, 0.01)
_PEDESTAL_TOP_M = 0.01


def home_joints(start: RobotStart | None) -> np.ndarray:
    if start is None:
        return _NOMINAL_JOINTS.copy()
    direction = _start_directions()[start.pose - 1]
    offset = direction / np.linalg.norm(direction) * start.joint_distance_rad
    return (_NOMINAL_JOINTS + offset).round(8)


@functools.cache
def _start_directions() -> np.ndarray:
    """The draws from which upstream made its 500 poses."""
    return np.random.RandomState(42).standard_normal((500, 7))


def document(arena: Arena) -> mjcf.Document:
    robot = _part("robots/panda/robot.xml", "robot0_")
    for index, joint in enumerate(robot.root.iter("joint")):
        joint.set("damping", repr(_JOINT_DAMPING[index]))
        joint.set("frictionloss", "0.1")
        joint.set("armature", repr(5 / (index + 1)))
    base, base_position = robot.find("body", ROOT_BODY), np.array(arena.robot_base, float)
    if arena.on_pedestal:
        mount = _part("mounts/rethink_mount.xml", "mount0_")
        pedestal = mount.find("body", "mount0_base")
        base_position[2] -= mjcf.parse_numbers(pedestal.attrib["pos"])[2] + _PEDESTAL_TOP_M
        pedestal.set("pos", mjcf.numbers((0, 0, _PEDESTAL_TOP_M)))
        robot.merge(mount, base)
    base.set("pos", mjcf.numbers(base_position))
    robot.merge(_part("grippers/panda_gripper.xml", "gripper0_"), robot.find("body", HAND_BODY))
    return robot


def _part(path: str, prefix: str) -> mjcf.Document:
    return mjcf.load(path, ROBOT_MODELS.blob).locate_files(ROBOT_MODELS.blob).prefix_names(prefix)
