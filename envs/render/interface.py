"""What a renderer is asked for and gives back."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import mujoco
import numpy as np

from manipgym.envs.scene.scene import Scene

MAX_DEPTH_M = 100.0
"""The depth of the sky, and of anything further away."""
OPAQUE_FROM_ALPHA = 0.995


class Mount(NamedTuple):
    """A camera that is not in the model. Like MuJoCo's, it looks along its -z, with its y up."""

    position: tuple[float, ...]
    """In metres in the body's frame."""
    quaternion: tuple[float, ...]
    fovy_deg: float = 45.0
    body: str = "world"


class View(NamedTuple):
    camera: str | Mount
    """A name is that of one of the model's."""
    height: int
    width: int
    depth: bool
    segmentation: bool


def camera_pose(data: mujoco.MjData, view: View) -> tuple[np.ndarray, np.ndarray]:
    """Its position and rotation matrix in the world. They are only to be read."""
    if isinstance(mount := view.camera, str):
        camera = data.camera(mount)
        return camera.xpos, camera.xmat.reshape(3, 3)
    body, position, quaternion, matrix = data.body(mount.body), *map(np.empty, (3, 4, 9))
    mujoco.mju_mulPose(position, quaternion, body.xpos, body.xquat, *map(np.array, mount[:2]))
    mujoco.mju_quat2Mat(matrix, quaternion)
    return position, matrix.reshape(3, 3)


def focal_lengths_px(model: mujoco.MjModel, view: View) -> tuple[float, float]:
    """Across and up."""
    if isinstance(view.camera, Mount):
        fovy_deg = view.camera.fovy_deg
    else:
        camera = model.camera(view.camera).id
        if all(sensor_size := model.cam_sensorsize[camera]):  # the whole sensor, squeezed to fit
            across, up = (model.cam_intrinsic[camera, :2] / sensor_size).tolist()
            return across * view.width, up * view.height
        fovy_deg = model.cam_fovy[camera]
    focal = float(view.height / 2 / np.tan(np.radians(fovy_deg) / 2))
    return focal, focal


class Frame(NamedTuple):
    """Bottom row first, as from OpenGL. Depth and segmentation see through translucent things.

    The arrays are only to be read: the renderer may build the next frame from them.
    """

    image: np.ndarray
    depth: np.ndarray | None
    """Metres along the camera's axis."""
    segmentation: np.ndarray | None
    """Indices into the scene's labels."""


class Renderer(Protocol):
    def draw(
        self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData, views: Sequence[View]
    ) -> list[Frame]:
        """`model` is a physics model of `scene`, maybe edited, and `data` holds its poses."""
