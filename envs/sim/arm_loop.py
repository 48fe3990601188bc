"""The compiled control step of one arm with a two-finger gripper: 25 substeps without Python."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import mujoco
import numpy as np

from manipgym.envs.jit.kernels import call_c, inner_kernel, kernel
from manipgym.envs.jit.vectors import copy
from manipgym.envs.sim import joint_pd, osc, releases, stability
from manipgym.envs.sim.library import function_address
from manipgym.envs.sim.osc import JOINTS
from manipgym.envs.sim.simulation import Simulation, update_observed
from manipgym.envs.snapshot import Stateful

SUBSTEPS = 25
# Upstream's sensors run one substep ahead, so they sample after substep 24.
_OBSERVED_SUBSTEP = 23
_GRIPPER_SPEED = 0.01
GRIPPER_TRAVEL_PER_STEP = _GRIPPER_SPEED * SUBSTEPS
_READING = ("position", "rotation", "jacobian", "mass", "joints", "joint_speeds")
_MODES = ("relative", "absolute", "joint")
_RELATIVE, _ABSOLUTE, _JOINT = range(len(_MODES))


class _Engine(NamedTuple):
    """Addresses, and views of the memory that MuJoCo works on."""

    step1: int
    step2: int
    jac_site: int
    model: int
    data: int
    site: int
    qpos: np.ndarray
    qvel: np.ndarray
    ctrl: np.ndarray
    ctrl_range: np.ndarray
    joint_range: np.ndarray
    bias_forces: np.ndarray
    passive_forces: np.ndarray
    sparse_mass: np.ndarray
    mass_places: np.ndarray
    site_position: np.ndarray
    site_rotation: np.ndarray
    site_jacobian: np.ndarray
    observed_qpos: np.ndarray
    observed_qvel: np.ndarray
    observed_substep: np.ndarray
    observed_joints: np.ndarray
    judged_qpos: np.ndarray
    observed_addresses: np.ndarray
    watch: stability.Watch


class ArmLoop(Stateful):
    """The arm and then its fingers must come first among the model's joints and actuators."""

    def __init__(self, sim: Simulation, grip_site: str) -> None:
        self._sim = sim
        self._arm = np.zeros(1, osc.ARM)
        self.gripper_command = np.zeros(1)
        """From -1 (open) to 1 (closed)."""
        self.observed_substep = np.array([_OBSERVED_SUBSTEP])
        self.observed_joints = np.zeros((2, JOINTS + 2))
        """The robot's positions and speeds after that substep, whose poses are from before it."""
        self._reading_is_held = False
        model, data, site = sim.model, sim.data, sim.model.site(grip_site).id
        sparse_mass, mass_places = releases.chain_mass(data, JOINTS)
        self._engine = _Engine(
            step1=function_address("mj_step1"),
            step2=function_address("mj_step2"),
            jac_site=function_address("mj_jacSite"),
            model=model._address,
            data=data._address,
            site=site,
            qpos=data.qpos,
            qvel=data.qvel,
            ctrl=data.ctrl,
            ctrl_range=model.actuator_ctrlrange,
            joint_range=model.jnt_range,
            bias_forces=data.qfrc_bias,
            passive_forces=data.qfrc_passive,
            sparse_mass=sparse_mass,
            mass_places=mass_places,
            site_position=data.site_xpos[site],
            site_rotation=data.site_xmat[site],
            site_jacobian=np.zeros((6, model.nv)),
            observed_qpos=sim.observed_data.qpos,
            observed_qvel=sim.observed_data.qvel,
            observed_substep=self.observed_substep,
            observed_joints=self.observed_joints,
            judged_qpos=sim.judged_qpos,
            observed_addresses=sim.observed_addresses,
            watch=stability.Watch.of(sim),
        )

    def build_at(self, home_joints: np.ndarray) -> None:
        """Start the controller with the arm at rest at `home_joints`.

        robosuite's controller keeps this reading until it has run once, even if another state is
        loaded first. LIBERO-plus's robot variants act through that alone, so we keep it too.
        """
        model, data = self._sim.model, self._sim.data
        data.qpos[:JOINTS] = home_joints
        flags = model.opt.disableflags
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT  # nothing is placed yet
        mujoco.mj_fwdPosition(model, data)
        model.opt.disableflags = flags
        _read_first(self._engine, self._arm)
        self._arm["home_joints"] = home_joints
        self._arm["goal_rotation"] = self._arm["rotation"]
        self._reading_is_held = True

    def take_over(self) -> None:
        """Go on from wherever the arm has been put, as if the controller had brought it there."""
        self._arm["goal_rotation"] = self._engine.site_rotation.reshape(3, 3)
        self._reading_is_held = False

    def run(self, actions: np.ndarray, control_mode: str = "relative") -> bool:
        """One control step for each row of `actions`. Returns whether MuJoCo has warned."""
        mode = _MODES.index(control_mode)
        is_held, self._reading_is_held = self._reading_is_held and mode != _JOINT, False
        return bool(_run(self._engine, self._arm, self.gripper_command, actions, mode, is_held))

    def hand_pose(self) -> tuple[np.ndarray, np.ndarray]:
        """The grip site's position and rotation matrix, as the controller last read them."""
        return self._arm["position"][0].copy(), self._arm["rotation"][0].copy()

    def put_back(self) -> None:
        """To where the scene was seen before the last `run`."""
        self._engine.watch.put_back(self._sim)

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._reading_is_held = "held_position" in arrays
        super().load(arrays)

    def _memory(self) -> dict[str, np.ndarray]:
        held = {f"held_{name}": self._arm[name][0] for name in _READING if self._reading_is_held}
        aims = {name: self._arm[name][0] for name in ("goal_rotation", "home_joints")}
        return aims | held | {"gripper_command": self.gripper_command}


@kernel
def _run(
    engine: _Engine,
    arms: np.ndarray,
    gripper: np.ndarray,
    actions: np.ndarray,
    mode: int,
    reading_is_held: bool,
) -> bool:
    stability.note(engine.watch)
    arm = arms[0]
    for action in actions:
        for substep in range(SUBSTEPS):
            call_c(engine.step1, (engine.model, engine.data))
            if not reading_is_held:
                _read(engine, arm)
            reading_is_held = False
            _control(engine, arm, action, mode, substep == 0)
            gripper[0] = min(max(gripper[0] + _GRIPPER_SPEED * np.sign(action[-1]), -1.0), 1.0)
            _actuate(engine, arm, gripper[0])
            if substep == engine.observed_substep[0]:
                copy(engine.qpos, engine.observed_qpos)
                copy(engine.qvel, engine.observed_qvel)
            if substep == SUBSTEPS - 1:
                copy(engine.qpos, engine.judged_qpos)
            call_c(engine.step2, (engine.model, engine.data))
            if substep == engine.observed_substep[0]:
                copy(engine.qpos, engine.observed_joints[0])
                copy(engine.qvel, engine.observed_joints[1])
    update_observed(engine.observed_addresses)
    return stability.has_warned(engine.watch)


@inner_kernel
def _control(engine: _Engine, arm: Any, action: np.ndarray, mode: int, is_new: bool) -> None:
    if mode == _JOINT:
        joint_pd.compute_torques(arm, action, engine)
        for row in range(3):  # so that a snapshot can go on in another mode
            copy(arm.rotation[row], arm.goal_rotation[row])
        return
    if is_new and mode == _ABSOLUTE:
        osc.aim_absolute(arm, action)
    elif is_new:
        osc.aim_relative(arm, action)
    osc.compute_torques(arm)


@kernel
def _read_first(engine: _Engine, arms: np.ndarray) -> None:
    _read(engine, arms[0])


@inner_kernel
def _read(engine: _Engine, arm: Any) -> None:
    jacobian = engine.site_jacobian
    rows = (np.int64(jacobian.ctypes.data), np.int64(jacobian[3:].ctypes.data))
    call_c(engine.jac_site, (engine.model, engine.data, rows[0], rows[1], engine.site))
    for row in range(6):
        copy(jacobian[row], arm.jacobian[row])
    for row in range(3):
        copy(engine.site_rotation[3 * row :], arm.rotation[row])
    copy(engine.site_position, arm.position)
    copy(engine.qpos, arm.joints)
    copy(engine.qvel, arm.joint_speeds)
    for joint in range(JOINTS):
        for other in range(JOINTS):
            arm.mass[joint, other] = engine.sparse_mass[engine.mass_places[joint, other]]


@inner_kernel
def _actuate(engine: _Engine, arm: Any, gripper: float) -> None:
    for joint in range(JOINTS):
        low, high = engine.ctrl_range[joint, 0], engine.ctrl_range[joint, 1]
        engine.ctrl[joint] = min(max(arm.torques[joint] + engine.bias_forces[joint], low), high)
    for finger, command in ((JOINTS, -gripper), (JOINTS + 1, gripper)):
        low, high = engine.ctrl_range[finger, 0], engine.ctrl_range[finger, 1]
        engine.ctrl[finger] = 0.5 * (high + low) + 0.5 * (high - low) * command
