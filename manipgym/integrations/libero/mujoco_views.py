"""MuJoCo's model and data under the names that robosuite adds to them."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from manipgym.envs import mujoco
from manipgym.integrations.libero.unoffered import refusal

_COUNTS = {"body": "nbody", "joint": "njnt", "geom": "ngeom", "site": "nsite", "light": "nlight"}
_COUNTS |= {"camera": "ncam", "actuator": "nu", "sensor": "nsensor"}
_JACOBIANS = {"body": mujoco.mj_jacBody, "geom": mujoco.mj_jacGeom, "site": mujoco.mj_jacSite}


class ModelView:
    """Also `body_names`, `body_name2id` and `body_id2name`, and the like for the other kinds."""

    _model: mujoco.MjModel
    get_xml: Callable[[], str]

    def __init__(self, model: mujoco.MjModel, get_xml: Callable[[], str]) -> None:
        vars(self).update(_model=model, get_xml=get_xml)

    def __getattr__(self, name: str) -> Any:
        kind, _, rest = name.partition("_")
        if kind in _COUNTS and rest == "names":
            count = getattr(self._model, _COUNTS[kind])
            return tuple(element(self._model, kind, index).name for index in range(count))
        if kind in _COUNTS and rest == "name2id":
            return lambda key: element(self._model, kind, key).id
        if kind in _COUNTS and rest == "id2name":
            return lambda key: element(self._model, kind, key).name
        return _field(self._model, "sim.model", name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._model, name, value)

    def get_joint_qpos_addr(self, name: str) -> int | tuple[int, int]:
        joint = element(self._model, "joint", name)
        return _address(int(joint.qposadr[0]), len(joint.qpos0))

    def get_joint_qvel_addr(self, name: str) -> int | tuple[int, int]:
        joint = element(self._model, "joint", name)
        return _address(int(joint.dofadr[0]), len(joint.damping))


class DataView:
    """Also `body_xpos`, `get_site_xmat`, `get_geom_jacp`, `set_joint_qpos` and their like."""

    _data: mujoco.MjData
    model: ModelView

    def __init__(self, model: ModelView, data: mujoco.MjData) -> None:
        vars(self).update(model=model, _data=data)

    def __getattr__(self, name: str) -> Any:
        if name in ("body_xpos", "body_xquat", "body_xmat"):
            return getattr(self._data, name.removeprefix("body_"))
        for pattern, method in (
            (r"get_(body|geom|site|camera|light|joint)_(x(?:pos|quat|mat|dir)|q...)", self._get),
            (r"set_(joint)_(qpos|qvel)", self._set),
            (r"get_(body|geom|site)_(jac|xvel)([pr])", self._motion),
        ):
            if found := re.fullmatch(pattern, name):
                return functools.partial(method, *found.groups())
        return _field(self._data, "sim.data", name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._data, name, value)

    def _get(self, kind: str, field: str, name: str) -> Any:
        values = getattr(element(self._data, kind, name), field)
        return values.reshape(3, 3) if field == "xmat" else values if values[1:].size else values[0]

    def _set(self, kind: str, field: str, name: str, value: Any) -> None:
        getattr(element(self._data, kind, name), field)[:] = value

    def _motion(self, kind: str, what: str, part: str, name: str) -> np.ndarray:
        model = self.model._model
        linear, angular = np.zeros((2, 3, model.nv))
        _JACOBIANS[kind](model, self._data, linear, angular, element(model, kind, name).id)
        jacobian = linear if part == "p" else angular
        return jacobian if what == "jac" else jacobian @ self._data.qvel


def element(owner: mujoco.MjModel | mujoco.MjData, kind: str, key: str | int) -> Any:
    try:
        return getattr(owner, kind)(key)
    except (IndexError, KeyError) as error:  # scripts catch robosuite's ValueError
        raise ValueError(f"There is no {kind} {key!r}. {error.args[0]}") from error


def _address(first: int, count: int) -> int | tuple[int, int]:
    return first if count == 1 else (first, first + count)


def _field(owner: object, owner_name: str, name: str) -> Any:
    if not hasattr(owner, name):
        raise AttributeError(refusal(owner_name, name, ["MuJoCo's own fields"]))
    return getattr(owner, name)
