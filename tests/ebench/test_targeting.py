"""The compiled controller's arithmetic, beside SciPy's and on other processors' routines."""

import platform

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from manipgym.envs.ebench import kinematics, robot, targeting
from manipgym.envs.ebench.control import Command, Controller
from manipgym.envs.jit import rotations
from support.envs import run_python

DIGEST_OF_TARGETS = """
import hashlib
import numpy as np
from manipgym.envs.ebench.control import Controller
from manipgym.envs.ebench.targeting import follow_action
joints = np.full(19, 0.5)
digest, controller = hashlib.sha256(), Controller(joints, 30)
for step, action in enumerate(np.random.default_rng(0).uniform(-0.4, 0.4, (400, 17))):
    follow_action(controller.record, joints, action, step % 4 == 0)
    for values in controller.save().values():
        digest.update(values)
print(digest.hexdigest())
"""


def bent_controller():
    controller = Controller(np.zeros(robot.DRIVE_COUNT), 30)
    controller.targets[robot.ARM_INDICES] = np.linspace(0.4, 1.0, 12)
    return controller


def act(controller, action, mode):
    joints = np.zeros(robot.DRIVE_COUNT)
    targeting.follow_action(controller.record, joints, action, mode == "absolute")


def hand_poses(controller):
    return np.array([kinematics.forward(controller.targets[arm]) for arm in robot.ARMS.values()])


@pytest.mark.parametrize("size_rad", [0, 1e-200, 1e-9, 1, 50])
def test_rotations_agree_with_scipys(size_rad):
    for turn in np.random.default_rng(0).normal(0, size_rad, (50, 3)):
        expected = Rotation.from_rotvec(turn)
        scaled_quaternion = -3 * np.roll(expected.as_quat(), 1)
        for ours in rotations.from_axis_angle(turn), rotations.from_quaternion(scaled_quaternion):
            np.testing.assert_allclose(ours, expected.as_matrix(), atol=1e-13, rtol=0)


def test_a_relative_action_turns_each_hand_in_place_about_the_arms_axes():
    controller, arms = bent_controller(), np.random.default_rng(0).uniform(-0.1, 0.1, (2, 7))
    expected = hand_poses(controller)
    expected[:, :3, 3] += 0.05 * arms[:, :3]
    expected[:, :3, :3] = Rotation.from_rotvec(0.5 * arms[:, 3:6]).as_matrix() @ expected[:, :3, :3]
    act(controller, np.append(arms, np.zeros(3)), "relative")
    np.testing.assert_allclose(hand_poses(controller), expected, atol=1e-12)


def test_relative_poses_are_chained_on_the_left():
    controller = bent_controller()
    poses, rest = hand_poses(controller), (np.zeros((2, 2)), np.zeros(3))
    change = rotations.pose_of(np.array([0.004, 0, -0.003]), Rotation.random(1, 0).as_matrix()[0])
    controller.obey(Command(poses, *rest))
    controller.obey(Command(np.array([change, np.eye(4)]), *rest, arms_are_relative=True))
    chained = controller.save()["chained_poses"]
    np.testing.assert_allclose(chained, [change @ poses[0], poses[1]], atol=1e-15)


@pytest.mark.parametrize("mode", ["relative", "absolute"])
def test_the_largest_numbers_leave_targets_finite(mode):
    controller = bent_controller()
    act(controller, np.finfo(float).max * (-1.0) ** np.arange(17), mode)
    assert np.abs(controller.targets).max() <= 1e4


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 processor")
def test_targets_keep_their_bits_with_an_older_processors_linear_algebra():
    assert run_python(DIGEST_OF_TARGETS) == run_python(
        DIGEST_OF_TARGETS, OPENBLAS_CORETYPE="Nehalem"
    )
