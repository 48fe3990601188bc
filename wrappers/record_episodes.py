"""Recording what an env does as a LeRobot dataset."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym._util import choices
from manipgym.datasets.columns import checked_camera_keys
from manipgym.datasets.episode_buffer import EpisodeBuffer
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.hooks import Observation, Outcome, StepHook
from manipgym.wrappers.base import HookWrapper, StepResult


class RecordEpisodes(HookWrapper):
    """Adds each episode to the LeRobot v3.0 dataset in `root`, which several envs may share.

    It records the unwrapped env's own steps, wherever it stands among the wrappers. An episode
    that a reset or `close` cuts short is kept as it is. Edits to the env's `model` and `data` are
    recorded too, and one to the joints starts a new episode.

    Args:
        successes_only: Keep only episodes that succeed at some step.
        lossless: Keep every bit of the frames, in larger videos.
        camera_keys: The names of lift2's videos: "lerobot", which LeRobot trains on (the default
            on -v1 ids), or "ebench", as in EBench's own dataset (the default on -v0 ids).
    """

    def __init__(
        self,
        env: gym.Env,
        root: str | os.PathLike[str],
        *,
        successes_only: bool = False,
        lossless: bool = False,
        camera_keys: str | None = None,
    ) -> None:
        super().__init__(
            env,
            root=os.fspath(root),
            successes_only=successes_only,
            lossless=lossless,
            camera_keys=camera_keys,
        )
        folder = Path(root).expanduser().absolute()
        if folder.is_file():
            raise ValueError(f"{root} is a file. Name a folder for the dataset.")
        self._hook = self._recorder = _Recorder(
            self._base,
            folder,
            choices.flag("successes_only", successes_only),
            choices.flag("lossless", lossless),
            checked_camera_keys(camera_keys),
        )

    def step(self, action: Any) -> StepResult:
        """As the env's own. A step that ends the episode also stores it."""
        with self._base.with_hook(self._recorder):
            observation, reward, terminated, truncated, info = self.env.step(action)
        if terminated or truncated:
            self._recorder.end(terminated, truncated)
        return observation, reward, terminated, truncated, info

    def end_episode(self) -> None:
        """Store the episode in progress as it is. Steps are recorded again from the next reset."""
        self._recorder.end()

    def close(self) -> None:
        """Store the episode in progress, and close the env."""
        try:
            self.end_episode()
        finally:
            super().close()


class _Recorder(StepHook):
    def __init__(
        self,
        env: ManipulationEnv,
        root: Path,
        successes_only: bool,
        lossless: bool,
        camera_keys: str | None,
    ) -> None:
        self._env, self._root, self._camera_keys = env, root, camera_keys
        self._successes_only, self._lossless = successes_only, lossless
        self._buffer: EpisodeBuffer | None = None
        self._moment: Mapping[str, np.ndarray] | None = None

    def after_reset(self, observation: Observation) -> None:
        self.end()
        self._buffer = EpisodeBuffer(
            self._env, observation, self._root, self._lossless, self._camera_keys
        )

    def before_step(self) -> None:
        self._moment = None
        if self._buffer and not self._buffer.is_continued():
            self.after_reset(self._env.observe())
        if self._buffer:
            self._buffer.note_edits()

    def after_jump(self, moment: Mapping[str, np.ndarray]) -> None:
        self._moment = moment

    def after_step(self, action: Any, outcome: Outcome) -> None:
        if self._buffer:
            with self._dropping_buffer_on_error():
                self._buffer.add(action, outcome, self._moment)

    def end(self, terminated: bool = False, truncated: bool = True) -> None:
        if buffer := self._buffer:
            with self._dropping_buffer_on_error():
                if buffer.length and (buffer.has_succeeded or not self._successes_only):
                    buffer.keep(terminated, truncated)
            self._drop_buffer()

    def __getstate__(self) -> dict[str, Any]:
        """A copy records from its next reset."""
        return self.__dict__ | {"_buffer": None}

    @contextlib.contextmanager
    def _dropping_buffer_on_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._drop_buffer()
            reason = os.strerror(error.errno) if error.errno else error
            raise OSError(
                error.errno,
                f"Cannot record into {self._root}: {reason}. The episode in progress is "
                "lost, and the earlier ones are whole. Put that right, and reset.",
            ) from error
        except BaseException:
            self._drop_buffer()
            raise

    def _drop_buffer(self) -> None:
        buffer, self._buffer = self._buffer, None
        if buffer:
            buffer.close()
