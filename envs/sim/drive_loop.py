"""The compiled control step of a robot whose joints are all position drives."""

import numpy as np

from manipgym.envs import turns
from manipgym.envs.kernels import call_c, kernel
from manipgym.envs.sim.library import function_address
from manipgym.envs.sim.simulation import Simulation

# In rad/s or m/s. A thing that is batted into a faster spin gains energy with every step.
_MAX_LOOSE_SPEED = 60.0


class DriveLoop:
    """Targets are approached evenly over a step's substeps, so that steps cause no jolts.

    The driven joints must come first in the model.
    """

    def __init__(self, sim: Simulation, substeps: int, anticipating: slice) -> None:
        """The `anticipating` drives are also told their speed, so that they do not lag."""
        self._sim, self._substeps = sim, substeps
        model = sim.model
        self._addresses = function_address("mj_step"), model._address, sim.data._address
        stiffness, damping = -model.actuator_biasprm[anticipating, 1:3].T
        self._lead_steps = np.zeros(model.nu)
        self._lead_steps[anticipating] = damping / stiffness / (substeps * model.opt.timestep)

    def run(self, before: np.ndarray, targets: np.ndarray, steps: int = 1) -> None:
        sim = self._sim
        _run(
            self._addresses,
            sim.data.ctrl,
            sim.data.qvel[len(targets) :],
            before,
            targets,
            self._lead_steps,
            steps * self._substeps,
            turns.TURN,
        )
        sim.seen.qpos[:] = sim.judged_qpos[:] = sim.data.qpos
        sim.seen.qvel[:] = sim.data.qvel


@kernel
def _run(
    addresses: tuple[int, int, int],
    controls: np.ndarray,
    loose_speeds: np.ndarray,
    before: np.ndarray,
    targets: np.ndarray,
    lead_steps: np.ndarray,
    substeps: int,
    turn: np.ndarray,
) -> None:
    turns.give_up(turn)
    for substep in range(substeps):
        for drive in range(len(controls)):
            progress = substep / substeps + lead_steps[drive]
            controls[drive] = before[drive] + progress * (targets[drive] - before[drive])
        call_c(addresses[0], addresses[1:])
        for dof in range(len(loose_speeds)):
            loose_speeds[dof] = min(max(loose_speeds[dof], -_MAX_LOOSE_SPEED), _MAX_LOOSE_SPEED)
    turns.take(turn)
