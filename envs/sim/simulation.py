"""One env's model and state, and the earlier moment that its observations show."""

from collections.abc import Mapping

import mujoco
import numpy as np

from manipgym.envs.kernels import call_c, kernel
from manipgym.envs.scene.scene import Scene
from manipgym.envs.sim.library import function_address

_STATE = mujoco.mjtState.mjSTATE_INTEGRATION
_POSING = tuple(map(function_address, ("mj_kinematics", "mj_comPos", "mj_camlight", "mj_comVel")))


def copy_settings(source: mujoco.MjModel, target: mujoco.MjModel) -> None:
    """Between two models of one scene; in place, since kernels hold the target's addresses."""
    for name in dir(source.opt):
        if not name.startswith("_"):
            setattr(target.opt, name, getattr(source.opt, name))
    for name in dir(source):
        values = getattr(target, name)
        if isinstance(values, np.ndarray) and values.flags.writeable:
            values[...] = getattr(source, name)


class Simulation:
    """A control loop steps `data` and notes two earlier states on its way.

    `seen` holds the state that observations show. `judged_qpos` is the state before the last
    substep, to which the poses and contacts in `data` belong, as after any `mj_step`.
    """

    def __init__(self, scene: Scene) -> None:
        self.model = model = scene.physics_model()
        self.data = mujoco.MjData(model)
        self.seen = scene.lend_data(self)
        self.judged_qpos = np.zeros(model.nq)
        self.seen_addresses = np.array([model._address, self.seen._address, *_POSING])

    def update_seen(self) -> None:
        """Work out the poses and velocities of `seen` from its joints. Control loops do too."""
        update_seen(self.seen_addresses)

    def save(self) -> dict[str, np.ndarray]:
        state = np.empty(mujoco.mj_stateSize(self.model, _STATE))
        mujoco.mj_getState(self.model, self.data, state, _STATE)
        return {
            "mujoco_state": state,
            "seen_qpos": self.seen.qpos.copy(),
            "seen_qvel": self.seen.qvel.copy(),
            "judged_qpos": self.judged_qpos.copy(),
        }

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.seen.qpos[:], self.seen.qvel[:] = arrays["seen_qpos"], arrays["seen_qvel"]
        self.data.qpos[:] = self.judged_qpos[:] = arrays["judged_qpos"]
        mujoco.mj_fwdPosition(self.model, self.data)
        mujoco.mj_setState(self.model, self.data, np.array(arrays["mujoco_state"]), _STATE)


@kernel
def update_seen(addresses: np.ndarray) -> None:
    for function in addresses[2:]:
        call_c(function, (addresses[0], addresses[1]))
