"""EBenchInterface, as a model client for EBench uses it."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import manipgym
from manipgym.wrappers import EBenchInterface
from support.envs import make, psnr_db

HOME = [[0.1002, 0, 0.1635], [1, 0, 0, 0], [0.044, 0.044]]


def blind(env_id="EBench-AppleFromShelf-v0", **keywords):
    env = EBenchInterface(make(env_id, obs_type="state", **keywords))
    env.reset(seed=0)
    return env


def settle(env, steps=15):
    hold = {
        "control_type": "joint_position",
        "action": [0] * 6 + [0.044] * 2 + [0] * 6 + [0.044] * 2,
        "is_rel": True,
    }
    return [env.step(hold) for _ in range(steps)][-1][0]


def test_the_observation():
    env = EBenchInterface(make("EBench-PegInHole-v0", split="val_train"), run_id="trial")
    observation, _ = env.reset(options={"episode": 3})
    arrays = {
        key: (value.shape, value.dtype)
        for key, value in observation.items()
        if isinstance(value, np.ndarray)
    }
    assert arrays == {
        "state.joints": ((12,), np.float32),
        "state.gripper": ((4,), np.float32),
        "state.base": ((3,), np.float32),
        "video.left_camera_view": ((480, 640, 3), np.uint8),
        "video.right_camera_view": ((480, 640, 3), np.uint8),
        "video.top_camera_view": ((720, 1280, 3), np.uint8),
        "video.overlook_camera_view": ((720, 1280, 3), np.uint8),
    }
    assert {
        key: observation[key] for key in observation.keys() - arrays.keys() - {"state.ee_pose"}
    } == {
        "instruction": env.unwrapped.task_description,
        "timestep": 0,
        "reset": True,
        "episode_id": "ebench/trial/ebench/table_top_manip/peg_in_hole_val_train/003",
        "robot_id": "manip/lift2/R5a",
    }
    for position, quaternion in observation["state.ee_pose"]:
        np.testing.assert_allclose([*position, *quaternion], HOME[0] + HOME[1], atol=1e-4)
    assert observation in env.observation_space
    assert (
        33
        < psnr_db(observation["video.top_camera_view"], env.unwrapped.observe()["image_top"])
        < 60
    )
    observation, *_ = env.step(env.action_space.sample())
    assert (observation["timestep"], observation["reset"]) == (1, False)


@pytest.mark.parametrize("form", ["joint_position", "ee_pose"])
def test_a_client_that_sends_an_experts_targets_succeeds(form):
    teacher = make(
        "EBench-SaltToSpiceRack-v0",
        obs_type="state",
        control_mode="joint" if form == "joint_position" else "absolute",
    )
    teacher.reset(seed=0)
    env, expert, terminated = blind("EBench-SaltToSpiceRack-v0"), manipgym.expert(teacher), False
    while not terminated:
        teacher.step(action := expert())
        message = {"control_type": form, "action": action[:16].tolist(), "base_motion": action[-3:]}
        if form == "ee_pose":
            fingers = teacher.unwrapped.episode.controller.targets[[9, 17]]
            turns = np.roll(Rotation.from_rotvec([action[3:6], action[10:13]]).as_quat(), 1, axis=1)
            arms = [
                (action[7 * n :][:3].tolist(), turns[n].tolist(), [fingers[n]] * 2) for n in (0, 1)
            ]
            message |= {"action": arms, "base_is_rel": False}
        *_, terminated, truncated, info = env.step(message)
        assert not truncated
    assert info["is_success"]


def test_relative_joints_add_to_the_targets_but_fingers_stay_absolute():
    env = blind()
    for _ in range(4):
        env.step(
            {
                "control_type": "joint_position",
                "action": np.tile([0.05] * 6 + [0.01] * 2, 2),
                "is_rel": True,
            }
        )
    observation, *_ = env.step(
        {
            "control_type": "joint_position",
            "action": np.tile([0] * 6 + [0.01] * 2, 2),
            "is_rel": True,
        }
    )
    np.testing.assert_allclose(observation["state.gripper"], 0.01, atol=1e-3)
    np.testing.assert_allclose(settle(env)["state.joints"], 0.2, atol=1e-3)


def test_a_relative_pose_multiplies_on_the_left_and_moves_on_when_ik_fails():
    env, still = blind(), [[0, 0, 0], [1, 0, 0, 0], [0.044] * 2]

    def send(position, yaw=0.0):
        change = [position, [np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)], [0.044] * 2]
        return env.step({"control_type": "ee_pose", "action": [change, still], "is_rel": True})[4]

    assert send([1, 0, 0])["ik_failed_left"]
    assert not send([-0.98, 0, 0])["ik_failed_left"]
    for _ in range(5):
        send([0, 0, 0], yaw=0.1)
    position, _ = settle(env)["state.ee_pose"][0]
    np.testing.assert_allclose(
        position, [0.1202 * np.cos(0.5), 0.1202 * np.sin(0.5), 0.1635], atol=3e-4
    )


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (np.zeros(19), "dictionary with 'control_type'"),
        ({"control_type": "torque", "action": []}, "'joint_position', 'ee_pose'"),
        ({"control_type": "joint_position", "action": [0] * 14}, "16 numbers"),
        ({"control_type": "joint_position", "action": [np.nan] * 16}, "all finite"),
        ({"control_type": "ee_pose", "action": [HOME]}, "two triples"),
        (
            {"control_type": "ee_pose", "action": [HOME, [HOME[0], [0] * 4, HOME[2]]]},
            "unit quaternion",
        ),
        ({"control_type": "ee_pose", "action": [HOME, HOME], "base_motion": [1]}, "yaw in degrees"),
    ],
)
def test_a_bad_action_names_the_form_and_takes_no_step(action, message):
    env = blind()
    with pytest.raises(ValueError, match=message):
        env.step(action)
    assert settle(env, 1)["timestep"] == 1


def test_it_survives_being_made_from_its_spec():
    env = EBenchInterface(make("EBench-Pen-v0", cameras="left"), jpeg_quality=None)
    observation, _ = gym.make(env.spec).reset(seed=0)
    env.reset(seed=0)
    np.testing.assert_array_equal(
        observation["video.left_camera_view"], env.unwrapped.observe()["image_left"]
    )


def test_it_refuses_other_envs():
    with pytest.raises(ValueError, match="needs an EBench id"):
        EBenchInterface(make("Libero-Goal-v0"))
