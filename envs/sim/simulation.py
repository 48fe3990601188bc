"""One env's model and state, and the earlier moment that its observations show."""

from collections.abc import Mapping

import mujoco
import numpy as np

from manipgym.envs.jit.kernels import call_c, kernel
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

    `observed_data` holds the state that observations show. `judged_qpos` is the state before the
    last substep, to which the poses and contacts in `data` belong, as after any `mj_step`.
    """

    def __init__(self, scene: Scene) -> None:
        self.model = model = scene.physics_model()
        self.data = mujoco.MjData(model)
        self.observed_data = scene.lend_data(self)
        self.judged_qpos = np.zeros(model.nq)
        self.observed_addresses = np.array([model._address, self.observed_data._address, *_POSING])

    def update_observed(self) -> None:
        """Work out `observed_data`'s poses and velocities from its joints. Control loops do too."""
        update_observed(self.observed_addresses)

    def observe_present(self) -> None:
        """Have observations and verdicts show `data` as it is, as after its joints were set."""
        self.observed_data.qpos[:] = self.judged_qpos[:] = self.data.qpos
        self.observed_data.qvel[:] = self.data.qvel
        mujoco.mj_fwdPosition(self.model, self.data)
        self.update_observed()

    def save(self) -> dict[str, np.ndarray]:
        state = np.empty(mujoco.mj_stateSize(self.model, _STATE))
        mujoco.mj_getState(self.model, self.data, state, _STATE)
        return {
            "mujoco_state": state,
            "seen_qpos": self.observed_data.qpos.copy(),
            "seen_qvel": self.observed_data.qvel.copy(),
            "judged_qpos": self.judged_qpos.copy(),
        }

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.observed_data.qpos[:] = arrays["seen_qpos"]
        self.observed_data.qvel[:] = arrays["seen_qvel"]
        self.data.qpos[:] = self.judged_qpos[:] = arrays["judged_qpos"]
        mujoco.mj_fwdPosition(self.model, self.data)
        mujoco.mj_setState(self.model, self.data, np.array(arrays["mujoco_state"]), _STATE)


@kernel
def update_observed(addresses: np.ndarray) -> None:
    for function in addresses[2:]:
        call_c(function, (addresses[0], addresses[1]))
