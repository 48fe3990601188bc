"""Noticing that MuJoCo has found the state unstable, after which it starts over or goes on."""

from typing import NamedTuple

import mujoco
import numpy as np

from manipgym.envs.jit.kernels import call_c, inner_kernel
from manipgym.envs.jit.vectors import copy
from manipgym.envs.sim.library import function_address
from manipgym.envs.sim.simulation import Simulation

UNSTABLE = "unstable"
"""As `info["end_reason"]`."""
_BAD_VALUES = slice(
    int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADQACC) + 1
)
_TIME = int(mujoco.mjtState.mjSTATE_TIME)


class Watch(NamedTuple):
    """A control kernel calls `note` before its physics and `has_warned` after."""

    get_state: int
    model: int
    data: int
    warnings: np.ndarray
    observed_qpos: np.ndarray
    noted_qpos: np.ndarray
    noted_time_s: np.ndarray

    @classmethod
    def of(cls, sim: Simulation) -> "Watch":
        return cls(
            *(function_address("mj_getState"), sim.model._address, sim.data._address),
            *(sim.data.warning.number[_BAD_VALUES], sim.observed_data.qpos),
            *(np.zeros(sim.model.nq), np.zeros(1)),
        )

    def put_back(self, sim: Simulation) -> None:
        """Put the scene where it last was seen, at rest."""
        data = sim.data
        mujoco.mj_resetData(sim.model, data)
        data.time, sim.observed_data.qvel[:] = self.noted_time_s[0], 0
        data.qpos[:] = sim.observed_data.qpos[:] = sim.judged_qpos[:] = self.noted_qpos
        mujoco.mj_fwdPosition(sim.model, data)
        sim.update_observed()


@inner_kernel
def note(watch: Watch) -> None:
    copy(watch.observed_qpos, watch.noted_qpos)
    time_s = np.int64(watch.noted_time_s.ctypes.data)
    call_c(watch.get_state, (watch.model, watch.data, time_s, _TIME))


@inner_kernel
def has_warned(watch: Watch) -> bool:
    return bool(watch.warnings.any())
