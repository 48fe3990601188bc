"""What a user's predicate is given. The names are LIBERO's, so that a fork's predicates fit."""

from typing import TYPE_CHECKING

import mujoco
import numpy as np

from manipgym.envs.libero.scenes import root_body
from manipgym.registry.libero.problem import Predicate

if TYPE_CHECKING:
    from manipgym.envs.libero.goal import Goal


class ObjectState:
    """An object, fixture or region at the time of asking. `model` and `data` are only to read."""

    def __init__(self, goal: "Goal", name: str) -> None:
        self._goal, self._region = goal, goal.problem.regions.get(name)
        self.object_name, self.object_state_type = name, "site" if self._region else "object"
        self.model, self.data = goal.model, goal.data

    def get_geom_state(self) -> dict[str, np.ndarray]:
        """`pos` and `quat` in the world. As in LIBERO, only a region's `quat` has its w last."""
        name, quaternion = self.object_name, np.array([1.0, 0.0, 0.0, 0.0])
        position = self._goal.position(name, self.data).copy()
        if not self._region:
            return {"pos": position, "quat": self.data.body(root_body(name)).xquat.copy()}
        if not self._region.rectangles:
            mujoco.mju_mat2Quat(quaternion, self.data.site(name).xmat)
        return {"pos": position, "quat": np.roll(np.copysign(1, quaternion[0]) * quaternion, -1)}

    def get_joint_state(self) -> list[float]:
        """The positions of its hinges and slides."""
        return self.data.qpos[self._goal.joint_addresses(self.object_name)].tolist()

    def check_contact(self, other: "ObjectState") -> bool:
        """Whether the two touch. A region touches everything."""
        if self._region or other._region:
            return True
        return bool(self._goal.contact_test(self.object_name, other.object_name)())

    def check_contain(self, other: "ObjectState") -> bool:
        """As `(In other self)`."""
        return self._goal.holds(Predicate("in", other.object_name, self.object_name))

    def check_ontop(self, other: "ObjectState") -> bool:
        """As `(On other self)`."""
        return self._goal.holds(Predicate("on", other.object_name, self.object_name))

    def is_open(self) -> bool:
        """As `(Open self)`."""
        return self._goal.holds(Predicate("open", self.object_name))

    def is_close(self) -> bool:
        """As `(Close self)`."""
        return self._goal.holds(Predicate("close", self.object_name))

    def turn_on(self) -> bool:
        """As `(TurnOn self)`. It turns nothing."""
        return self._goal.holds(Predicate("turnon", self.object_name))

    def turn_off(self) -> bool:
        """As `(TurnOff self)`."""
        return self._goal.holds(Predicate("turnoff", self.object_name))
