"""Where a point of the world lands in an observation's picture."""

from typing import NamedTuple

import mujoco
import numpy as np

from manipgym.envs.jit import rotations
from manipgym.envs.render.interface import View, camera_pose, focal_lengths_px

# Depth is that of a pixel's first sample, which lies this far right and down from its centre.
_DEPTH_SAMPLE_PX = (-0.125, 0.375)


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
        (position, rotation), (row_step, column_step) = camera_pose(data, view), steps
        across, up = focal_lengths_px(model, view)
        intrinsics = np.diag([across * column_step, -up * row_step, 1])
        intrinsics[:2, 2] = (view.width - 1) / 2, (view.height - 1) / 2
        pose = rotations.pose_of(position, rotation * (1, -1, -1))
        return cls(intrinsics, np.linalg.inv(pose))

    def unproject(self, depth: np.ndarray) -> np.ndarray:
        """The point of the world that each pixel of a depth picture shows, as (H, W, 3) float32."""
        focal, middle = self.intrinsics.diagonal()[:2], self.intrinsics[:2, 2]
        width, height = (2 * middle + 1).astype(int).tolist()
        if np.shape(depth) != (height, width):
            raise ValueError(
                f"These matrices are for a depth of shape {(height, width)}, not {np.shape(depth)}."
            )
        across, down = (
            (np.arange(size) - centre) / length + shift / abs(length)
            for size, centre, length, shift in zip(
                (width, height), middle, focal, _DEPTH_SAMPLE_PX, strict=True
            )
        )
        x, y, z, origin = np.linalg.inv(self.world_to_camera)[:3].T
        rays = across[:, None] * x + (down[:, None, None] * y + z)
        return (origin + rays * np.asarray(depth)[..., None]).astype(np.float32)
