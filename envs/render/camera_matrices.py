"""Where a point of the world lands in an observation's picture."""

from typing import NamedTuple

import mujoco
import numpy as np

from manipgym.envs.jit import rotations
from manipgym.envs.render.interface import View, focal_lengths_px


class CameraMatrices(NamedTuple):
    """`intrinsics @ (world_to_camera @ point)[:3]`, over its last number, is (column, row, 1).

    Pixels' centres are whole numbers. The camera's x is right, y down and z forward, as in OpenCV.
    A mirrored or upside-down picture has a negative focal length.
    """

    intrinsics: np.ndarray
    world_to_camera: np.ndarray

    @classmethod
    def of(
        cls, model: mujoco.MjModel, data: mujoco.MjData, view: View, steps: tuple[int, int]
    ) -> "CameraMatrices":
        """`steps` take OpenGL's rows and columns to the picture's."""
        camera, (row_step, column_step) = data.camera(view.camera), steps
        across, up = focal_lengths_px(model, view)
        intrinsics = np.diag([across * column_step, -up * row_step, 1])
        intrinsics[:2, 2] = (view.width - 1) / 2, (view.height - 1) / 2
        pose = rotations.pose_of(camera.xpos, camera.xmat.reshape(3, 3) * (1, -1, -1))
        return cls(intrinsics, np.linalg.inv(pose))
