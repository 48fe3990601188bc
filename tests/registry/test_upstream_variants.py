"""What upstream makes of each of the 10,120 names (oracle/record_variants.py)."""

import hashlib
import posixpath
from types import SimpleNamespace

import numpy as np
import pytest

import manipgym
from manipgym.envs.libero import panda
from manipgym.envs.libero.episode import main_camera_pose
from manipgym.envs.libero.room import Room
from support.envs import SUITE_IDS, recordings

RECORDED = recordings("upstream_variants.npz")
pytestmark = pytest.mark.parametrize("suite", SUITE_IDS)


def test_names_order_and_prompts(suite):
    tasks = manipgym.tasks(SUITE_IDS[suite])
    prompts = "\n".join(f"{task.name}: {task.upstream_instruction}" for task in tasks)
    assert hashlib.sha256(prompts.encode()).hexdigest() == RECORDED[suite]["prompts_sha256"]


def test_camera_poses(suite):
    ours = np.array([np.concatenate(main_camera_pose(t)) for t in manipgym.tasks(SUITE_IDS[suite])])
    positions, quaternions = np.hsplit(RECORDED[suite]["cameras"], [3])
    signs = np.sign((ours[:, 3:] * quaternions).sum(axis=1, keepdims=True))
    quaternions = signs * quaternions / np.linalg.norm(quaternions, axis=1, keepdims=True)
    np.testing.assert_allclose(ours, np.hstack([positions, quaternions]), rtol=0, atol=1e-12)


def test_home_poses(suite):
    ours = [panda.home_joints(task.robot) for task in manipgym.tasks(SUITE_IDS[suite])]
    np.testing.assert_allclose(ours, RECORDED[suite]["home_joints"], rtol=0, atol=1e-12)


def test_scene_and_texture_files(suite):
    recorded = [line.decode().split("|") for line in RECORDED[suite]["files"]]
    scene_files = {scene for scene, _, _ in recorded}
    pack = SimpleNamespace(has=scene_files.__contains__)
    for task, files in zip(manipgym.tasks(SUITE_IDS[suite]), recorded, strict=True):
        room = Room.of(task, pack)
        styles = [posixpath.basename(path) for path in (room.floor_file, room.wall_file)]
        assert [room.scene_file, *styles] == files, task.name
