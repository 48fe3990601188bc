"""Settling LIBERO's start states on releases of MuJoCo after 3.3.

Those states drop objects from 10 cm, or sink them into the table. Later releases find deeper
contacts between boxes, and throw a bowl off its ramekin or a bottle half a metre into the air.
"""

import contextlib
from collections.abc import Iterator

import mujoco
import numpy as np

from manipgym.envs.perturb.physics import is_loose
from manipgym.envs.sim import releases

_SPECULATIVE = int(getattr(mujoco.mjtEnableBit, "mjENBL_SPECULATIVE", 0))
_SUNK_M, _LIFTS = 0.002, 4


@contextlib.contextmanager
def gently(model: mujoco.MjModel, data: mujoco.MjData) -> Iterator[None]:
    if releases.IS_COMPARABLE:
        yield
        return
    for _ in range(_LIFTS):  # a thing of several boxes may lie in layers
        _lift_what_is_sunk(model, data)
    flags = model.opt.enableflags
    model.opt.enableflags |= _SPECULATIVE
    yield
    model.opt.enableflags = flags


def _lift_what_is_sunk(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    mujoco.mj_fwdPosition(model, data)
    roots, loose = model.body_rootid[model.geom_bodyid[data.contact.geom]], is_loose(model)
    is_level = np.abs(data.contact.frame[:, 2]) > 0.9
    is_sunk = is_level & (data.contact.dist < -_SUNK_M) & (loose[roots].sum(axis=1) == 1)
    for root in np.unique(roots[is_sunk][loose[roots[is_sunk]]]):
        depth_m = -data.contact.dist[is_sunk & (roots == root).any(axis=1)].min()
        data.qpos[model.jnt_qposadr[model.body_jntadr[root]] + 2] += depth_m
