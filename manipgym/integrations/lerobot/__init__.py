"""The LeRobot plugin: `--env.discover_packages_path=manipgym.integrations.lerobot`."""

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.envs.configs import EnvConfig

from manipgym._util import choices
from manipgym.integrations.lerobot_env import LerobotEnv

_GYM_ID = "manipgym/Lerobot-v0"
_PASSED_ON = (
    *("task", "task_ids", "category", "difficulty", "split", "episode_length", "obs_type"),
    *("control_mode", "instruction", "pack", "renderer", "cameras", "perturb"),
)

# With no wrapper, because LeRobot looks for the instruction on the outermost one only.
gym.register(
    _GYM_ID, f"{LerobotEnv.__module__}:LerobotEnv", order_enforce=False, disable_env_checker=True
)


# LeRobot takes any name with "libero" in it for its own env.
@EnvConfig.register_subclass("manipgym")
@dataclass
class ManipgymConfig(EnvConfig):
    task: str = "libero_spatial"
    task_ids: list[int] | str | None = None
    category: str | None = None
    difficulty: list[int] | str | None = None
    split: str | None = None
    episode_length: int | None = None
    obs_type: str = "pixels_agent_pos"
    observation_height: int | None = None
    observation_width: int | None = None
    cameras: str | None = None
    control_mode: str = "relative"
    instruction: str | None = None
    perturb: str | None = None
    pack: str | None = None
    renderer: str = "cpu"

    def __post_init__(self) -> None:
        self.task = ",".join(choices.names(self.task))
        env = LerobotEnv(**self.gym_kwargs)
        boxes: Any = env.observation_space
        self.fps = env.metadata["render_fps"]
        self._add("action", "action", FeatureType.ACTION, env.action_space)
        if "agent_pos" in boxes.spaces:
            self._add("agent_pos", "observation.state", FeatureType.STATE, boxes["agent_pos"])
        if (key := "environment_state") in boxes.spaces:
            self._add(key, f"observation.{key}", FeatureType.ENV, boxes[key])
        for name, box in boxes["pixels"].items():
            self._add(f"pixels/{name}", f"observation.images.{name}", FeatureType.VISUAL, box)

    def _add(self, key: str, policy_key: str, kind: Any, box: gym.Space[Any]) -> None:
        self.features[key], self.features_map[key] = PolicyFeature(kind, box.shape), policy_key

    def sim_settings(self) -> dict[str, Any]:
        """From LeRobot 0.7, this is how envs are made. Before, they came from `gym_id`."""
        modes = {"relative": "delta", "absolute": "eef_pose", "joint": "position"}
        keywords = {name: value for name, value in self.gym_kwargs.items() if name != "task"}
        mode = modes[choices.choose("control_mode", self.control_mode, modes)]
        return {"type": self.type, "task": self.task, "fps": self.fps} | {
            "control_mode": mode,
            "kwargs": keywords,
        }

    @property
    def package_name(self) -> str:
        return __name__

    @property
    def gym_id(self) -> str:
        return _GYM_ID

    @property
    def gym_kwargs(self) -> dict[str, Any]:
        height, width = self.observation_height, self.observation_width
        size = {"image_size": (height or width, width or height)} if height or width else {}
        return {name: getattr(self, name) for name in _PASSED_ON} | size


def env_fns(
    task: str, n_envs: int, **keywords: Any
) -> dict[str, dict[int, list[Callable[[], LerobotEnv]]]]:
    """LeRobot reports each suite of a list by itself, with all of its tasks as task 0."""
    return {
        suite: {0: [functools.partial(LerobotEnv, suite, **keywords)] * n_envs}
        for suite in choices.names(task)
    }


def canonical_observation(observation: dict[str, Any]) -> dict[str, Any]:
    """LeRobot's usual mapping to its keys."""
    from lerobot.sim.integrations import utils

    return utils.canonical_observation(observation)


# LeRobot has no registry of simulators, but imports a module of this name.
sys.modules["lerobot.sim.integrations.manipgym"] = sys.modules[__name__]
