"""The compiled control step of a robot whose joints are all position drives."""

from typing import NamedTuple

import numpy as np

from manipgym.envs.jit.kernels import call_c, inner_kernel
from manipgym.envs.jit.vectors import copy
from manipgym.envs.sim.library import function_address
from manipgym.envs.sim.simulation import Simulation, update_observed

# In rad/s or m/s. A thing that is batted into a faster spin gains energy with every step.
_MAX_LOOSE_SPEED = 60.0


class Engine(NamedTuple):
    """Addresses, and views of the memory that MuJoCo works on. The driven joints come first."""

    step: int
    model: int
    data: int
    substeps: int
    ctrl: np.ndarray
    qpos: np.ndarray
    qvel: np.ndarray
    lead_steps: np.ndarray
    observed_qpos: np.ndarray
    observed_qvel: np.ndarray
    judged_qpos: np.ndarray
    observed_addresses: np.ndarray

    @classmethod
    def of(cls, sim: Simulation, substeps: int, anticipating: slice) -> "Engine":
        """The `anticipating` drives are also told their speed, so that they do not lag."""
        model, data, observed = sim.model, sim.data, sim.observed_data
        stiffness, damping = -model.actuator_biasprm[anticipating, 1:3].T
        damping += model.dof_damping[anticipating]
        lead_steps = np.zeros(model.nu)
        lead_steps[anticipating] = damping / stiffness / (substeps * model.opt.timestep)
        return cls(
            *(function_address("mj_step"), model._address, data._address, substeps),
            *(data.ctrl, data.qpos, data.qvel, lead_steps),
            *(observed.qpos, observed.qvel, sim.judged_qpos, sim.observed_addresses),
        )


@inner_kernel
def run(engine: Engine, before: np.ndarray, targets: np.ndarray, steps: int) -> None:
    """Targets are approached evenly over the substeps, so that steps cause no jolts."""
    controls, speeds, substeps = engine.ctrl, engine.qvel, steps * engine.substeps
    for substep in range(substeps):
        for drive in range(len(controls)):
            progress = substep / substeps + engine.lead_steps[drive]
            controls[drive] = before[drive] + progress * (targets[drive] - before[drive])
        call_c(engine.step, (engine.model, engine.data))
        for dof in range(len(targets), len(speeds)):
            speeds[dof] = min(max(speeds[dof], -_MAX_LOOSE_SPEED), _MAX_LOOSE_SPEED)
    copy(engine.qpos, engine.observed_qpos)
    copy(engine.qpos, engine.judged_qpos)
    copy(speeds, engine.observed_qvel)
    update_observed(engine.observed_addresses)
