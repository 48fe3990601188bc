"""The three control modes, the base's rules, and how episodes end."""

import numpy as np
import pytest

from manipgym.envs.ebench.endings import invalid_state, is_valid
from support.ebench import GENERALIST, begin
from support.envs import make

OPEN_SPACE = "apple_from_shelf"


class Driver:
    def __init__(self, mode, name=OPEN_SPACE):
        self.env = begin(name, control_mode=mode, cameras="left", image_size=1)

    def send(self, steps=1, **fields):
        """The fields of `agent_pos` after some steps, and what else the last one returned."""
        unwrapped = self.env.unwrapped
        action = np.zeros(self.env.action_space.shape)
        for name, value in fields.items():
            action[unwrapped.action_spec.slices[name]] = value
        for _ in range(steps):
            observation, _, self.terminated, self.truncated, self.info = self.env.step(action)
        return {
            name: observation["agent_pos"][part]
            for name, part in unwrapped.agent_pos_spec.slices.items()
        }


def test_the_default_spaces():
    env = make(GENERALIST)
    images = {f"image_{name}": (480, 640, 3) for name in ("top", "left", "right", "overlook")}
    assert {key: box.shape for key, box in env.observation_space.items()} == images | {
        "agent_pos": (31,)
    }
    assert (env.action_space.shape, set(env.action_space.high)) == ((17,), {1})
    assert make(GENERALIST, control_mode="joint").action_space.shape == (19,)


def test_liberos_orientations_are_refused_with_the_cure():
    with pytest.raises(TypeError, match="Leave image_orientation out"):
        make(GENERALIST, image_orientation="raw")


def test_a_relative_action_moves_one_hand_by_the_shared_scale():
    driver = Driver("relative")
    driver.send(40, right_position=(0.1, 0, 0.05))
    driver.send(4, right_axis_angle=(0, 0.25, 0), right_gripper=1)
    state = driver.send(10)
    np.testing.assert_allclose(state["right_position"], (0.3002, 0, 0.2635), atol=2e-4)
    np.testing.assert_allclose(state["right_axis_angle"], (0, 0.5, 0), atol=1e-3)
    np.testing.assert_allclose(state["right_fingers"], 0.044 - 4 * 0.2 / 30, atol=2e-4)
    np.testing.assert_allclose(state["left_joints"], 0, atol=1e-4)
    np.testing.assert_allclose(driver.send(12, right_gripper=1)["right_fingers"], 0, atol=5e-4)


def test_an_absolute_pose_is_reached_at_no_more_than_a_fifth_of_a_radian_a_step():
    driver, rest = Driver("absolute"), {"right_position": (0.1002, 0, 0.1635)}
    goal = {"left_position": (0.35, 0.1, 0.1), "left_axis_angle": (0, np.pi / 2, 0)}
    joints = np.array([driver.send(**goal, **rest)["left_joints"] for _ in range(25)])
    assert np.abs(np.diff(joints, axis=0)).max() == pytest.approx(0.2, abs=0.02)
    state = driver.send(**goal, **rest)
    for name, value in goal.items():
        np.testing.assert_allclose(state[name], value, atol=1e-4)
    assert not driver.info["ik_failed_left"]

    held = driver.send(8, left_position=(0.9, 0, 0.1), left_gripper=1, **rest)
    assert (driver.info["ik_failed_left"], driver.info["ik_failed_right"]) == (True, False)
    np.testing.assert_allclose(held["left_joints"], state["left_joints"], atol=1e-3)
    assert held["left_fingers"].max() < 0.005


def test_joint_targets_are_in_ebenchs_order_and_each_finger_has_its_own():
    driver = Driver("joint")
    action = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.01, 0.03, *[0.15] * 6, -0.01, 0.05, 0, 0, 0])
    for _ in range(15):
        observation, *_ = driver.env.step(action)
    np.testing.assert_allclose(
        observation["agent_pos"][19:], [*action[:6], *action[8:14]], atol=1e-4
    )
    np.testing.assert_allclose(
        observation["agent_pos"][[6, 7, 14, 15]], (0.01, 0.03, 0, 0.044), atol=3e-4
    )


def test_the_base_is_clipped_counts_y_to_the_right_and_keeps_its_starting_axes():
    driver = Driver("joint")
    driver.send(10, base_xy=(-1, 1), base_yaw=30)
    driver.send(80, base_yaw=1)
    driver.send(10, base_xy=(-0.01, 0))
    state = driver.send(5)
    np.testing.assert_allclose(
        [*state["base_xy"], *state["base_yaw"]], (-0.25, 0.15, np.pi / 2), atol=1e-3
    )
    np.testing.assert_allclose(
        driver.env.unwrapped.data.body("lift2").xpos, (-0.25, -0.15, 0), atol=1e-3
    )


def test_the_base_follows_as_closely_as_ebenchs():
    state = Driver("joint").send(20, base_xy=(-0.01, 0))
    assert state["base_xy"][0] == pytest.approx(-0.2, abs=3e-4)


@pytest.mark.parametrize(
    ("mode", "fields", "reason"),
    [
        ("joint", {"left_joints": (0, 0, 0, 0, 0, 3)}, "arm_state_jump_too_large"),
        ("absolute", {"base_xy": (-1.5, 0)}, "base_xy_jump_too_large"),
        ("absolute", {"base_yaw": 90}, "base_yaw_jump_too_large"),
    ],
)
def test_a_jump_ends_the_episode(mode, fields, reason):
    driver = Driver(mode)
    driver.send(4, **fields)
    assert (driver.terminated, driver.info["end_reason"], driver.info["score"]) == (True, reason, 0)


@pytest.mark.parametrize(
    ("index", "value", "earlier", "reason"),
    [
        (3, np.nan, 0, "non_finite_arm_state"),
        (9, np.inf, 0, "non_finite_gripper_state"),
        (2, np.nan, 0, "non_finite_base_state"),
        (16, 10.01, 10, "arm_state_out_of_range"),
        (16, 0.99, 0, ""),
        (18, -0.011, 0, "gripper_state_out_of_range"),
        (10, 0.051, 0, "gripper_state_jump_too_large"),
        (1, -5.01, -5, "base_xy_out_of_range"),
        (2, 12.6, 12.5, "base_yaw_out_of_range"),
    ],
)
def test_each_invalid_state_has_ebenchs_name(index, value, earlier, reason):
    joints, before = np.zeros((2, 19))
    joints[index], before[index] = value, earlier
    assert invalid_state(joints, before) == reason
    assert is_valid.py_func(joints, before) == (not reason)


def test_the_budget_truncates():
    driver = Driver("relative")
    driver.send(599)
    assert (driver.truncated, driver.info["end_reason"]) == (False, "")
    driver.send()
    assert (driver.terminated, driver.truncated, driver.info["end_reason"]) == (
        False,
        True,
        "timeout",
    )


@pytest.mark.parametrize(("name", "seconds"), [("pen", 1), ("install_gear", 0.5)])
def test_each_task_has_its_rate(name, seconds):
    driver = Driver("relative", name)
    start = driver.env.unwrapped.data.time
    driver.send(30)
    assert driver.env.unwrapped.data.time - start == pytest.approx(seconds)
    assert driver.env.metadata["render_fps"] == 30 / seconds
