"""The steps of one episode, to go back and forth in."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym

from manipgym.datasets.edits import EditAgain
from manipgym.envs.base import base_of
from manipgym.policies.actors import Actor, following
from manipgym.runner.loop import Rules, play, playing
from manipgym.wrappers.record_episodes import RecordEpisodes

MAX_STEPS = 20_000
"""Each keeps a snapshot in memory."""


class Timeline:
    """It starts at the env's present moment, and the env always stands at `position`."""

    def __init__(self, env: gym.Env) -> None:
        self.env, self.base = env, base_of(env, "The viewer")
        self._moments = [self.base.snapshot()]
        self._actions: list[Any] = []
        self._observation: Any = None
        self.position = 0
        self.has_ended = False
        """Whether the last step ended the episode."""

    @property
    def length(self) -> int:
        return len(self._actions)

    @property
    def observation(self) -> Any:
        if self._observation is None:
            self._observation = self.base.observe()
        return self._observation

    def seek(self, position: int) -> None:
        self.position, self._observation = min(max(position, 0), self.length), None
        if isinstance(self.env, EditAgain):  # only its reset undoes the later edits
            self._observation, _ = self.env.reset(
                options={"snapshot": self._moments[self.position]}
            )
        else:
            self.base.restore(self._moments[self.position])

    def cut(self) -> None:
        """Forget the steps after `position`."""
        self.has_ended &= self.position == self.length
        del self._moments[self.position + 1 :], self._actions[self.position :]

    def extend(self, actor: Actor) -> Iterator[None]:
        """Add a step each time, until the actor or the episode ends. Resume it only at the end."""
        self.cut()
        first = copy.deepcopy(self.observation), dict(self._moments[-1].info)
        loop = playing(self.env, first, None, Rules(on_step=self._note))
        request, chunk = next(loop), list[Any]()
        while request and not self.has_ended:
            if self.length >= MAX_STEPS:
                raise ValueError(f"The viewer keeps {MAX_STEPS:,} steps. Rewind, or reset.")
            if not (chunk := chunk or list(actor(request))):
                return
            action = copy.deepcopy(chunk.pop(0))
            try:
                request = loop.send([action])
            except StopIteration:
                self.has_ended = True
            self._actions.append(action)
            self._moments.append(self.base.snapshot())
            self.position = self.length
            yield

    def _note(self, observation: Any) -> None:
        self._observation = copy.deepcopy(observation)  # the policy may write into its own

    def save(self, root: Path) -> None:
        """Add all the steps to a recording, by taking them again."""
        if not self._actions:
            raise ValueError("There is no step to save yet.")
        recorder = RecordEpisodes(copy.deepcopy(self.base), root)
        first = recorder.reset(options={"snapshot": self._moments[0]})
        play(recorder, first, following(self._actions), Rules())
        recorder.close()  # not after an error, which would store a part of the episode
