"""Several actions in one step, with one frame drawn."""

import contextlib
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from manipgym._util import choices
from manipgym._util.arrays import finite_array
from manipgym.wrappers.base import Info, Translator, Wrapper
from manipgym.wrappers.imagine import Imagine
from manipgym.wrappers.soft_reset import SoftReset
from manipgym.wrappers.track_events import TrackEvents

MAX_CHUNK = 10_000
# Any other wrapper inside the chunk might need every frame, as a frame stack does.
_NEED_NO_FRAMES = (
    *(gym.wrappers.TimeLimit, gym.wrappers.OrderEnforcing, gym.wrappers.RecordEpisodeStatistics),
    *(gym.ActionWrapper, gym.RewardWrapper, SoftReset, TrackEvents, Translator),
)


class ActionChunk(Wrapper):
    """Lets one `step` take up to `size` actions, and draws only the frame after the last.

    The id's step limit still counts single steps.
    """

    def __init__(self, env: gym.Env, size: int = 8) -> None:
        super().__init__(env, size=size)
        self._size, single = choices.between(1, MAX_CHUNK, "size", size), env.action_space
        is_box = isinstance(single, spaces.Box)
        self.action_space = batch_space(single, size) if is_box else spaces.Tuple([single] * size)
        inner: list[gym.Wrapper] = []
        while isinstance(env, gym.Wrapper):
            inner.insert(0, env)
            env = env.env
        self._skips_frames = all(
            w.takes_chunks if isinstance(w, Imagine) else isinstance(w, _NEED_NO_FRAMES)
            for w in inner
        )
        self._translators = [w for w in inner if isinstance(w, Translator | Imagine)]

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """As the env's own, with `info["chunk_steps"]` at 0."""
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, info | {"chunk_steps": 0}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take the actions, which are rows, in order, and stop early at the episode's end.

        Returns the sum of their rewards, and all else as the last of them gave it.
        `info["chunk_steps"]` says how many were taken.
        """
        actions, rewards = self._checked_chunk(action), []
        with self._base.unobserved() if self._skips_frames else contextlib.nullcontext():
            for single in actions:
                observation, reward, terminated, truncated, info = self.env.step(single)
                rewards.append(float(reward))
                if terminated or truncated:
                    break
        if observation is None:
            observation = self._base.observe()
            for translator in self._translators:
                observation = translator.observation(observation)
                info = info | getattr(translator, "latest_info", {})
        info = info | {"chunk_steps": len(rewards)}
        return observation, sum(rewards), terminated, truncated, info

    def _checked_chunk(self, chunk: Any) -> Any:
        """All of it, so that a bad last action leaves the episode as it was."""
        shape = self.env.action_space.shape
        if shape is None:
            if isinstance(chunk, Sequence) and 0 < len(chunk) <= self._size:
                return chunk
            raise ValueError(f"A chunk is a list of 1 to {self._size} actions.")
        expected = f"A chunk is finite numbers of shape {self.action_space.shape}, or fewer rows."
        return finite_array(
            chunk,
            lambda given: given[1:] == shape and 0 < given[0] <= self._size,
            lambda fault: f"{expected} Got {fault}.",
        )
