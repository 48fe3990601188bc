"""What a recorded step is called in a dataset, for each robot."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from manipgym._util import choices
from manipgym._util.imports import load
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.ebench import kinematics, robot
from manipgym.envs.ebench.env import EBenchEnv
from manipgym.envs.ebench.targeting import BASE_UNITS
from manipgym.envs.hooks import Observation, Outcome, digest
from manipgym.envs.jit import rotations
from manipgym.envs.observations import VECTOR_KEYS
from manipgym.envs.spec import VectorSpec

Row = dict[str, np.ndarray]
Feature = dict[str, Any]

_EBENCH_SIZES = {
    **{"state.joints": 12, "state.gripper": 4, "state.ee_pose": 14, "state.base": 3},
    **{"action.joints": 12, "action.joints_delta": 12, "action.gripper": 4, "action.ee_pose": 14},
    **{"action.ee_pose_delta": 14, "action.base": 3, "action.base_delta": 3},
}


def feature(dtype: object, *shape: int, names: list[str] | None = None) -> Feature:
    return {"dtype": str(dtype), "shape": list(shape or [1]), "names": names}


def columns_of(env: ManipulationEnv, camera_keys: str | None = None) -> "Columns":
    return load(env.benchmark.columns)(env, camera_keys)


def checked_camera_keys(given: str | None) -> str | None:
    return None if given is None else choices.choose("camera_keys", given, ("ebench", "lerobot"))


class Columns:
    """A row is an observation, taken `before` a step, and the action and result `after` it."""

    robot_type = ""
    camera_names: Mapping[str, str] = {}
    """Where the dataset's are not the env's."""

    def __init__(self, env: ManipulationEnv, camera_keys: str | None = None) -> None:
        self._env, self._camera_keys = env, camera_keys
        boxes = getattr(env.observation_space, "spaces", {})
        self._boxes = {key: box for key, box in boxes.items() if key not in VECTOR_KEYS}
        self._picture_keys = {key: self._picture_key(*key.split("_", 1)) for key in self._boxes}

    def features(self) -> dict[str, Feature]:
        env = self._env
        features = {"observation.state": _vector(env.agent_pos_spec)}
        if env.obs_type in ("state", "pixels_state"):
            features["observation.environment_state"] = _vector(env.state_spec)
        for key, box in self._boxes.items():
            dtype = "video" if key.startswith("image_") else box.dtype
            axes = ["height", "width", "channels"][: len(box.shape)]
            features[self._picture_keys[key]] = feature(dtype, *box.shape, names=axes)
        return features | {
            "action": _vector(env.action_spec),
            "next.reward": feature("float32"),
            "next.score": feature("float32"),
            "next.success": feature("bool"),
        }

    def before(self, observation: Observation) -> Row:
        """In new arrays, since the user may write into the observation."""
        row = {"observation.state": self._env.observed_episode.agent_pos()}
        if not isinstance(observation, dict):
            return row | {"observation.environment_state": observation.copy()}
        if "state" in observation:
            row["observation.environment_state"] = observation["state"].copy()
        return row | {name: observation[key].copy() for key, name in self._picture_keys.items()}

    def after(self, action: Any, outcome: Outcome) -> Row:
        _, reward, _, _, info = outcome
        return {
            "action": self._env.action_as_vector(action).astype(np.float32),
            "next.reward": np.array(reward, np.float32),
            "next.score": np.array(info["score"], np.float32),
            "next.success": np.array(info["is_success"]),
        }

    def picture_digest(self, row: Row) -> int:
        return digest(*(row[key] for key in sorted(self._picture_keys.values())))

    def _picture_key(self, kind: str, camera: str) -> str:
        name = self.camera_names.get(camera, camera)
        # LeRobot would feed a policy anything whose name starts with "observation".
        return f"observation.images.{name}" if kind == "image" else f"{kind}.{name}"


class PandaColumns(Columns):
    robot_type, camera_names = "panda", {"agentview": "image", "wrist": "image2"}


class Lift2Columns(Columns):
    """With the keys of EBench's own dataset besides."""

    robot_type = "lift2"
    _env: EBenchEnv

    def features(self) -> dict[str, Feature]:
        own = {key: feature("float32", size) for key, size in _EBENCH_SIZES.items()}
        return super().features() | own

    def before(self, observation: Observation) -> Row:
        joints = np.nan_to_num(self._env.observed_episode.joints)
        return super().before(observation) | _as_float32(
            {
                "state.joints": joints[robot.ARM_INDICES],
                "state.gripper": joints[robot.FINGER_INDICES],
                "state.ee_pose": _flat(_hand_poses(joints)),
                "state.base": joints[robot.BASE],
            }
        )

    def after(self, action: Any, outcome: Outcome) -> Row:
        targets, earlier = self._env.episode.controller.targets, self._env.episode.earlier_targets
        poses = _hand_poses(targets)
        return super().after(action, outcome) | _as_float32(
            {
                "action.joints": targets[robot.ARM_INDICES],
                "action.joints_delta": (targets - earlier)[robot.ARM_INDICES],
                "action.gripper": targets[robot.FINGER_INDICES],
                "action.ee_pose": _flat(poses),
                "action.ee_pose_delta": _flat(poses @ np.linalg.inv(_hand_poses(earlier))),
                "action.base": earlier[robot.BASE] / BASE_UNITS,
                "action.base_delta": (targets - earlier)[robot.BASE] / BASE_UNITS,
            }
        )

    def _picture_key(self, kind: str, camera: str) -> str:
        if (self._camera_keys or self._env.version.camera_keys) == "lerobot":
            return super()._picture_key(kind, camera)
        return f"{'video' if kind == 'image' else kind}.{camera}_camera_view"


def _vector(spec: VectorSpec) -> Feature:
    names = [f"{field.name}.{index}" for field in spec.fields for index in range(field.size)]
    return feature("float32", len(names), names=names)


def _hand_poses(joints: np.ndarray) -> np.ndarray:
    return np.array([kinematics.forward(joints[robot.ARMS[side]]) for side in robot.SIDES])


def _flat(poses: np.ndarray) -> np.ndarray:
    return np.ravel([[*pose[:3, 3], *rotations.quaternion_of(pose[:3, :3])] for pose in poses])


def _as_float32(row: Row) -> Row:
    return {key: values.astype(np.float32) for key, values in row.items()}
