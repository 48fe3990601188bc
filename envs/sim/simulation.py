"""One env's model and state, and the earlier moment that its observations show."""

import copy
from collections.abc import Mapping
from typing import Any

import mujoco
import numpy as np

from manipgym.envs.jit.kernels import call_c, kernel
from manipgym.envs.scene.scene import Scene
from manipgym.envs.sim import model_edits
from manipgym.envs.sim.library import function_address
from manipgym.envs.sim.model_edits import Edits

_STATE = mujoco.mjtState.mjSTATE_INTEGRATION
_POSING = tuple(map(function_address, ("mj_kinematics", "mj_comPos", "mj_camlight", "mj_comVel")))


class Simulation:
    """A control loop steps `data` and notes two earlier states on its way.

    `observed_data` holds the state that observations show. `judged_qpos` is the state before the
    last substep, to which the poses and contacts in `data` belong, as after any `mj_step`.

    Edits are looked for only from `allow_edits` on, so they cost other episodes nothing.
    """

    def __init__(self, scene: Scene) -> None:
        self.model = model = scene.physics_model()
        self.data = mujoco.MjData(model)
        self.observed_data = scene.lend_data(self)
        self.judged_qpos = np.zeros(model.nq)
        self.observed_addresses = np.array([model._address, self.observed_data._address, *_POSING])
        self.unedited_model = model
        self.may_be_edited = False
        self._has_mocap = model.nmocap > 0
        self._noted_joints = self._noted_poses = b""
        self._edits: Edits = {}
        self._edits_digest: int | None = None

    def update_observed(self) -> None:
        """Work out `observed_data`'s poses and velocities from its joints. Control loops do too."""
        if self._has_mocap:
            self.observed_data.mocap_pos = self.data.mocap_pos
            self.observed_data.mocap_quat = self.data.mocap_quat
        update_observed(self.observed_addresses)

    def observe_present(self) -> None:
        """Have observations and verdicts show `data` as it is, as after its joints were set."""
        self.observed_data.qpos[:] = self.judged_qpos[:] = self.data.qpos
        self.observed_data.qvel[:] = self.data.qvel
        mujoco.mj_fwdPosition(self.model, self.data)
        self.update_observed()
        self.note_state()

    def state(self) -> np.ndarray:
        """All in `data` that MuJoCo's next step depends on."""
        state = np.empty(mujoco.mj_stateSize(self.model, _STATE))
        mujoco.mj_getState(self.model, self.data, state, _STATE)
        return state

    def set_state(self, state: np.ndarray) -> None:
        mujoco.mj_setState(self.model, self.data, np.array(state), _STATE)

    def save(self) -> dict[str, np.ndarray]:
        return {
            "mujoco_state": self.state(),
            "seen_qpos": self.observed_data.qpos.copy(),
            "seen_qvel": self.observed_data.qvel.copy(),
            "judged_qpos": self.judged_qpos.copy(),
        }

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.observed_data.qpos[:] = arrays["seen_qpos"]
        self.observed_data.qvel[:] = arrays["seen_qvel"]
        self.data.qpos[:] = self.judged_qpos[:] = arrays["judged_qpos"]
        mujoco.mj_fwdPosition(self.model, self.data)
        self.set_state(arrays["mujoco_state"])
        self.note_state()

    def allow_edits(self) -> None:
        """Call this before `model` or `data` is handed to a user."""
        if not self.may_be_edited:
            self.unedited_model, self.may_be_edited = copy.copy(self.model), True
            self._edits_digest = model_edits.model_digest(self.model)
            self.note_state()

    def note_state(self) -> None:
        """`data` is as the episode itself has left it."""
        if self.may_be_edited:
            self._noted_joints, self._noted_poses = self._joints(), self.data.xpos.tobytes()

    def follow_edits(self) -> None:
        """Have observations and verdicts show joints that were edited since they were noted."""
        if not self.may_be_edited or (joints := self._joints()) == self._noted_joints:
            return
        if (np.abs(np.frombuffer(joints)) < mujoco.mjMAXVAL).all():  # or the next step is unstable
            state = self.state()
            self.observe_present()
            mujoco.mj_forward(self.model, self.data)  # the user may yet read the forces
            self.set_state(state)

    def judge_again(self) -> None:
        """Have the poses and contacts in `data` be the same with or without a user's forward."""
        if self.may_be_edited and (self.data.xpos.tobytes() != self._noted_poses or self.edits()):
            self.load(self.save())
            self.update_observed()

    def edits(self) -> Edits:
        """Those that the model has had. The dictionary is only to be read."""
        if self.may_be_edited:
            digest = model_edits.model_digest(self.model)
            if digest != self._edits_digest:
                self._edits = model_edits.edits_between(self.unedited_model, self.model)
                self._edits_digest = digest
        return self._edits

    def edit(self, edits: Edits) -> None:
        """In place of any earlier edits to the same fields."""
        for name, edit in edits.items():
            self.allow_edits()
            unedited = model_edits.read(self.unedited_model, name)
            model_edits.write(self.model, name, model_edits.changed(unedited, edit))

    def set_in_model(self, name: str, index: Any, values: np.ndarray) -> None:
        """For what an episode itself keeps in its model. Numbers that a user has edited stay."""
        live = getattr(self.model, name)
        if self.may_be_edited:
            unedited = getattr(self.unedited_model, name)
            is_edited, unedited[index] = live[index] != unedited[index], values
            values = np.where(is_edited, live[index], values)
        live[index] = values

    def _joints(self) -> bytes:
        return self.data.qpos.tobytes() + self.data.qvel.tobytes()


@kernel
def update_observed(addresses: np.ndarray) -> None:
    for function in addresses[2:]:
        call_c(function, (addresses[0], addresses[1]))
