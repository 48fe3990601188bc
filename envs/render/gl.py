"""MuJoCo's own OpenGL renderer."""

import weakref
from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np

from manipgym.envs.render.gl_context import gl_thread
from manipgym.envs.render.interface import (
    MAX_DEPTH_M,
    OPAQUE_FROM_ALPHA,
    Frame,
    Mount,
    View,
    camera_pose,
)
from manipgym.envs.render.looks import LIGHT_FIELDS, SETTINGS, SHAPE_FIELDS
from manipgym.envs.scene.scene import VISIBLE_GEOM_GROUPS, Scene
from manipgym.envs.sim import model_edits

_POSES = ("geom_xpos", "geom_xmat", "site_xpos", "site_xmat")
_LIGHT_POSES = ("light_xpos", "light_xdir")
_LOOKS = (*SHAPE_FIELDS, *LIGHT_FIELDS, *SETTINGS)
_stages: "weakref.WeakSet[_Stage]" = weakref.WeakSet()
_stages_in_use: "weakref.WeakKeyDictionary[GlRenderer, _Stage]" = weakref.WeakKeyDictionary()
_recent_stages: "deque[_Stage]" = deque(maxlen=2)  # each takes hundreds of megabytes


class GlRenderer:
    def __init__(self) -> None:
        self._thread = gl_thread()
        self._scene: Scene | None = None

    def draw(
        self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData, views: Sequence[View]
    ) -> list[Frame]:
        if scene is not self._scene:
            self._scene = None  # in case the new one cannot be uploaded
            self._thread.run(lambda: _give_stage(self, scene))
            self._scene = scene
        return self._thread.run(lambda: _stages_in_use[self].draw(scene, model, data, views))


def _give_stage(renderer: GlRenderer, scene: Scene) -> None:
    """A scene is uploaded once for all the envs that show it, and outlives them for a while.

    One with other textures takes over an upload that no env shows, and replaces only those.
    """
    _stages_in_use.pop(renderer, None)
    digest, textures = scene.shapes_digest(), [asset.attributes for asset in scene.textures()]
    alike = [stage for stage in _stages if stage.digest == digest]
    fitting = [stage for stage in alike if stage.textures == textures]
    idle = [stage for stage in alike if stage not in _stages_in_use.values()]
    stage = next(iter(fitting + idle), None) or _Stage(scene, digest, textures)
    stage.retexture(scene, textures)
    _stages.add(stage)
    _stages_in_use[renderer] = stage
    if stage in _recent_stages:
        _recent_stages.remove(stage)
    _recent_stages.append(stage)


def _built_in(model: mujoco.MjModel) -> list[object]:
    """What MuJoCo reads only when it makes a context: the shadow map's size, and the planes."""
    planes = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)
    found = [model.vis.quality.shadowsize, planes.tolist(), model.geom_size[planes].tolist()]
    if not (model.geom_size[planes, :2] > 0).all():  # an endless one is tiled to the horizon
        found += [
            model.stat.extent,
            model.geom_matid[planes].tolist(),
            model.mat_texrepeat.tolist(),
        ]
    return found


class _Stage:
    """The full model and its OpenGL resources. Only the OpenGL thread may call this."""

    def __init__(self, scene: Scene, digest: str, textures: Sequence[object]) -> None:
        self.digest, self._model_textures = digest, textures
        self._options = mujoco.MjvOption()
        self._options.geomgroup[:] = np.isin(np.arange(mujoco.mjNGROUP), VISIBLE_GEOM_GROUPS)
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._model = scene.full_model()
        self._data = mujoco.MjData(self._model)
        self._drawing = mujoco.MjvScene(self._model, self._model.ngeom + self._model.nsite)
        self._extent_m, self._zfar = self._model.stat.extent, self._model.vis.map.zfar
        self._types, self._data_ids = self._model.geom_type.copy(), self._model.geom_dataid.copy()
        self._upload()

    def _upload(self) -> None:
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_100)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        self.textures, self._uploaded = self._model_textures, _built_in(self._model)
        self._free = weakref.finalize(self, gl_thread().submit, self._context.free)
        self._free.atexit = False

    def retexture(self, scene: Scene, textures: Sequence[object]) -> None:
        if changed := [i for i, texture in enumerate(textures) if texture != self.textures[i]]:
            source = scene.texture_model(changed)
            for index in changed:
                mujoco.mjr_uploadTexture(source, self._context, index)
            self.textures = textures

    def draw(
        self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData, views: Sequence[View]
    ) -> list[Frame]:
        self._take_looks(scene, model)
        for name in _POSES + _LIGHT_POSES:
            getattr(self._data, name)[:] = getattr(data, name)
        frames = []
        for view in views:
            self._take_camera(model, data, view)
            frames.append(self._draw_view(scene, view))
        return frames

    def _take_camera(self, model: mujoco.MjModel, data: mujoco.MjData, view: View) -> None:
        """One that is not in the model borrows the place of the first."""
        if isinstance(view.camera, Mount):
            index, lens = 0, (view.camera.fovy_deg, 0)
        else:
            index = model.camera(view.camera).id
            lens = model.cam_fovy[index], model.cam_sensorsize[index]
        self._model.cam_fovy[index], self._model.cam_sensorsize[index] = lens
        position, rotation = camera_pose(data, view)
        self._data.cam_xpos[index], self._data.cam_xmat[index] = position, rotation.ravel()
        self._camera.fixedcamid = index

    def _take_looks(self, scene: Scene, model: mujoco.MjModel) -> None:
        """All of them for every picture, so that no env's edits reach another's."""
        full = self._model
        for name in _LOOKS:
            model_edits.write(full, name, model_edits.read(model, name))
        full.geom_type = scene.drawn_types(model)
        full.geom_dataid = np.where(full.geom_type == self._types, self._data_ids, -1)
        full.cam_intrinsic[:, :2] = model.cam_intrinsic[:, :2]
        if model.stat.extent == scene.extent_m:  # boxes in place of meshes change it a little
            full.stat.extent = self._extent_m
        full.vis.map.zfar = self._zfar * (self._extent_m / full.stat.extent)
        if _built_in(full) != self._uploaded:
            textures = self.textures
            self._free()
            self._upload()
            self.retexture(scene, textures)
        context = self._context  # it has copies of these
        context.shadowClip = full.stat.extent * full.vis.map.shadowclip
        context.shadowScale = full.vis.map.shadowscale
        context.mat_texuniform[: full.nmat] = full.mat_texuniform
        context.mat_texrepeat[: 2 * full.nmat] = full.mat_texrepeat.ravel()

    def _draw_view(self, scene: Scene, view: View) -> Frame:
        context = self._context
        if view.width > context.offWidth or view.height > context.offHeight:
            size = max(view.width, context.offWidth), max(view.height, context.offHeight)
            mujoco.mjr_resizeOffscreen(*size, context)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, self._camera, everything, self._drawing
        )
        buffer = np.empty((view.height, view.width), np.float32) if view.depth else None
        return Frame(
            self._render(view, buffer),
            None if buffer is None else self._depth_m(buffer),
            self._segmentation(scene, view) if view.segmentation else None,
        )

    def _render(self, view: View, depth_buffer: np.ndarray | None) -> np.ndarray:
        viewport = mujoco.MjrRect(0, 0, view.width, view.height)
        image = np.empty((view.height, view.width, 3), np.uint8)
        mujoco.mjr_render(viewport, self._drawing, self._context)
        mujoco.mjr_readPixels(image, depth_buffer, viewport, self._context)
        return image

    def _depth_m(self, buffer: np.ndarray) -> np.ndarray:
        near, far = self._drawing.camera[0].frustum_near, self._drawing.camera[0].frustum_far
        depth_m = near * far / (near + buffer.astype(np.float64) * (far - near))
        return np.minimum(depth_m, MAX_DEPTH_M).astype(np.float32)

    def _segmentation(self, scene: Scene, view: View) -> np.ndarray:
        """Each geom is drawn in a red that is its label, which MuJoCo takes as `segid + 1`."""
        for geom in self._drawing.geoms[: self._drawing.ngeom]:
            is_site = geom.objtype == mujoco.mjtObj.mjOBJ_SITE
            # The green bit keeps label 0 from meaning "not drawn".
            colour = 256 + int(scene.shape_labels[geom.objid + is_site * self._model.ngeom])
            geom.segid = colour - 1 if geom.rgba[3] >= OPAQUE_FROM_ALPHA else -1
        flags = [int(mujoco.mjtRndFlag.mjRND_SEGMENT), int(mujoco.mjtRndFlag.mjRND_IDCOLOR)]
        self._drawing.flags[flags] = True
        try:
            return self._render(view, None)[..., 0]
        finally:
            self._drawing.flags[flags] = False
