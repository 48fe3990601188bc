"""What LIBERO's own evaluation films and times with."""

import itertools
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from manipgym._util import video
from manipgym._util.files import replacing
from manipgym.integrations.libero.sensors import Readings

_DONE_TINT, _DONE_TINT_SHARE = np.array([0, 128, 0]), 0.7


class Timer:
    """Times a `with` block."""

    def __enter__(self) -> "Timer":
        self._start_s = time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.value = time.perf_counter() - self._start_s

    def get_elapsed_time(self) -> float:
        return self.value


class VideoWriter:
    """Writes `video.mp4` into the folder `video_path`, or `<idx>.mp4` for each env."""

    def __init__(
        self, video_path: str, save_video: bool = False, fps: int = 30, single_video: bool = True
    ) -> None:
        self._folder, self._is_on, self._fps = Path(video_path), save_video, fps
        self._is_single, self._frames = single_video, defaultdict[int, list[np.ndarray]](list)
        self._endings: dict[int, np.ndarray] = {}

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.save()

    def append_image(self, img: np.ndarray, idx: int = 0) -> None:
        if self._is_on:
            self._frames[idx].append(img)

    def append_obs(
        self, obs: Readings, done: bool, idx: int = 0, camera_name: str = "agentview_image"
    ) -> None:
        """Once an env is done, its frame stands still and is tinted green."""
        image = obs[camera_name][::-1]
        if done:
            tinted = image * (1 - _DONE_TINT_SHARE) + _DONE_TINT * _DONE_TINT_SHARE
            image = self._endings.setdefault(idx, tinted.astype(np.uint8))
        self.append_image(image, idx)

    def append_vector_obs(
        self, obs: Sequence[Readings], dones: Sequence[bool], camera_name: str = "agentview_image"
    ) -> None:
        for idx, observation in enumerate(obs):
            self.append_obs(observation, dones[idx], idx, camera_name)

    def reset(self) -> None:
        self._endings.clear()

    def save(self) -> None:
        films: dict[object, list[np.ndarray]] = dict(self._frames.items())
        if self._is_single and films:
            films = {"video": list(itertools.chain(*films.values()))}
        for name, frames in films.items():
            with (
                replacing(self._folder / f"{name}.mp4", ".mp4") as partial,
                video.VideoWriter(partial, self._fps) as writer,
            ):
                for frame in frames:
                    writer.add(np.ascontiguousarray(frame))
