"""Our compiled loop beside robosuite's own controller, on the same model."""

import copy
import importlib
import os
import sys
from unittest import mock

import mujoco
import numpy as np
import pytest

import manipgym
from manipgym.envs.libero import panda
from support.envs import make, only_on_3_3, random_actions

SUBSTEPS = 25
ARM = list(range(7))


@pytest.fixture(scope="module")
def robosuite():
    """Importing it loads OpenCV and EGL, which a controller needs no more than this machine has."""
    sys.modules.setdefault("cv2", mock.Mock())
    sys.modules.setdefault("robosuite.renderers.context.osmesa_context", mock.Mock())
    with mock.patch.dict(os.environ, MUJOCO_GL="osmesa"):
        return importlib.import_module("robosuite")


class Reference:
    """robosuite's controller and gripper, stepped as its robot steps them."""

    def __init__(self, robosuite, env, home_joints, control_mode):
        from robosuite.controllers import controller_factory
        from robosuite.models.grippers import PandaGripper
        from robosuite.utils.binding_utils import MjSim

        self.sim = MjSim(copy.copy(env.model))
        self.low, self.high = env.model.actuator_ctrlrange.T
        self.sim.data.qpos[ARM] = home_joints
        self.is_joint = control_mode == "joint"
        kind = "JOINT_POSITION" if self.is_joint else "OSC_POSE"
        settings = robosuite.load_controller_config(default_controller=kind) | {
            "sim": self.sim,
            "eef_name": panda.GRIP_SITE,
            "joint_indexes": {"joints": ARM, "qpos": ARM, "qvel": ARM},
            "actuator_range": (self.low[ARM], self.high[ARM]),
            "policy_freq": 20,
            "control_delta": control_mode == "relative",
            "kp": 150,
        }
        self.controller = controller_factory(kind, settings)
        self.controller.new_update = True
        self.gripper = PandaGripper()
        self.gripper.current_action = np.array([1.0, -1.0])  # open, as after settling

    def step_from(self, data, action):
        state = mujoco.mjtState.mjSTATE_INTEGRATION
        model, own = self.sim.model._model, self.sim.data._data
        values = np.empty(mujoco.mj_stateSize(model, state))
        mujoco.mj_getState(model, data, values, state)
        mujoco.mj_setState(model, own, values, state)
        for substep in range(SUBSTEPS):
            self.sim.forward()
            if substep == 0 and self.is_joint:
                self.controller.set_goal(action[:7], set_qpos=action[:7])
            elif substep == 0:
                self.controller.set_goal(action[:6])
            fingers = self.gripper.format_action(action[-1:])
            fingers = ((self.high + self.low)[7:] + (self.high - self.low)[7:] * fingers) / 2
            torques = self.controller.run_controller() - self.is_joint * own.qfrc_passive[ARM]
            own.ctrl[:] = np.clip([*torques, *fingers], self.low, self.high)
            self.sim.step()
        return own


def absolute_targets(env, count):
    from scipy.spatial.transform import Rotation

    site = env.data.site(panda.GRIP_SITE)
    start = [*site.xpos, *Rotation.from_matrix(site.xmat.reshape(3, 3)).as_rotvec(), 0]
    return start + np.random.default_rng(0).uniform(-1, 1, (count, 7)) * ([0.08] * 3 + [0.3] * 4)


@pytest.mark.parametrize("env_id", ["Libero-Goal-v0", "LiberoPlus-Object-Robot-v0"])
@pytest.mark.parametrize("control_mode", ["relative", "absolute", "joint"])
@only_on_3_3
def test_torques_and_motion_equal_robosuites(robosuite, env_id, control_mode):
    task, absolute = manipgym.tasks(env_id)[-1], control_mode == "absolute"
    env = make(env_id, obs_type="state", control_mode=control_mode).unwrapped
    env.reset(seed=0, options={"task_id": task.task_id})
    reference = Reference(robosuite, env, panda.home_joints(task.robot), control_mode)
    actions = absolute_targets(env, 16) if absolute else 1.3 * random_actions(env, 16, seed=0)
    if control_mode == "joint":
        actions = 0.002 * actions.cumsum(axis=0) + [*env.data.qpos[ARM], 0]  # no motor saturates
    elif not absolute:
        actions[[0, 5, 6], 3:] = 0  # no turn keeps the earlier goal, and the gripper's command
    for action in actions.astype(float):
        expected = reference.step_from(env.data, action)
        env.step(action)
        np.testing.assert_allclose(env.data.ctrl, expected.ctrl, rtol=0, atol=1e-6)
        np.testing.assert_allclose(env.data.qpos[:9], expected.qpos[:9], rtol=0, atol=1e-8)


def test_joints_reach_their_targets_and_a_snapshot_goes_on_in_another_mode():
    env = make("Libero-Goal-v0", task_ids=0, obs_type="state", control_mode="joint").unwrapped
    start, _ = env.reset(seed=0)
    joints = env.state_spec.slices["robot_joints"]
    start, targets = start[joints][ARM], start[joints][ARM] + [0.7, -0.7, 0.7, 0.7, -0.7, 0.7, 0]
    path = np.array([env.step([*targets, 1])[0][joints][ARM] for _ in range(60)])
    shares = (path - start)[:, :6] / (targets - start)[:6]
    assert np.ptp(shares, axis=1).max() < 0.02  # a straight line
    assert shares.max() < 1.02
    assert np.abs(path[-1] - targets).max() < 2e-3
    for _ in range(70):
        env.step([*targets[:6], 1e9, 1])
    assert env.data.qpos[6] == pytest.approx(env.model.jnt_range[6, 1], abs=2e-3)
    other = make("Libero-Goal-v0", task_ids=0, obs_type="state").unwrapped
    other.restore(env.snapshot())
    hand = other.data.site(panda.GRIP_SITE).xmat.copy()
    for _ in range(5):
        other.step(np.zeros(7))
    np.testing.assert_allclose(other.data.site(panda.GRIP_SITE).xmat, hand, atol=0.02)
