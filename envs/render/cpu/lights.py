"""A model's lights as records, and the viewpoints of their shadow maps."""

import mujoco
import numpy as np

from manipgym.envs.render.cpu.canvas import new_eye
from manipgym.envs.render.cpu.records import LIGHT, MAX_LIGHTS

_MAX_SHADOW_ANGLE_DEG = 160


def clip_distances_m(model: mujoco.MjModel) -> tuple[float, float]:
    return model.vis.map.znear * model.stat.extent, model.vis.map.zfar * model.stat.extent


def read_lights(model: mujoco.MjModel, data: mujoco.MjData) -> np.ndarray:
    """The headlight comes first, and its direction is left for each camera to set."""
    active = np.flatnonzero(model.light_active)[: MAX_LIGHTS - 1]
    records = np.zeros(1 + len(active), LIGHT)
    lights = records[1:]
    for name in ("ambient", "diffuse", "specular"):
        records[name][0] = getattr(model.vis.headlight, name) * model.vis.headlight.active
        lights[name] = getattr(model, f"light_{name}")[active]
    lights["position"], lights["direction"] = data.light_xpos[active], data.light_xdir[active]
    # Either is 0 for a spot light; MuJoCo 3.3.3 replaced one by the other.
    kinds = model.light_type if hasattr(model, "light_type") else model.light_directional
    lights["is_spot"] = kinds[active] == 0
    lights["cutoff_cosine"] = np.cos(np.radians(model.light_cutoff[active]))
    lights["exponent"], lights["attenuation"] = (
        model.light_exponent[active],
        model.light_attenuation[active],
    )
    casts = model.light_castshadow[active].astype(bool)
    lights["shadow"] = casts * casts.cumsum()
    return records


def seen_from(eye: np.ndarray, lights: np.ndarray) -> np.ndarray:
    """The lights in eye space."""
    moved, from_world = lights.copy(), eye["from_world"][0]
    for name in ("position", "direction"):
        moved[name] = (lights[name][:, None] * from_world[:, :3]).sum(axis=2)
    moved["position"] += from_world[:, 3]
    return moved


def shadow_eye(model: mujoco.MjModel, light: np.void) -> np.ndarray:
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
    eye = new_eye(
        light["position"], axes, (side - 2) / 2 / half_width, side, side, clip_distances_m(model)
    )
    eye["is_light"], eye["perspective"] = True, light["is_spot"]
    return eye
