"""A wrapper that rewrites each action and observation, and remembers none of them."""

from abc import ABC, abstractmethod
from typing import Any, SupportsFloat

import gymnasium as gym


class Translator(gym.Wrapper[Any, Any, Any, Any], ABC):
    """Frames can be skipped through it: the None of an unobserved step passes untouched."""

    @abstractmethod
    def observation(self, observation: Any) -> Any: ...

    @abstractmethod
    def action(self, action: Any) -> Any: ...

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """As the env's own, with the observation translated."""
        observation, info = self.env.reset(seed=seed, options=options)
        return self.observation(observation), info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """As the env's own, with the action and the observation translated."""
        observation, reward, terminated, truncated, info = self.env.step(self.action(action))
        if observation is not None:
            observation = self.observation(observation)
        return observation, reward, terminated, truncated, info
