"""`render_mode="human"`: showing the env that a program runs."""

import threading
import time
from typing import Any

from manipgym.envs.base import ManipulationEnv
from manipgym.envs.hooks import Observation, Outcome, StepHook
from manipgym.viewer import require_viser

require_viser()

from manipgym.viewer.display import Display, Sight  # noqa: E402 - these import viser
from manipgym.viewer.server import Server  # noqa: E402

_POLL_S = 0.05


class HumanView(StepHook):
    """It serves from the first reset, and sends or waits only while a tab is open."""

    def __init__(self, env: ManipulationEnv) -> None:
        self._env, self._lock, self._due = env, threading.Lock(), 0.0
        self._server: Server | None = None

    def after_reset(self, observation: Observation) -> None:
        self.show(observation)

    def after_step(self, action: Any, outcome: Outcome) -> None:
        server = self.show(outcome[0])
        while self._paused.value and server.get_clients():
            time.sleep(_POLL_S)
        if self._paced.value and server.get_clients():
            time.sleep(max(self._due - time.monotonic(), 0))
        self._due = time.monotonic() + 1 / self._env.metadata["render_fps"]

    def show(self, observation: Observation) -> Server:
        self._sight = Sight.of(self._env, observation)
        server = self._server = self._server or self._open()
        if server.get_clients():
            self._send()
        return server

    def close(self) -> None:
        server, self._server = self._server, None
        if server:
            server.stop()

    def _open(self) -> Server:
        server = Server()
        self._display = Display(server)
        self._paused = server.gui.add_checkbox("Paused", False)
        self._paced = server.gui.add_checkbox("Real time", True)
        server.on_client_connect(lambda _: self._send())
        return server

    def _send(self) -> None:
        with self._lock:
            self._display.show(self._sight)
