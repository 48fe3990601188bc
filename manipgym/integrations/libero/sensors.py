"""An observation under robosuite's keys. Its quaternions are (x, y, z, w)."""

import numpy as np

from manipgym.envs import mujoco
from manipgym.envs.libero import panda
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.scenes import root_body

Readings = dict[str, np.ndarray]


def readings(episode: LiberoEpisode, pictures: Readings, joints: np.ndarray) -> Readings:
    """`joints` has a row of the robot's positions, and one of its speeds."""
    robot, objects = _robot(episode.sim.observed_data, *joints.copy()), _objects(episode)
    return {
        **robot,
        **_pictures(episode.sim.model, pictures),
        **objects,
        "robot0_proprio-state": np.concatenate(list(robot.values())),
        "object-state": np.concatenate([[], *objects.values()]),
    }


def _robot(observed: mujoco.MjData, joints: np.ndarray, speeds: np.ndarray) -> Readings:
    return {
        "robot0_joint_pos": joints[panda.ARM],
        "robot0_joint_pos_cos": np.cos(joints[panda.ARM]),
        "robot0_joint_pos_sin": np.sin(joints[panda.ARM]),
        "robot0_joint_vel": speeds[panda.ARM],
        "robot0_eef_pos": observed.site(panda.GRIP_SITE).xpos.copy(),
        "robot0_eef_quat": np.roll(observed.body(panda.HAND_BODY).xquat, -1),
        "robot0_gripper_qpos": joints[panda.FINGERS],
        "robot0_gripper_qvel": speeds[panda.FINGERS],
    }


def _objects(episode: LiberoEpisode) -> Readings:
    observed, found = episode.sim.observed_data, Readings()
    hand, grip = observed.body(panda.HAND_BODY), observed.site(panda.GRIP_SITE).xpos
    for name in episode.problem.objects:
        body, turn = observed.body(root_body(name)), np.empty(4)
        mujoco.mju_mulQuat(turn, hand.xquat * (1, -1, -1, -1), body.xquat)
        found |= {
            f"{name}_pos": body.xpos.copy(),
            f"{name}_quat": np.roll(body.xquat, -1),
            f"{name}_to_robot0_eef_pos": (body.xpos - grip) @ hand.xmat.reshape(3, 3),
            f"{name}_to_robot0_eef_quat": np.roll(turn * np.copysign(1, turn[0]), -1).astype(
                np.float32
            ),
        }
    return found


def _pictures(model: mujoco.MjModel, pictures: Readings) -> Readings:
    found = {}
    for key, picture in pictures.items():
        kind, _, camera = key.partition("_")
        if kind == "depth":
            picture = depth_buffer(model, picture[..., None])
        if kind == "segmentation":
            kind, picture = "segmentation_instance", picture[..., None].astype(np.int32)
        found[f"{camera}_{kind}"] = picture
    return found


def depth_buffer(model: mujoco.MjModel, depth_m: np.ndarray) -> np.ndarray:
    """As OpenGL has it: from 0 at the near plane to 1 at the far one."""
    near_m, far_m = (model.stat.extent * z for z in (model.vis.map.znear, model.vis.map.zfar))
    return ((1 - near_m / depth_m) / (1 - near_m / far_m)).clip(0, 1)
