"""Trying out poses of the hand for reach and collisions, on a copy of the scene."""

import copy
from typing import NamedTuple

import numpy as np

from manipgym.envs import mujoco
from manipgym.envs.jit import rotations
from manipgym.envs.libero import panda
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.scenes import root_body
from manipgym.experts.poses import error_between, pose_of_body

FAR_M = 0.02
"""Gaps are measured up to this."""
CLEAR_M = 0.0015
_IK_ROUNDS, _IK_DAMPING, _IK_STEP_RAD = 50, 1e-3 * np.eye(6), 0.4
_LIMIT_MARGIN_RAD = 0.08


class Load(NamedTuple):
    name: str
    in_hand: np.ndarray


class CollisionChecker:
    def __init__(self, episode: LiberoEpisode) -> None:
        self._real, self._home = episode.sim.data, episode.home_joints
        self._model = model = copy.copy(episode.sim.model)
        self.data = mujoco.MjData(model)
        model.opt.enableflags = mujoco.mjtEnableBit.mjENBL_OVERRIDE
        # Without the middle phase, collisions read only the geoms' poses, which `gap_m` shifts.
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
        self._site = self.data.site(panda.GRIP_SITE)
        self._limits = (model.jnt_range[panda.ARM] + (_LIMIT_MARGIN_RAD, -_LIMIT_MARGIN_RAD)).T
        self._roots = model.body_rootid[model.geom_bodyid]
        is_robot = self._roots == model.body(panda.ROOT_BODY).id
        is_solid = (model.geom_contype | model.geom_conaffinity) != 0
        self._arm = is_solid & is_robot & (model.body_weldid[model.geom_bodyid] != 0)
        self._world = is_solid & ~is_robot
        self._loaded: str | None = None
        self._jacobian = np.zeros((6, model.nv))
        self._set_load("")

    def sync(self) -> None:
        """Copy where everything is now."""
        self.data.qpos = self._real.qpos
        mujoco.mj_kinematics(self._model, self.data)

    def set_joint(self, joint: int, value: float) -> None:
        """It is kept until the next `sync`."""
        self.data.joint(joint).qpos = value
        mujoco.mj_kinematics(self._model, self.data)

    def try_pose(
        self, pose: np.ndarray, opening_m: float, load: Load | None = None, *, restart: bool = False
    ) -> bool:
        """Whether the arm gets there: from the last pose tried or, with `restart`, the real one."""
        data = self.data
        if restart:
            data.qpos[panda.ARM] = self._real.qpos[panda.ARM]
        data.qpos[panda.FINGERS] = opening_m / 2, -opening_m / 2
        self._set_load(load.name if load else "")
        if load:
            carried = pose @ load.in_hand
            quaternion = rotations.quaternion_of(carried[:3, :3])
            data.joint(f"{load.name}_joint0").qpos = [*carried[:3, 3], *quaternion]
        return self._solve(pose)

    def gap_m(self, offset: np.ndarray | float = 0.0) -> float:
        """From the arm and its load, shifted as a whole, to the rest; negative if they overlap."""
        positions = self.data.geom_xpos
        unshifted = positions.copy()
        positions[self._moving] += offset
        gap_m = self._least_distance_m(FAR_M)
        if gap_m < CLEAR_M:  # under a wide margin, MuJoCo can report boxes as nearer than they are
            gap_m = self._least_distance_m(2 * CLEAR_M)
        positions[:] = unshifted
        return gap_m

    def _least_distance_m(self, up_to_m: float) -> float:
        self._model.opt.o_margin = up_to_m
        mujoco.mj_collision(self._model, self.data)
        return float(self.data.contact.dist.min(initial=up_to_m))

    def only_nudges(self, subject: str) -> bool:
        """Whether all that the last `gap_m` found touching is loose things other than `subject`."""
        contacts = self.data.contact
        geoms = contacts.geom[contacts.dist < CLEAR_M].ravel()
        roots = self._roots[geoms[~self._moving[geoms]]]
        is_subject = roots == (self._model.body(root_body(subject)).id if subject else -1)
        return bool(((self._model.body_dofnum[roots] == 6) & ~is_subject).all())

    def _solve(self, pose: np.ndarray) -> bool:
        """Damped least squares, drawn towards the home pose as the controller is."""
        model, data, joints = self._model, self.data, self.data.qpos[panda.ARM]
        for _ in range(_IK_ROUNDS):
            mujoco.mj_kinematics(model, data)
            error = np.concatenate(error_between(pose_of_body(self._site), pose))
            if np.abs(error[:3]).max() < 5e-4 and np.abs(error[3:]).max() < 0.01:
                return True
            mujoco.mj_comPos(model, data)
            mujoco.mj_jacSite(model, data, self._jacobian[:3], self._jacobian[3:], self._site.id)
            jacobian = self._jacobian[:, panda.ARM]
            homing = min(np.abs(error).max(), 0.3) * (self._home - joints)
            wrench = np.linalg.solve(jacobian @ jacobian.T + _IK_DAMPING, error - jacobian @ homing)
            step = homing + jacobian.T @ wrench
            step /= max(1, np.abs(step).max() / _IK_STEP_RAD)
            joints[:] = (joints + step).clip(*self._limits)
        return False

    def _set_load(self, name: str) -> None:
        """Only the arm and its load meet the rest."""
        if name == self._loaded:
            return
        if self._loaded:
            joint = f"{self._loaded}_joint0"
            self.data.joint(joint).qpos = self._real.joint(joint).qpos
        model, self._loaded = self._model, name
        carried = self._world & (self._roots == (model.body(root_body(name)).id if name else -1))
        self._moving = self._arm | carried
        model.geom_contype, model.geom_conaffinity = self._moving, self._world & ~carried
        for kind in ("contype", "conaffinity"):
            counts = np.bincount(model.geom_bodyid, getattr(model, f"geom_{kind}"), model.nbody)
            getattr(model, f"body_{kind}")[:] = counts > 0
