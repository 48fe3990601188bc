"""The arms' start poses under the `robot` perturbation."""

import mujoco
import numpy as np

from manipgym.envs.ebench import kinematics, robot
from manipgym.envs.perturb.perturbations import stream
from manipgym.envs.sim.simulation import Simulation
from manipgym.registry.libero.variants import RobotStart

_TRIES = 200


def unfold_arms(sim: Simulation, start: RobotStart) -> None:
    """Each arm goes the pose's distance from home, in the first of its directions with room."""
    model, data = sim.model, sim.data
    for side, arm in robot.ARMS.items():
        first, last = (model.body(f"{side}_link{number}").id for number in (1, 8))
        is_own = (first <= model.geom_bodyid) & (model.geom_bodyid <= last)
        for direction in stream(start.pose, f"robot/{side}").standard_normal((_TRIES, 6)):
            direction[2] = abs(direction[2])  # a folded elbow opens only one way
            joints = (direction / np.linalg.norm(direction) * start.joint_distance_rad).round(8)
            data.qpos[arm] = joints
            mujoco.mj_kinematics(model, data)
            mujoco.mj_collision(model, data)
            if _is_solvable(joints) and not is_own[data.contact.geom].any():
                break
        else:
            raise ValueError(f"This scene has no room for robot={start.pose}. Choose a lower one.")


def _is_solvable(joints: np.ndarray) -> bool:
    """Or else the first action in a pose's terms would move the arm, or be refused."""
    solution = kinematics.inverse(kinematics.forward(joints), joints, is_solid=True)
    return solution is not None and bool(np.abs(solution - joints).max() < 1e-6)
