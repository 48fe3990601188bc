"""A model's lights as records, and the viewpoints of their shadow maps."""

from operator import attrgetter

import mujoco
import numpy as np

from manipgym.envs.jit.kernels import inner_kernel
from manipgym.envs.jit.vectors import rotate, store, transform, vector
from manipgym.envs.render.cpu.eyes import new_eye
from manipgym.envs.render.cpu.records import LIGHT, MAX_LIGHTS, Record
from manipgym.envs.render.looks import COLOURS, LIGHT_FIELDS, LIGHT_KIND, SETTINGS
from manipgym.envs.scene.scene import Scene

_MAX_SHADOW_ANGLE_DEG = 160
_MODEL_FIELDS, _MODEL_NUMBERS = attrgetter(*LIGHT_FIELDS), attrgetter(*SETTINGS)


class Lighting:
    def __init__(self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._read_from = _settings(scene, model, data)
        self.clip_m = model.vis.map.znear * model.stat.extent, scene.far_m
        self.records = _read_lights(model, data)
        self.shadow_eyes = [
            _shadow_eye(model, light, self.clip_m) for light in self.records if light["shadow"]
        ]

    def is_current(self, scene: Scene, model: mujoco.MjModel, data: mujoco.MjData) -> bool:
        return self._read_from == _settings(scene, model, data)


def _settings(scene: Scene, model: mujoco.MjModel, data: mujoco.MjData) -> tuple[object, ...]:
    arrays = (*_MODEL_FIELDS(model), data.light_xpos, data.light_xdir)
    return *map(np.ndarray.tobytes, arrays), *_MODEL_NUMBERS(model), scene.far_m


def _read_lights(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    """The headlight comes first, and its direction is left for each camera to set."""
    active = np.flatnonzero(model.light_active)[: MAX_LIGHTS - 1]
    records = np.zeros(1 + len(active), LIGHT)
    lights = records[1:]
    for name in COLOURS:
        records[name][0] = getattr(model.vis.headlight, name) * bool(model.vis.headlight.active)
        lights[name] = getattr(model, f"light_{name}")[active]
    lights["position"], lights["direction"] = data.light_xpos[active], data.light_xdir[active]
    lights["is_spot"] = getattr(model, LIGHT_KIND)[active] == 0
    lights["cutoff_cosine"] = np.cos(np.radians(model.light_cutoff[active]))
    lights["exponent"] = model.light_exponent[active]
    lights["attenuation"] = model.light_attenuation[active]
    casts = model.light_castshadow[active].astype(bool) & (model.vis.quality.shadowsize > 2)
    lights["shadow"] = casts * casts.cumsum()
    return records


@inner_kernel
def see_lights(lights: np.ndarray, camera: Record, eye: Record, seen: np.ndarray) -> None:
    """Put them in the space of `eye`, which is the camera's own or its image in a mirror."""
    for i in range(len(lights)):
        seen[i] = lights[i]
        direction = vector(lights[i].direction) if i else vector(camera.from_world[2])
        store(seen[i].position, transform(eye.from_world, vector(lights[i].position)))
        store(seen[i].direction, rotate(eye.from_world, direction))


def _shadow_eye(model: mujoco.MjModel, light: np.void, clip_m: tuple[float, float]) -> np.ndarray:
    ahead, side = light["direction"], model.vis.quality.shadowsize
    up = np.cross(ahead, (-1, 0, 0))
    up = up if up @ up > 0.01 else np.cross(ahead, (0, 1, 0))
    up /= np.linalg.norm(up)
    if light["is_spot"]:
        angle = 2 * np.arccos(float(light["cutoff_cosine"])) * model.vis.map.shadowscale
        half_width = np.tan(min(angle, np.radians(_MAX_SHADOW_ANGLE_DEG)) / 2)
    else:
        half_width = model.vis.map.shadowclip * model.stat.extent
    axes = np.array([np.cross(ahead, up), up, ahead])
    focal = float((side - 2) / 2 / half_width)
    eye = new_eye(light["position"].copy(), axes, (focal, focal), side, side, clip_m)
    eye["is_light"], eye["perspective"] = True, light["is_spot"]
    return eye
