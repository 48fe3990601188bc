"""What EBench's own server hides about an episode."""

import contextlib
import json
import logging
from pathlib import Path
from typing import Any

import numpy as np

from manipgym._util.video import VideoWriter
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.ebench.control import Command
from manipgym.envs.ebench.robot import SIDES
from manipgym.envs.ebench.spec import SPEC
from manipgym.envs.ebench.targeting import BASE_STEP
from manipgym.envs.render.cameras import Cameras

_CAMERA, _SIZE, _FRAMES_PER_SECOND = "overlook", (270, 480), 10
_ROUNDING = 1 + 1e-6  # a step at the very limit may have passed through float32


class Trace:
    def __init__(self, folder: Path, env: ManipulationEnv) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._episode = folder, env.episode
        self._cameras = Cameras(SPEC.cameras, _CAMERA, _SIZE, False, False, "upright", env.renderer)
        self._files = contextlib.ExitStack()
        self._events = self._files.enter_context(
            (folder / "trace.jsonl").open("w", encoding="utf-8")
        )
        self._video = self._files.enter_context(
            VideoWriter(folder / "trace.mp4", _FRAMES_PER_SECOND)
        )
        self._counts, self._score = {"base_clipped": 0, "ik_failed": 0}, 0.0
        self._film()

    def after_step(self, command: Command, info: dict[str, Any]) -> None:
        if command.base_is_relative and (np.abs(command.base) > BASE_STEP * _ROUNDING).any():
            taken = command.base.clip(-BASE_STEP, BASE_STEP)
            self._note("base_clipped", asked=command.base.tolist(), taken=taken.tolist())
        for side in SIDES:
            if info[f"ik_failed_{side}"]:
                self._note("ik_failed", arm=side)
        if info["score"] != self._score:
            self._score = info["score"]
            self._note("score", score=self._score)
        if self._episode.step % (self._episode.task.control_hz // _FRAMES_PER_SECOND) == 0:
            self._film()

    def end(self, reason: str) -> None:
        with self._files:
            self._film()
            self._note("end", reason=reason, score=self._score, **self._counts)
        logging.getLogger("manipgym.serve").info(
            "%s: %s after %d steps, score %.2f, %d clipped base steps, %d IK failures",
            *(self._folder, reason, self._episode.step, self._score, *self._counts.values()),
        )

    def _note(self, event: str, **details: Any) -> None:
        if event in self._counts:
            self._counts[event] += 1
        print(
            json.dumps({"step": self._episode.step, "event": event, **details}), file=self._events
        )

    def _film(self) -> None:
        self._episode.sim.update_observed()
        self._video.add(self._cameras.observe(self._episode)[f"image_{_CAMERA}"])
