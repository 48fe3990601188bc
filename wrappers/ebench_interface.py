"""An EBench env as EBench's server presents it."""

import io
import string
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from PIL import Image

from manipgym._util import choices
from manipgym.assets.models import lift2
from manipgym.envs.ebench import action_dicts, kinematics, robot
from manipgym.envs.ebench.control import Command
from manipgym.envs.ebench.env import EBenchEnv
from manipgym.envs.jit import rotations
from manipgym.registry.ebench.task import EBenchTask
from manipgym.wrappers.base import Translator

Observation = dict[str, Any]

_ROBOT_ID = "manip/lift2/R5a"
_LIVE_SIZES = dict.fromkeys(robot.SIDES, lift2.WRIST_CAMERA.native_size) | {
    name: camera.native_size for name, camera in lift2.CHASSIS_CAMERAS.items()
}
_STATE = {
    "state.joints": robot.ARM_INDICES,
    "state.gripper": robot.FINGER_INDICES,
    "state.base": np.r_[robot.BASE],
}


def task_name_of(task: EBenchTask, split: str) -> str:
    return f"ebench/{task.track}/{task.name}" + ("" if split == "test" else f"_{split}")


class EBenchInterface(Translator):
    """Gives EBench's observation dictionaries, and takes its action dictionaries.

    It sets the env's cameras to EBench's live sizes. Each action says how it is meant, so the env's
    `control_mode` does not matter. Images pass through JPEG as EBench's do, unless `jpeg_quality`
    is None.
    """

    _base: EBenchEnv

    def __init__(
        self, env: gym.Env, *, run_id: str = "proxy", jpeg_quality: int | None = 85
    ) -> None:
        if not isinstance(env.unwrapped, EBenchEnv):
            raise ValueError("EBenchInterface needs an EBench id, such as EBench-Generalist-v1.")
        super().__init__(env, run_id=run_id, jpeg_quality=jpeg_quality)
        if jpeg_quality is not None:
            choices.between(1, 100, "jpeg_quality", jpeg_quality)
        self._run_id, self._jpeg_quality = run_id, jpeg_quality
        self._base.set_image_size(_LIVE_SIZES)
        keys = getattr(env.observation_space, "spaces", ())
        self._cameras = [name for name in _LIVE_SIZES if f"image_{name}" in keys]
        self.observation_space = self._space_of_observations()
        self.action_space = action_dicts.action_space()

    def action(self, action: Any) -> Command:
        """Check one of EBench's action dictionaries, and turn it into a command for the env."""
        return action_dicts.read_action(action)

    def observation(self, observation: Any) -> Observation:
        """EBench's observation dictionary, from the env's observation and its present state."""
        episode = self._base.episode
        joints, task = np.nan_to_num(self._base.observed_episode.joints), episode.task
        poses = (kinematics.forward(joints[robot.ARMS[side]]) for side in robot.SIDES)
        hands = ((pose[:3, 3], rotations.quaternion_of(pose[:3, :3])) for pose in poses)
        task_name = task_name_of(task, episode.split)
        return {
            "instruction": episode.prompt(episode.setting.instruction),
            **{key: joints[indices].astype(np.float32) for key, indices in _STATE.items()},
            "state.ee_pose": [[part.astype(np.float32) for part in hand] for hand in hands],
            **{
                f"video.{name}_camera_view": self._as_sent(observation[f"image_{name}"])
                for name in self._cameras
            },
            "timestep": episode.step,
            "reset": episode.step == 0,
            "episode_id": f"ebench/{self._run_id}/{task_name}/{episode.number:03}",
            "robot_id": _ROBOT_ID,
        }

    def _as_sent(self, image: np.ndarray) -> np.ndarray:
        if self._jpeg_quality is None:
            return image
        file = io.BytesIO()
        Image.fromarray(image).save(file, "jpeg", quality=self._jpeg_quality)
        return np.array(Image.open(file))

    def _space_of_observations(self) -> spaces.Dict:
        def numbers(count: int) -> spaces.Box:
            return spaces.Box(-np.inf, np.inf, (count,), np.float32)

        letters = frozenset(string.printable + self._run_id)
        own: dict[str, Any] = {key: numbers(len(indices)) for key, indices in _STATE.items()}
        for key in ("instruction", "episode_id", "robot_id"):
            own[key] = spaces.Text(512 + len(self._run_id), min_length=0, charset=letters)
        hands = (spaces.Tuple((numbers(3), numbers(4))) for _ in robot.SIDES)
        own["state.ee_pose"] = spaces.Tuple(hands)
        for name in self._cameras:
            own[f"video.{name}_camera_view"] = spaces.Box(0, 255, (*_LIVE_SIZES[name], 3), np.uint8)
        return spaces.Dict(own | {"timestep": spaces.Discrete(2**31), "reset": spaces.Discrete(2)})
