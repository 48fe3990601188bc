"""lift2 against poses and pixels that EBench recorded."""

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manipgym.envs.ebench import kinematics, robot
from manipgym.envs.jit.rotations import quaternion_of
from support.ebench import begin

# Joints, position, quaternion and tolerance: recorded, recorded with joints from IK, and computed.
POSES = [
    ((0, 0, 0, 0, 0, 0), (0.10020, 0, 0.16349), (1, 0, 0, 0), 1e-4),
    (
        (0, 0, 0, 0, 0.044, 0.044),
        (0.10018, -0.00111, 0.16350),
        (0.99952, 0.02199, -0.00048, -0.022),
        1e-4,
    ),
    (
        (-0.0789, 1.9606, 1.3667, -0.2420, -0.0644, -0.0473),
        (0.42223, -0.03175, 0.18678),
        (0.91434, 0.00745, 0.40487, 0.00297),
        3e-4,
    ),
    (
        (1.3667, -0.2420, -0.0644, -0.0473, 0.044, 0.044),
        (0.01985, 0.09043, 0.15545),
        (0.78637, 0.05951, -0.03607, 0.61383),
        3e-4,
    ),
    (
        (-0.2313, 1.9450, 1.5426, -0.1971, -0.8266, -0.1218),
        (0.43313, -0.08291, 0.25711),
        (0.92078, 0.09316, 0.23742, 0.29516),
        3e-4,
    ),
    (
        (1.5426, -0.1971, -0.8266, -0.1218, 0.044, 0.044),
        (0.003, 0.06691, -0.11162),
        (0.6867, -0.24639, 0.27121, 0.62783),
        3e-4,
    ),
    ((0, 1.5708, 1.5708, 0, 0, 0), (0.3642, 0, 0.4275), (1, 0, 0, 0), 1e-4),
    (
        (0.5, 1.0, 0.8, -0.3, 0.4, 0.2),
        (0.19314, 0.09429, 0.28918),
        (0.97361, -0.01046, 0.22649, 0.02594),
        1e-4,
    ),
    (
        (-0.3, 1.8, 1.2, -0.9, -0.2, 0.5),
        (0.31011, -0.09067, 0.17333),
        (0.66633, 0.34419, 0.63087, -0.19883),
        1e-4,
    ),
]


@pytest.mark.parametrize(("joints", "position", "quaternion", "tolerance"), POSES)
def test_forward_kinematics(joints, position, quaternion, tolerance):
    pose = kinematics.forward(np.array(joints, float))
    results = [(pose[:3, 3], pose[:3, :3])]
    model = begin("peg_in_hole").unwrapped.model
    data = mujoco.MjData(model)
    for side in robot.SIDES:
        data.qpos[robot.ARMS[side]] = joints
        mujoco.mj_kinematics(model, data)
        hand = data.body(robot.hand_body(side))
        results.append((hand.xpos - data.body(f"{side}_mount").xpos, hand.xmat))
    for ours, rotation in results:
        np.testing.assert_allclose(ours, position, rtol=0, atol=tolerance)
        np.testing.assert_allclose(quaternion_of(rotation), quaternion, rtol=0, atol=tolerance)


@given(st.tuples(*(st.floats(low + 0.01, high - 0.3) for low, high in kinematics.JOINT_RANGES)))
def test_inverse_kinematics_reaches_any_pose_within_the_ranges(joints):
    pose = kinematics.forward(np.array(joints))
    solution = kinematics.inverse(pose, np.zeros(6))
    np.testing.assert_allclose(kinematics.forward(solution), pose, rtol=0, atol=1e-6)


@pytest.mark.parametrize("renderer", ["cpu", "gl"])
@pytest.mark.parametrize(("height", "width"), [(720, 1280), (480, 640)])
def test_the_fingertips_show_where_they_do_in_ebench(renderer, height, width, request):
    if renderer == "gl":
        request.getfixturevalue("opengl")
    pictures = {"cameras": "overlook", "image_size": (height, width), "segmentation": True}
    env = begin("apple_from_shelf", renderer=renderer, **pictures).unwrapped
    is_robot = env.observe()["segmentation_overlook"] == 1
    row = np.flatnonzero(is_robot.any(axis=1))[0]
    columns = np.flatnonzero(is_robot[row + 1])
    tips = [run.mean() + 0.5 for run in np.split(columns, np.flatnonzero(np.diff(columns) > 1) + 1)]
    assert row * 720 / height == pytest.approx(409, abs=3)
    assert np.multiply(tips, 1280 / width) == pytest.approx([348, 438, 842, 932], abs=3)


def test_the_cameras_look_where_ebenchs_do():
    env = begin("pen").unwrapped
    for name, down_deg, fov_deg in (
        ("left", 34, (72.85, 57.93)),
        ("right", 34, (72.85, 57.93)),
        ("top", 48, (89.4, 58.21)),
        ("overlook", 75, (89.4, 58.21)),
    ):
        x, y, z = -env.data.camera(name).xmat[2::3]
        assert (np.degrees(np.arctan2(-z, x)), y) == pytest.approx((down_deg, 0), abs=0.1)
        camera = env.model.camera(name).id
        half_widths = env.model.cam_sensorsize[camera] / 2 / env.model.cam_intrinsic[camera, :2]
        assert 2 * np.degrees(np.arctan(half_widths)) == pytest.approx(fov_deg, abs=0.02)
