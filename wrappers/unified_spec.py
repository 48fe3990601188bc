"""One observation space and one action space for the Panda and lift2."""

import dataclasses
import re
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from manipgym._util.arrays import as_array
from manipgym.envs.ebench import spec as lift2
from manipgym.envs.ebench import state as ebench_state
from manipgym.envs.libero import state as libero_state
from manipgym.envs.observations import VECTOR_KEYS
from manipgym.envs.render.cameras import Size
from manipgym.envs.spec import ARM_ACTIONS, Field, VectorSpec
from manipgym.wrappers.base import Translator

CAMERA_SLOTS = {
    "main": ("agentview", "top"),
    "wrist": ("wrist", "left"),
    "second_wrist": ("right",),
    "overlook": ("overlook",),
}
_DEFAULT_SIDE = 256
_PANDA_ARM_FIELDS = re.compile(
    r"^(?=position|axis_angle|fingers|gripper|grip_)|(?<=from_)(?=grip$)"
)


class UnifiedSpec(Translator):
    """The Panda takes the place of lift2's left arm. What a robot lacks is 0, and masked.

    It sets all the env's cameras to `image_size`: by default the size that the env was given for
    its first camera, or 256. The arena's cameras and the user's keep their names.
    """

    def __init__(self, env: gym.Env, image_size: Size | None = None) -> None:
        super().__init__(env, image_size=image_size)
        base = self._base
        if base.control_mode not in ARM_ACTIONS:
            raise ValueError("UnifiedSpec needs control_mode 'relative' or 'absolute'.")
        base.set_image_size(image_size or base.rig.given_size or _DEFAULT_SIDE)
        action_shape = env.action_space.shape or ()
        is_kept = _is_part(env.observation_space, base.observation_space)
        if not is_kept or action_shape[-1:] != base.action_space.shape:
            raise ValueError("Put UnifiedSpec inside the wrappers that change the env's spaces.")
        self.action_spec = lift2.SPEC.actions[base.control_mode]
        self.agent_pos_spec = lift2.SPEC.agent_pos
        self.state_spec = _state_spec(self.action_spec)
        self._actions = _Embedding(base.action_spec, self.action_spec)
        self._agent_pos = _Embedding(base.agent_pos_spec, self.agent_pos_spec)
        self._state = _Embedding(base.state_spec, self.state_spec)
        high = np.tile(self.action_spec.space().high, (*action_shape[:-1], 1))
        self.action_space = spaces.Box(-high, high)
        keys = getattr(base.observation_space, "spaces", ())
        self._cameras = {
            slot: next((name for name in names if f"image_{name}" in keys), None)
            for slot, names in CAMERA_SLOTS.items()
        }
        names = [key.removeprefix("image_") for key in keys if key.startswith("image_")]
        self._other_cameras = [name for name in names if name not in self._cameras.values()]
        self.observation_space = self._observation_space_for(env.observation_space)

    def action(self, action: Any) -> np.ndarray:
        """The numbers of a shared action that this robot has."""
        shape = (action := as_array(action)).shape
        if shape[-1:] != self._actions.mask.shape:
            raise ValueError(f"An action has shape {self.action_space.shape}. Got shape {shape}.")
        return action[..., self._actions.indices]

    def observation(self, observation: Any) -> Any:
        """The env's observation in the shared space, with its masks."""
        if not isinstance(observation, dict):
            return self._shared_state(observation)
        unified = {
            "action_mask": self._actions.mask.copy(),
            "camera_mask": np.array([bool(c) for c in self._cameras.values()], np.float32),
        }
        if "agent_pos" in observation:
            unified["agent_pos"] = self._agent_pos.padded(observation["agent_pos"])
            unified["agent_pos_mask"] = self._agent_pos.mask.copy()
        if "state" in observation:
            unified["state"] = self._shared_state(observation["state"])
        for kind, blank in _by_kind(observation).items():
            unified |= {f"{kind}_{c}": observation[f"{kind}_{c}"] for c in self._other_cameras}
            for slot, camera in self._cameras.items():
                picture = observation[f"{kind}_{camera}"] if camera else np.zeros_like(blank)
                unified[f"{kind}_{slot}"] = picture
        return dict(sorted(unified.items()))

    def _shared_state(self, own: np.ndarray) -> np.ndarray:
        state = self._state.padded(own)
        state[self.state_spec.slices["action_mask"]] = self._actions.mask
        return state

    def _observation_space_for(self, own: spaces.Space) -> spaces.Space:
        if not isinstance(own, spaces.Dict):
            return self.state_spec.space()
        mask_sizes = {"action_mask": len(self._actions.mask), "camera_mask": len(CAMERA_SLOTS)}
        boxes = {
            f"{kind}_{slot}": box
            for kind, box in _by_kind(own).items()
            for slot in (*CAMERA_SLOTS, *self._other_cameras)
        }
        if "state" in own.spaces:
            boxes["state"] = self.state_spec.space()
        if "agent_pos" in own.spaces:
            boxes["agent_pos"] = self.agent_pos_spec.space()
            mask_sizes["agent_pos_mask"] = len(self._agent_pos.mask)
        return spaces.Dict(boxes | {k: spaces.Box(0, 1, (n,)) for k, n in mask_sizes.items()})


class _Embedding:
    """Where the numbers of one robot's vector lie in the shared one."""

    def __init__(self, own: VectorSpec, shared: VectorSpec) -> None:
        slices = shared.slices
        self.indices = np.concatenate(
            [slices[_shared_name(field)].start + np.arange(field.size) for field in own.fields]
        )
        self.mask = np.zeros(shared.size, np.float32)
        self.mask[self.indices] = 1

    def padded(self, values: np.ndarray) -> np.ndarray:
        padded = np.zeros_like(self.mask)
        padded[self.indices] = values
        return padded


def _is_part(part: spaces.Space, whole: spaces.Space) -> bool:
    if isinstance(part, spaces.Dict) and isinstance(whole, spaces.Dict):
        return all(whole.get(key) is box for key, box in part.items())
    return part is whole


def _shared_name(field: Field) -> str:
    is_goal = field.name.startswith("goal")
    return field.name if is_goal else _PANDA_ARM_FIELDS.sub("left_", field.name)


def _state_spec(action_spec: VectorSpec) -> VectorSpec:
    """EBench's fields, those that only LIBERO has, and the mask, which tells the robots apart."""
    fields = {field.name: field for field in ebench_state.SPEC.fields}
    for field in libero_state.SPEC.fields:
        name = _shared_name(field)
        fields.setdefault(name, dataclasses.replace(field, name=name))
    return VectorSpec(
        (*fields.values(), Field("action_mask", action_spec.size, "0 or 1", "none", 1))
    )


def _by_kind(pictures: Any) -> dict[str, Any]:
    """One of the images, one of the depths and one of the segmentations, if there are any."""
    return {key.partition("_")[0]: each for key, each in pictures.items() if key not in VECTOR_KEYS}
