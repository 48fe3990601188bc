"""The CPU renderer."""

import contextlib
import weakref
from collections import deque
from collections.abc import Iterator, Sequence

import mujoco
import numpy as np

from manipgym.envs.heap import release_freed_memory
from manipgym.envs.render.cpu.camera import Camera
from manipgym.envs.render.cpu.canvas import Canvas, new_eye
from manipgym.envs.render.cpu.items import Items, looks_of
from manipgym.envs.render.cpu.lights import Lighting, clip_distances_m
from manipgym.envs.render.cpu.records import EYE, copied
from manipgym.envs.render.interface import Frame, View, focal_lengths_px
from manipgym.envs.scene.scene import Scene

# By size: as many as have drawn at once, for as long as some renderer has such a view.
_shared_cameras: "weakref.WeakValueDictionary[tuple[int, int], deque[Camera]]" = (
    weakref.WeakValueDictionary()
)


class CpuRenderer:
    """It keeps earlier frames only to save work: a picture depends on its arguments alone."""

    def __init__(self) -> None:
        self._items: Items | None = None
        self._cameras: dict[View, deque[Camera]] = {}
        self._lighting: Lighting | None = None
        self._shadow_maps: dict[bytes, Canvas] = {}

    def draw(
        self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData, views: Sequence[View]
    ) -> list[Frame]:
        items = self._items
        if items is None or items.scene is not scene:
            items = self._read_items(scene, model)
            release_freed_memory()
        elif items.looks != looks_of(model):
            items = self._read_items(scene, model)
        items.move_to(data)
        if self._lighting is None or not self._lighting.is_current(model, data):
            self._lighting = Lighting(model, data)
        lights, shadows = self._lighting.records, self._cast_shadows(model, items, self._lighting)
        frames = []
        for view in views:
            eye = _camera_eye(model, data, view)
            lights["direction"][0] = eye["from_world"][0, 2, :3]
            with self._camera_for(model, view) as camera:
                image = camera.draw(eye, items, lights, shadows)
                depth = camera.depth_m() if view.depth else None
                labels = camera.segmentation(items) if view.segmentation else None
            frames.append(Frame(image, depth, labels))
        return frames

    def _read_items(self, scene: Scene, model: mujoco.MjModel) -> Items:
        self._items, self._shadow_maps = Items(scene, model, self._items), {}
        return self._items

    @contextlib.contextmanager
    def _camera_for(self, model: mujoco.MjModel, view: View) -> Iterator[Camera]:
        """A camera that moves gains nothing from its last frame, so it borrows its buffers."""
        if view not in self._cameras:
            moves = model.body_weldid[model.cam_bodyid[model.camera(view.camera).id]]
            size = view.height, view.width
            self._cameras[view] = _shared_cameras.setdefault(size, deque()) if moves else deque()
        spares = self._cameras[view]
        try:
            camera = spares.pop()
        except IndexError:
            camera = Camera(view.height, view.width)
        yield camera
        spares.append(camera)

    def _cast_shadows(self, model: mujoco.MjModel, items: Items, lighting: Lighting) -> np.ndarray:
        eyes = [copied(eye) for eye in lighting.shadow_eyes]
        keys, side = [eye.tobytes() for eye in eyes], model.vis.quality.shadowsize
        self._shadow_maps = {
            key: self._shadow_maps.get(key) or Canvas(side, side, for_light=True) for key in keys
        }
        for key, eye in zip(keys, eyes, strict=True):
            self._shadow_maps[key].update(eye, items, items.shadow_casters)
        return np.array([eye[0] for eye in eyes], EYE)


def _camera_eye(model: mujoco.MjModel, data: mujoco.MjData, view: View) -> np.ndarray:
    camera = model.camera(view.camera).id
    axes = data.cam_xmat[camera].reshape(3, 3).T.copy()
    axes[2] = -axes[2]  # MuJoCo's cameras look along -z
    focal = focal_lengths_px(model, view)
    return new_eye(
        data.cam_xpos[camera], axes, focal, view.height, view.width, clip_distances_m(model)
    )
