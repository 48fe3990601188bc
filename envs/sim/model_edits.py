"""Finding out how a model has been edited, and making the same edits to another."""

import ctypes
import functools
from collections.abc import Iterator, Sequence
from operator import attrgetter

import mujoco
import numpy as np
import xxhash

Edits = dict[str, np.ndarray]
"""By field, such as "geom_rgba" or "opt.gravity": a row of (flat index, value) for each number."""
NO_EDIT = np.zeros((0, 2))

_KIND = mujoco.mjtGeom
_SOLIDS = range(int(_KIND.mjGEOM_SPHERE), int(_KIND.mjGEOM_BOX) + 1)
_CHOICES: dict[str, Sequence[int]] = {
    "geom_type": (int(_KIND.mjGEOM_PLANE), *_SOLIDS),
    "site_type": _SOLIDS,
    "light_type": (0, 1),  # spot and directional
    "geom_condim": (1, 3, 4, 6),
    **dict.fromkeys(("cam_mode", "light_mode"), range(len(mujoco.mjtCamLight.__members__))),
}
_FREE_INTEGERS = ("_group", "_contype", "_conaffinity", "_priority", "_sameframe")
PROJECTION = "cam_projection" if hasattr(mujoco.MjModel, "cam_projection") else "cam_orthographic"
_UNREAD_INTEGERS = ("_texid", PROJECTION, "cam_resolution")


@functools.cache
def field_names() -> tuple[str, ...]:
    """Of every number that can be written."""
    return tuple(_fields_of(mujoco.MjModel.from_xml_string("<mujoco/>"), ""))


def _fields_of(owner: object, prefix: str) -> Iterator[str]:
    for name, member in vars(type(owner)).items():
        if isinstance(member, property) and not name.startswith("_"):
            value = getattr(owner, name)
            if not isinstance(value, np.ndarray | int | float | bytes):
                yield from _fields_of(value, f"{prefix}{name}.")
            elif member.fset and not isinstance(value, bytes):
                yield prefix + name


def read(model: mujoco.MjModel, name: str) -> np.ndarray:
    return np.asarray(attrgetter(name)(model))


def write(model: mujoco.MjModel, name: str, values: np.ndarray) -> None:
    """In place, since kernels hold the model's addresses."""
    *owners, field = name.split(".")
    setattr(
        functools.reduce(getattr, owners, model), field, values if values.ndim else values.item()
    )


def changes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    if before.tobytes() == after.tobytes():
        return NO_EDIT
    indices = np.flatnonzero(before != after)
    return np.column_stack([indices, after.flat[indices]]).astype(float)


def changed(before: np.ndarray, edit: np.ndarray) -> np.ndarray:
    after = before.copy()
    after.flat[edit[:, 0].astype(int)] = edit[:, 1]
    return after


def edits_between(unedited: mujoco.MjModel, model: mujoco.MjModel) -> Edits:
    found = ((name, changes(read(unedited, name), read(model, name))) for name in field_names())
    return {name: edit for name, edit in found if len(edit)}


def model_digest(model: mujoco.MjModel) -> int:
    """Of its memory as it lies, which is many times quicker than field by field."""
    checksum, last_setting = xxhash.xxh3_64(), model.stat.center
    settings_bytes = last_setting.ctypes.data + last_setting.nbytes - model._address
    for address, size in (model._address, settings_bytes), (model.qpos0.ctypes.data, model.nbuffer):
        checksum.update((ctypes.c_char * size).from_address(address))  # type: ignore[arg-type]
    return checksum.intdigest()


def check_edit(model: mujoco.MjModel, name: str, edit: np.ndarray) -> None:
    """MuJoCo trusts a model's ids and addresses, and a wrong one ends the process."""
    if name not in field_names():
        raise ValueError(f"MuJoCo {mujoco.__version__} has no model.{name}.")
    is_free = "." in name or name.endswith(_FREE_INTEGERS + _UNREAD_INTEGERS)
    if is_free or read(model, name).dtype != np.int32:
        return
    choices = _CHOICES | dict.fromkeys(("geom_matid", "site_matid"), range(-1, model.nmat))
    choices |= dict.fromkeys(("cam_bodyid", "light_bodyid", "site_bodyid"), range(model.nbody))
    choices |= dict.fromkeys(("cam_targetbodyid", "light_targetbodyid"), range(-1, model.nbody))
    if (allowed := choices.get(name)) is None:
        raise ValueError(f"model.{name} is part of the model's structure. Leave it as it is.")
    if wrong := set(edit[:, 1].tolist()) - set(allowed):
        raise ValueError(f"model.{name} cannot become {min(wrong):g}. Choose from {list(allowed)}.")
