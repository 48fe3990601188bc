"""The CPU renderer."""

import threading
from collections.abc import Sequence

import mujoco
import numpy as np

from manipgym._util.heap import release_freed_memory
from manipgym.envs.render.cpu import planning
from manipgym.envs.render.cpu.bands import WORKSPACE, Moment, Picture, draw_bands
from manipgym.envs.render.cpu.eyes import new_eye
from manipgym.envs.render.cpu.items import Items, looks_of
from manipgym.envs.render.cpu.lights import Lighting
from manipgym.envs.render.cpu.records import EYE, copied, paged_zeros
from manipgym.envs.render.cpu.shadow_map import ShadowMap
from manipgym.envs.render.interface import Frame, View, camera_pose, focal_lengths_px
from manipgym.envs.scene.scene import Scene


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.workspaces = paged_zeros(1, WORKSPACE)


_THIS_THREAD = _ThisThread()


class CpuRenderer:
    """It keeps earlier frames only to save work: a picture depends on its arguments alone."""

    def __init__(self) -> None:
        self._items: Items | None = None
        self._lighting: Lighting | None = None
        self._shadow_maps: dict[bytes, ShadowMap] = {}
        self._latest: dict[View, tuple[Picture, Moment]] = {}

    def draw(
        self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData, views: Sequence[View]
    ) -> list[Frame]:
        items = self._current_items(scene, model)
        lighting = self._current_lighting(scene, model, data)
        items.move_to(data)
        shadows = self._cast_shadows(items, lighting)
        looks = items.opaque, items.labels, items.skies, items.mirror
        moment = Moment(copied(items.records), *looks, lighting.records, shadows)
        eyes = {view: _camera_eye(model, data, view, lighting.clip_m) for view in views}
        pictures = {view: self._plan(view, eye, items, moment) for view, eye in eyes.items()}
        for picture in pictures.values():
            draw_bands(moment, picture, _THIS_THREAD.workspaces)
        kept = (view for view in pictures if planning.is_worth_keeping(view, moment))
        self._latest |= {view: (pictures[view], moment) for view in kept}
        return [_frame(view, pictures[view]) for view in views]

    def _current_items(self, scene: Scene, model: mujoco.MjModel) -> Items:
        items = self._items
        if items is None or items.scene is not scene or items.looks != looks_of(model):
            is_new_scene = items is None or items.scene is not scene
            self._shadow_maps, self._latest = {}, {}
            self._items = items = Items(scene, model, items)
            if is_new_scene:
                release_freed_memory()
        return items

    def _current_lighting(
        self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData
    ) -> Lighting:
        if self._lighting is None or not self._lighting.is_current(scene, model, data):
            self._latest = {}
            self._lighting = Lighting(scene, model, data)
        return self._lighting

    def _cast_shadows(self, items: Items, lighting: Lighting) -> np.ndarray:
        eyes, maps = {eye.tobytes(): eye for eye in lighting.shadow_eyes}, self._shadow_maps
        self._shadow_maps = maps = {
            key: maps.get(key) or ShadowMap(eye, items) for key, eye in eyes.items()
        }
        for shadow_map in maps.values():
            shadow_map.follow_items()
        in_order = (maps[eye.tobytes()].eye.tobytes() for eye in lighting.shadow_eyes)
        return np.frombuffer(bytearray().join(in_order), EYE)

    def _plan(self, view: View, eye: np.ndarray, items: Items, moment: Moment) -> Picture:
        picture = planning.new_picture(view, eye, moment.opaque, _blend_order(eye, items))
        latest = self._latest.pop(view, None)  # so its memory can serve the next picture
        if latest and latest[0].eyes.tobytes() == eye.tobytes():
            return planning.keep_unchanged(view, picture, moment, *latest, _THIS_THREAD.workspaces)
        return picture


def _camera_eye(
    model: mujoco.MjModel, data: mujoco.MjData, view: View, clip_m: tuple[float, float]
) -> np.ndarray:
    position, rotation = camera_pose(data, view)
    axes = rotation.T.copy()
    axes[2] = -axes[2]  # MuJoCo's cameras look along -z
    focal = focal_lengths_px(model, view)
    return new_eye(position, axes, focal, view.height, view.width, clip_m)


def _frame(view: View, picture: Picture) -> Frame:
    depth = picture.depth if view.depth else None
    return Frame(picture.image, depth, picture.labels if view.segmentation else None)


def _blend_order(eye: np.ndarray, items: Items) -> np.ndarray:
    """Translucent items from near to far and back, as MuJoCo draws them."""
    chosen, from_world = items.translucent, eye["from_world"][0]
    if not len(chosen):
        return chosen
    offsets = items.records["pose"][chosen, :, 3] + from_world[:, 3] @ from_world[:, :3]
    distances = np.linalg.norm(offsets, axis=1) - items.records["radius"][chosen]
    order = chosen[np.argsort(distances, kind="stable")]
    return np.concatenate([order, order[::-1]])
