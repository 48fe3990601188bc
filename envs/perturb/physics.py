"""Other masses and friction, in an episode's own model."""

import mujoco
import numpy as np

from manipgym.envs.perturb.perturbations import Perturbations


def is_loose(model: mujoco.MjModel) -> np.ndarray:
    """For each body, whether it is part of an object that is free to move."""
    return np.isin(
        model.body_rootid, model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]
    )


def alter_physics(model: mujoco.MjModel, perturbations: Perturbations) -> None:
    if perturbations.friction:  # of every geom, since a contact takes the larger of its two
        model.geom_friction *= perturbations.friction
    if factor := perturbations.mass:
        # `mj_setConst` would also work out the extent anew, on which the drawing depends.
        bodies = is_loose(model)
        dofs = bodies[model.dof_bodyid]
        model.body_subtreemass[0] += (factor - 1) * model.body_mass[bodies].sum()
        for values in (model.body_mass, model.body_subtreemass, model.body_inertia):
            values[bodies] *= factor
        model.dof_armature[dofs] *= factor
        model.dof_M0[dofs] *= factor
        model.body_invweight0[bodies] /= factor
        model.dof_invweight0[dofs] /= factor
