"""The compiled control step of a robot whose joints are all position drives."""

from typing import NamedTuple

import numpy as np

from manipgym.envs import turns
from manipgym.envs.kernels import call_c, fixed_kernel
from manipgym.envs.sim import code_copies
from manipgym.envs.sim.library import function_address
from manipgym.envs.sim.simulation import Simulation, update_seen
from manipgym.envs.vectors import copy

# In rad/s or m/s. A thing that is batted into a faster spin gains energy with every step.
_MAX_LOOSE_SPEED = 60.0


class _Engine(NamedTuple):
    """Addresses, and views of the memory that MuJoCo works on."""

    step: int
    model: int
    data: int
    ctrl: np.ndarray
    qpos: np.ndarray
    qvel: np.ndarray
    lead_steps: np.ndarray
    seen_qpos: np.ndarray
    seen_qvel: np.ndarray
    judged_qpos: np.ndarray
    seen_addresses: np.ndarray
    turn: np.ndarray


class DriveLoop:
    """Targets are approached evenly over a step's substeps, so that steps cause no jolts.

    The driven joints must come first in the model.
    """

    def __init__(self, sim: Simulation, substeps: int, anticipating: slice) -> None:
        """The `anticipating` drives are also told their speed, so that they do not lag."""
        self._sim, self._substeps = sim, substeps  # `sim` owns the memory at the addresses
        model, data = sim.model, sim.data
        stiffness, damping = -model.actuator_biasprm[anticipating, 1:3].T
        lead_steps = np.zeros(model.nu)
        lead_steps[anticipating] = damping / stiffness / (substeps * model.opt.timestep)
        self._engine = _Engine(
            *(function_address("mj_step"), model._address, data._address),
            *(data.ctrl, data.qpos, data.qvel, lead_steps),
            *(sim.seen.qpos, sim.seen.qvel, sim.judged_qpos, sim.seen_addresses, turns.TURN),
        )

    def run(self, before: np.ndarray, targets: np.ndarray, steps: int = 1) -> None:
        _run(self._engine, code_copies.THIS_THREAD.code, before, targets, steps * self._substeps)


@fixed_kernel
def _run(
    engine: _Engine, code: np.ndarray, before: np.ndarray, targets: np.ndarray, substeps: int
) -> None:
    turns.give_up(engine.turn)
    controls, speeds, code_offset = engine.ctrl, engine.qvel, code_copies.enter(code)
    for substep in range(substeps):
        for drive in range(len(controls)):
            progress = substep / substeps + engine.lead_steps[drive]
            controls[drive] = before[drive] + progress * (targets[drive] - before[drive])
        call_c(engine.step + code_offset, (engine.model, engine.data))
        for dof in range(len(targets), len(speeds)):
            speeds[dof] = min(max(speeds[dof], -_MAX_LOOSE_SPEED), _MAX_LOOSE_SPEED)
    copy(engine.qpos, engine.seen_qpos)
    copy(engine.qpos, engine.judged_qpos)
    copy(speeds, engine.seen_qvel)
    update_seen(engine.seen_addresses, code_offset)
    turns.take(engine.turn)
