"""What happens in each episode, and why it fails, in `info`."""

from typing import Any

import gymnasium as gym

from manipgym.envs.base import ManipulationEnv
from manipgym.envs.events.failures import Event
from manipgym.envs.events.tracker import EventTracker
from manipgym.envs.hooks import Outcome, StepHook
from manipgym.wrappers.base import Info, StepResult, Wrapper


class TrackEvents(Wrapper):
    """Adds `info["events"]`, such as grasps and drops, to each step. It draws nothing.

    An episode's last `info` also gets `failure` and all else of `outcome`. See docs/failures.md.
    """

    def __init__(self, env: gym.Env) -> None:
        super().__init__(env)
        self._hook = _Following(self._base)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """As the env's own, with no events yet."""
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, info | {"events": ()}

    def step(self, action: Any) -> StepResult:
        """As the env's own. `info["events"]` has all of the episode's so far."""
        with self._base.with_hook(self._hook):
            observation, reward, terminated, truncated, info = self.env.step(action)
        added = self.outcome() if terminated or truncated else {"events": self._hook.events()}
        return observation, reward, terminated, truncated, info | added

    def outcome(self) -> dict[str, Any]:
        """The episode's events, kind of failure and measures, as if it ended now."""
        found = self._hook.tracker().outcome(self._base.episode.info()["is_success"])
        # Vector envs keep each key in an array of one type.
        return found | {"events": tuple(found["events"])}


class _Following(StepHook):
    needs_observations = False

    def __init__(self, env: ManipulationEnv) -> None:
        self._env = env
        self._tracker: EventTracker | None = None
        self._shown: tuple[tuple[Event, ...], tuple[Info, ...]] = (), ()

    def tracker(self) -> EventTracker:
        """A new one after a reset, or a `restore` to another step."""
        tracker, episode = self._tracker, self._env.episode
        if not tracker or tracker.episode is not episode or tracker.step != episode.step:
            self._tracker = tracker = EventTracker(episode, self._env.metadata["render_fps"])
        return tracker

    def events(self) -> tuple[Info, ...]:
        if (events := self.tracker().events) is not self._shown[0]:
            self._shown = events, tuple(event.plain() for event in events)
        return self._shown[1]

    def before_step(self) -> None:
        self.tracker()

    def after_step(self, action: Any, outcome: Outcome) -> None:
        assert self._tracker
        self._tracker.after_step(outcome[4]["score"])

    def __getstate__(self) -> dict[str, Any]:
        """A tracker holds views of its simulation, so a copy starts anew."""
        return vars(_Following(self._env))
