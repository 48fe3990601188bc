"""Noticing that MuJoCo has found the state unstable, after which it starts over or goes on."""

import contextlib
from collections.abc import Iterator

import mujoco

from manipgym.envs.sim.simulation import Simulation

UNSTABLE = "unstable"
"""As `info["end_reason"]`."""
_BAD_VALUES = slice(
    int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADQACC) + 1
)


class Stability:
    def __init__(self, sim: Simulation) -> None:
        self._sim, self.is_lost = sim, False
        self._warnings = sim.data.warning.number[_BAD_VALUES]

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        """If MuJoCo warns meanwhile, the scene is put where it last was seen, at rest."""
        sim, data = self._sim, self._sim.data
        time_s, positions = data.time, sim.seen.qpos.copy()
        yield
        if self._warnings.any():
            self.is_lost = True
            mujoco.mj_resetData(sim.model, data)
            data.time, sim.seen.qvel[:] = time_s, 0
            data.qpos[:] = sim.seen.qpos[:] = sim.judged_qpos[:] = positions
            mujoco.mj_fwdPosition(sim.model, data)
