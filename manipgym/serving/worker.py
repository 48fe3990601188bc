"""One client's place at the server: it plays the job's episodes one after another."""

import contextlib
import threading
from typing import Any

from manipgym.envs.ebench.control import Command
from manipgym.evaluation.episodes import begin, record_of
from manipgym.evaluation.plan import Job
from manipgym.serving.job import ServedJob
from manipgym.serving.trace import Trace
from manipgym.wrappers.ebench_interface import EBenchInterface
from manipgym.wrappers.track_events import TrackEvents


class Worker:
    def __init__(self, job: ServedJob, *, traced: bool) -> None:
        self._job, self._is_traced = job, traced
        self.lock = threading.Lock()
        self.episode: Job | None = None
        self.has_started = self.is_killed = False
        self._split = ""
        self._trace: Trace | None = None
        self._result: dict[str, Any] | None = None

    def reset(self) -> None:
        """An unfinished episode goes back to the front of the queue."""
        self.abandon()
        self.episode, self.has_started = self._job.claim(), True
        if self.episode is None:
            return
        if self._split != self.episode.split:
            self._env, self._split = self._job.settings.env_for(self.episode), self.episode.split
            self._tracked = TrackEvents(self._env)
            self._view = EBenchInterface(self._env, run_id=self._job.run_id, jpeg_quality=None)
        with self._env.unobserved():
            begin(self._env, self.episode, self._job.settings)
        if self._is_traced:
            self._trace = Trace(self._job.folder_of(self.episode), self._env)

    def step(self, command: Command) -> bool:
        """Whether the episode has ended. The next one has then begun."""
        if self.episode is None:
            return False
        with self._env.unobserved():
            _, _, terminated, truncated, info = self._tracked.step(command)
        try:
            if self._trace:
                self._trace.after_step(command, info)
            if terminated or truncated:
                record = record_of(self.episode, self._tracked, info)
                self._result, self.episode = self._job.finish(self.episode, record), None
                self._end_trace(info["end_reason"])
                self.reset()
        except OSError:  # unless it was stored, the episode is played again after a reset
            self.has_started = False
            self.abandon()
            raise
        return terminated or truncated

    def entry(self) -> dict[str, Any]:
        observation = self._view.observation(self._env.observe()) if self.episode else None
        result, self._result = self._result, None
        return {"obs": observation, "metric": self._job.metric(), "episode_result": result}

    def abandon(self) -> None:
        if self.episode:
            self._job.give_back(self.episode)
            self.episode = None
        with contextlib.suppress(OSError):  # a full disk must not keep a worker from being killed
            self._end_trace("abandoned")

    def _end_trace(self, reason: str) -> None:
        trace, self._trace = self._trace, None
        if trace:
            trace.end(reason)
