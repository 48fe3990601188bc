"""Version 1's robot is solid: against the furniture, and against itself."""

import mujoco
import numpy as np
import pytest

from manipgym.envs.ebench import kinematics, robot
from manipgym.envs.jit import rotations
from support.ebench import begin

AHEAD = np.eye(17)[14]
FOLDED_BACK = np.array([0, 0.5, 0.1, -2.0, 0, 0])
"""With these joints, the fingers go through the upper arm."""


def depth_m(env, first, second):
    """Of the deepest contact between two bodies, or those that they carry."""
    model, contacts = env.model, env.data.contact
    roots = np.sort(model.body_rootid[model.geom_bodyid[contacts.geom]])
    between = (roots == sorted([model.body(first).id, model.body(second).id])).all(axis=1)
    return -contacts.dist[between].min(initial=0)


@pytest.mark.parametrize(
    ("name", "stop_m"),
    [
        ("peg_in_hole", 0.32 - 0.27),  # the shoulders meet the table's edge
        ("apple_to_fruit_bowl", 0.43 - 0.01),  # they pass over a low one, and the column meets it
        ("salt_to_spice_rack", 0.46 - 0.25),  # the base meets the cupboards
    ],
)
def test_furniture_stops_the_robot(name, stop_m):
    env, ghost = begin(name, version=1).unwrapped, begin(name).unwrapped
    for _ in range(80):
        ghost.step(AHEAD)
        assert not env.step(AHEAD)[2]
        assert depth_m(env, "lift2", "scenery0") < 0.003
    assert env.data.qpos[:3] == pytest.approx([stop_m, 0, 0], abs=0.002)
    assert np.abs(env.data.qvel[:2]).max() < 0.01
    assert ghost.data.qpos[0] > 1.1


def test_walls_stop_nothing_and_the_base_follows_as_closely_as_ebenchs():
    env = begin("peg_in_hole", version=1).unwrapped
    for _ in range(300):
        env.step(-AHEAD / 1.5)
    assert env.data.qpos[0] == pytest.approx(-3, abs=3e-4)


@pytest.mark.parametrize(("axis", "jump", "reason"), [(0, 0.5, "base_xy"), (2, 45, "base_yaw")])
def test_a_jump_of_the_base_still_ends_the_episode(axis, jump, reason):
    env = begin("pen", version=1, control_mode="absolute").unwrapped
    targets = env.episode.controller.targets
    action = env.episode.controller.action_between(targets, targets, "absolute")
    action[14 + axis] = jump / 3
    assert not env.step(action)[2]
    action[14 + axis] = jump
    assert env.step(action)[4]["end_reason"] == f"{reason}_jump_too_large"


@pytest.mark.parametrize(
    "joints", [(-1.57, 1.6, 0.9, 0, 0, 0), FOLDED_BACK, (1.57, 0.8, -0.8, 0, 0, 0)], ids=str
)
def test_an_arm_is_stopped_by_the_body_and_by_itself(joints):
    for version in (0, 1):
        env = begin("pen", version=version, control_mode="joint").unwrapped
        for share in np.linspace(0, 1.5, 60).clip(max=1):
            env.step(np.r_[share * np.array(joints), np.zeros(13)])
        error_rad = np.abs(env.data.qpos[robot.ARMS["left"]] - joints).max()
        assert error_rad > 0.1 if version else error_rad < 0.01
        assert depth_m(env, "lift2", "lift2") < 0.003


@pytest.mark.parametrize("version", [0, 1])
def test_only_solid_ik_refuses_a_pose_inside_the_arm(version):
    env = begin("pen", version=version, control_mode="absolute").unwrapped
    arms = [kinematics.forward(joints) for joints in (FOLDED_BACK, np.zeros(6))]
    action = [np.r_[pose[:3, 3], rotations.axis_angle_of(pose[:3, :3]), 0] for pose in arms]
    info = env.step(np.concatenate([*action, np.zeros(3)]))[4]
    assert (info["ik_failed_left"], info["ik_failed_right"]) == (bool(version), False)


def test_ik_agrees_with_mujoco_on_which_poses_collide():
    model = begin("pen", version=1).unwrapped.model
    data, solid = mujoco.MjData(model), model.geom_contype != 0

    def geoms(*links):
        bodies = [model.body(f"left_link{link}").id for link in links]
        return np.flatnonzero(solid & np.isin(model.geom_bodyid, bodies))

    mount = np.add(model.body("left_mount").pos, (0, 0, 0.03))
    base = np.flatnonzero(solid & (np.abs(model.geom_pos - mount).max(axis=1) < 1e-3))
    pairs = [(a, b) for a in geoms(5, 6, 7, 8) for b in (*base, *geoms(2, 3))]
    pairs += [(a, b) for a in geoms(4) for b in (*base, *geoms(2))]
    data.qpos[robot.FINGERS["left"]] = 0.044
    gaps_m = {True: [], False: []}
    for joints in np.random.default_rng(0).uniform(
        *np.transpose(kinematics.JOINT_RANGES), (400, 6)
    ):
        joints[2] /= 3  # more often folded
        solution = kinematics.inverse(kinematics.forward(joints), joints, is_solid=True)
        data.qpos[robot.ARMS["left"]] = joints if solution is None else solution
        mujoco.mj_kinematics(model, data)
        gap_m = min(mujoco.mj_geomDistance(model, data, *pair, 0.05, None) for pair in pairs)
        gaps_m[solution is None].append(gap_m)
    assert len(gaps_m[True]) > 30
    assert max(gaps_m[True]) < 0.025  # IK also avoids the shoulder's motor, which is only seen
    assert min(gaps_m[False]) > -0.015
