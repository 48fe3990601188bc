"""What a renderer is asked for and gives back."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import mujoco
import numpy as np

from manipgym.envs.scene.scene import Scene

MAX_DEPTH_M = 100.0
"""The depth of the sky, and of anything further away."""
OPAQUE_FROM_ALPHA = 0.995


class View(NamedTuple):
    camera: str
    height: int
    width: int
    depth: bool
    segmentation: bool


def focal_lengths_px(model: mujoco.MjModel, view: View) -> tuple[float, float]:
    """Across and up."""
    camera = model.camera(view.camera).id
    if all(sensor_size := model.cam_sensorsize[camera]):  # the whole sensor, squeezed to fit
        across, up = (model.cam_intrinsic[camera, :2] / sensor_size).tolist()
        return across * view.width, up * view.height
    focal = float(view.height / 2 / np.tan(np.radians(model.cam_fovy[camera]) / 2))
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
