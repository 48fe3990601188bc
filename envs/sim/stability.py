"""Noticing that MuJoCo has found the state unstable, after which it starts over or goes on."""

import mujoco

from manipgym.envs.sim.simulation import Simulation

UNSTABLE = "unstable"
"""As `info["end_reason"]`."""
_BAD_VALUES = slice(
    int(mujoco.mjtWarning.mjWARN_BADQPOS), int(mujoco.mjtWarning.mjWARN_BADQACC) + 1
)


class Stability:
    """If MuJoCo warns inside `with`, the scene is put where it last was seen, at rest."""

    def __init__(self, sim: Simulation) -> None:
        self._sim, self.is_lost = sim, False
        self._seen_qpos = sim.seen.qpos
        self._warnings = sim.data.warning.number[_BAD_VALUES]

    def __enter__(self) -> None:
        self._time_s, self._positions = self._sim.data.time, self._seen_qpos.copy()

    def __exit__(self, *error: object) -> None:
        if any(self._warnings.tolist()):
            sim, data, self.is_lost = self._sim, self._sim.data, True
            mujoco.mj_resetData(sim.model, data)
            data.time, sim.seen.qvel[:] = self._time_s, 0
            data.qpos[:] = sim.seen.qpos[:] = sim.judged_qpos[:] = self._positions
            mujoco.mj_fwdPosition(sim.model, data)
            sim.update_seen()
