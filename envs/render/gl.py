"""MuJoCo's own OpenGL renderer."""

import weakref
from collections import deque
from collections.abc import Sequence

import mujoco
import numpy as np

from manipgym.envs.render.gl_context import gl_thread
from manipgym.envs.render.interface import MAX_DEPTH_M, OPAQUE_FROM_ALPHA, Frame, View
from manipgym.envs.scene.scene import VISIBLE_GEOM_GROUPS, Scene

_POSES = ("geom_xpos", "geom_xmat", "site_xpos", "site_xmat", "cam_xpos", "cam_xmat")
_LIGHT_POSES = ("light_xpos", "light_xdir")
_LOOKS = (
    *("geom_rgba", "geom_size", "geom_group", "geom_matid", "site_rgba", "site_size", "site_group"),
    *("mat_rgba", "mat_emission", "mat_specular", "mat_shininess", "mat_reflectance", "cam_fovy"),
    *("mat_texuniform", "mat_texrepeat"),
    *(name for name in dir(mujoco.MjModel) if name.startswith("light_")),
)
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


class _Stage:
    """The full model and its OpenGL resources. Only the OpenGL thread may call this."""

    def __init__(self, scene: Scene, digest: str, textures: Sequence[object]) -> None:
        self.digest, self.textures = digest, textures
        self._options = mujoco.MjvOption()
        self._options.geomgroup[:] = np.isin(np.arange(mujoco.mjNGROUP), VISIBLE_GEOM_GROUPS)
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED
        self._model = scene.full_model()
        self._data = mujoco.MjData(self._model)
        self._drawing = mujoco.MjvScene(self._model, self._model.ngeom + self._model.nsite)
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_100)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        weakref.finalize(self, gl_thread().submit, self._context.free).atexit = False

    def retexture(self, scene: Scene, textures: Sequence[object]) -> None:
        if changed := [i for i, texture in enumerate(textures) if texture != self.textures[i]]:
            source = scene.texture_model(changed)
            for index in changed:
                mujoco.mjr_uploadTexture(source, self._context, index)
            self.textures = textures

    def draw(
        self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData, views: Sequence[View]
    ) -> list[Frame]:
        for name in _LOOKS:
            getattr(self._model, name)[:] = getattr(model, name)
        for name in _POSES + _LIGHT_POSES:
            getattr(self._data, name)[:] = getattr(data, name)
        return [self._draw_view(scene, view) for view in views]

    def _draw_view(self, scene: Scene, view: View) -> Frame:
        context = self._context
        if view.width > context.offWidth or view.height > context.offHeight:
            size = max(view.width, context.offWidth), max(view.height, context.offHeight)
            mujoco.mjr_resizeOffscreen(*size, context)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        self._camera.fixedcamid = self._model.camera(view.camera).id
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
            body = (self._model.site_bodyid if is_site else self._model.geom_bodyid)[geom.objid]
            # The green bit keeps label 0 from meaning "not drawn".
            colour = 256 + int(scene.body_labels[body])
            geom.segid = colour - 1 if geom.rgba[3] >= OPAQUE_FROM_ALPHA else -1
        flags = [int(mujoco.mjtRndFlag.mjRND_SEGMENT), int(mujoco.mjtRndFlag.mjRND_IDCOLOR)]
        self._drawing.flags[flags] = True
        try:
            return self._render(view, None)[..., 0]
        finally:
            self._drawing.flags[flags] = False
