"""Which fields of a model the renderers draw from, and what becomes of edits to the others."""

import warnings

import mujoco
import numpy as np

from manipgym.envs.sim.model_edits import PROJECTION, changes, check_edit, read

SHAPE_FIELDS = (
    *(
        f"{kind}_{name}"
        for kind in ("geom", "site")
        for name in ("type", "size", "rgba", "group", "matid", "bodyid")
    ),
    *("mat_rgba", "mat_emission", "mat_specular", "mat_shininess", "mat_reflectance"),
    *("mat_texuniform", "mat_texrepeat"),
)
# Either is 0 for a spot light; MuJoCo 3.3.3 replaced one by the other.
LIGHT_KIND = "light_type" if hasattr(mujoco.MjModel, "light_type") else "light_directional"
COLOURS = ("ambient", "diffuse", "specular")
LIGHT_FIELDS = (
    LIGHT_KIND,
    *(f"light_{name}" for name in ("active", "cutoff", "exponent", "attenuation", "castshadow")),
    *(f"{owner}{name}" for owner in ("light_", "vis.headlight.") for name in COLOURS),
)
SETTINGS = (
    *("vis.headlight.active", "vis.quality.shadowsize", "stat.extent"),
    *(f"vis.map.{name}" for name in ("znear", "shadowscale", "shadowclip")),
)
"""Single numbers."""

_LIMITED = ("geom_type", "site_type", "geom_matid", "site_matid", LIGHT_KIND)
_NOT_DRAWN = {
    "mat_texid": "Textures are not in the model. Give geom_matid another material",
    "geom_dataid": "Meshes are drawn from their files. Edit geom_type, or hide the geom",
    PROJECTION: "Cameras have perspective. Narrow cam_fovy from further away",
    "cam_intrinsic": "The principal point stays in the middle. Turn the camera",
    "vis.map.zfar": "Cameras see all the way. Hide the geoms that are far off",
}


def check_looks(model: mujoco.MjModel, unedited: mujoco.MjModel) -> None:
    """Refuse the edits that cannot be drawn, and warn of those that are passed over."""
    for name in _LIMITED:
        if len(edit := changes(read(unedited, name), read(model, name))):
            check_edit(model, name, edit)
    if not (model.stat.extent > 0 and model.vis.map.znear > 0):
        raise ValueError("Keep model.stat.extent and model.vis.map.znear above 0.")
    for name, advice in _NOT_DRAWN.items():
        part = np.s_[:, 2:] if name == "cam_intrinsic" else ...
        if read(model, name)[part].tobytes() != read(unedited, name)[part].tobytes():
            warnings.warn(f"The edit to model.{name} is not drawn. {advice}.", stacklevel=1)
