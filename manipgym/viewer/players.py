"""What the page's controls do, apart from the page."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from manipgym._util.imports import load
from manipgym.envs.base import base_of
from manipgym.policies.actors import actor_of, following
from manipgym.policies.loading import Policy
from manipgym.viewer.drivers import Driver
from manipgym.viewer.timeline import Timeline

BY_HAND = "by hand"
_LEAST_SETTLING_STEPS, _MOST_SETTLING_STEPS = 5, 90
_AT_REST = 3e-4
"""The most that a joint moves in a step, in m or rad."""


class Player:
    """Plays, pauses and rewinds a timeline."""

    timeline: Timeline
    is_playing = False
    note = ""
    """For the user."""

    @property
    def is_moving(self) -> bool:
        return self.is_playing

    def toggle(self) -> None:
        self.is_playing = not self.is_playing

    def pause(self) -> None:
        self.is_playing = False

    def seek(self, position: int) -> None:
        self.pause()
        self.timeline.seek(position)

    def back(self) -> None:
        self.seek(self.timeline.position - 1)

    def step(self) -> None:
        self.pause()
        self.advance()

    def advance(self) -> None:
        timeline = self.timeline
        if timeline.position < timeline.length:
            timeline.seek(timeline.position + 1)
        else:
            self._go_past_end()

    def _go_past_end(self) -> None:
        self.pause()


class Clip(NamedTuple):
    """A stored episode, which is simulated again when it is opened."""

    title: str
    begin: Callable[[], tuple[gym.Env, Sequence[Any]]]
    """Gives an env at its start, and its actions."""
    ends_as_stored: Callable[[gym.Env], bool]


class ClipPlayer(Player):
    def __init__(self, clips: Sequence[Clip]) -> None:
        self.clips = clips
        self.open(0)

    def open(self, index: int) -> None:
        clip = self.clips[index]
        env, actions = clip.begin()
        timeline = Timeline(env)
        with timeline.base.unobserved():
            for _ in timeline.extend(following(actions)):
                pass
        self.note = ""
        if not clip.ends_as_stored(env):
            self.note = (
                "Simulated again, this episode does not end as it did. "
                "Use the versions of manipgym and MuJoCo, and the policy, that made it."
            )
        self.timeline, self.index = timeline, index
        self.seek(0)


class LivePlayer(Player):
    """Adds steps by a policy or by hand. `env` has been reset."""

    def __init__(
        self, env: gym.Env, policies: Mapping[str, str | Policy], step_limit: int | None
    ) -> None:
        self.base, self._env, self._step_limit = base_of(env, "The viewer"), env, step_limit
        self._policies, self.policy_name = policies, next(iter(policies))
        self.policy_names = [*policies, *([BY_HAND] if self.base.benchmark.driver else [])]
        self._begin()

    def reset(self, seed: int, options: dict[str, Any]) -> None:
        with self.base.unobserved():
            self._env.reset(seed=seed, options=options)
        self._begin()

    def _begin(self) -> None:
        self.timeline = Timeline(self._env)
        self.pause()
        self.cut()

    def cut(self) -> None:
        """Whatever moves the robot next starts afresh, from the step that is shown."""
        self.timeline.cut()
        self._steps: Iterator[None] | None = None
        self._driver: Driver | None = None

    def choose_policy(self, name: str) -> None:
        if name != self.policy_name:
            self.policy_name, self._steps, self._driver = name, None, None

    @property
    def is_moving(self) -> bool:
        return self.is_playing or self._settling_steps is not None

    def pause(self) -> None:
        self.is_playing = False
        self._settling_steps: int | None = None

    @property
    def is_driven(self) -> bool:
        """Whether the driver's goals hold at the step that is shown."""
        return self._driver is not None and self.timeline.position == self.timeline.length

    def driver(self) -> Driver:
        """To read from. Unless the robot is being driven, its goals are where the parts are."""
        if self._driver and self.is_driven:
            return self._driver
        return load(self.base.benchmark.driver)(self.base)  # type: ignore[arg-type]

    def take_over(self) -> Driver:
        """To give goals to. Steps are then taken until all has come to rest."""
        self.choose_policy(BY_HAND)
        if not self.is_driven:
            self.cut()
        self._driver, self._settling_steps = self.driver(), 0
        return self._driver

    def _go_past_end(self) -> None:
        timeline = self.timeline
        if timeline.has_ended:
            return self._stop("The episode has ended. Save it, rewind or reset.")
        joints = self.base.episode.sim.data.qpos
        earlier = joints.copy()
        steps, self._steps = self._steps or timeline.extend(self._actor()), None
        if next(steps, True):
            return self._stop("The policy has nothing more to do.")
        self._steps = steps  # only now, since one that has raised an error cannot go on
        if self.policy_name != BY_HAND and timeline.length == self._step_limit:
            self._stop("This is the id's step limit. Play goes on past it.")
        if self._settling_steps is not None:
            self._settling_steps += 1
            is_still = np.abs(joints - earlier).max() < _AT_REST
            if self._settling_steps >= (
                _LEAST_SETTLING_STEPS if is_still else _MOST_SETTLING_STEPS
            ):
                self._settling_steps = None

    def _actor(self) -> Any:
        if self.policy_name != BY_HAND:
            policy = self._policies[self.policy_name]
            return actor_of(policy, self._env, self.base.episode.seed)
        self._driver = driver = self.driver()
        return lambda _: [driver.action()]

    def _stop(self, note: str) -> None:
        self.pause()
        self.note = note
