"""What the wrappers have in common."""

from abc import ABC, abstractmethod
from typing import Any, SupportsFloat

import gymnasium as gym

from manipgym.envs.base import base_of
from manipgym.envs.hooks import StepHook

Info = dict[str, Any]
StepResult = tuple[Any, SupportsFloat, bool, bool, Info]


class Wrapper(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """It records `arguments`, so that the env's spec can make it again."""

    def __init__(self, env: gym.Env, **arguments: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, **arguments)
        gym.Wrapper.__init__(self, env)
        self._base = base_of(env, type(self).__name__)


class HookWrapper(Wrapper):
    """Its hook takes part in the unwrapped env's resets."""

    _hook: StepHook

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """As the env's own."""
        with self._base.with_hook(self._hook):
            return self.env.reset(seed=seed, options=options)


class Translator(Wrapper, ABC):
    """Rewrites each action and observation, and remembers none of them.

    Frames can be skipped through it: the None of an unobserved step passes untouched.
    """

    @abstractmethod
    def observation(self, observation: Any) -> Any: ...

    @abstractmethod
    def action(self, action: Any) -> Any: ...

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """As the env's own, with the observation translated."""
        observation, info = self.env.reset(seed=seed, options=options)
        return self.observation(observation), info

    def step(self, action: Any) -> StepResult:
        """As the env's own, with the action and the observation translated."""
        observation, reward, terminated, truncated, info = self.env.step(self.action(action))
        if observation is not None:
            observation = self.observation(observation)
        return observation, reward, terminated, truncated, info
