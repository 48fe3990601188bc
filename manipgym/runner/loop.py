"""The one loop that plays a policy through an episode."""

import contextlib
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import gymnasium as gym
import numpy as np

from manipgym.envs.base import base_of
from manipgym.policies.actors import Actor
from manipgym.policies.client import Request

First = tuple[Any, dict[str, Any]]
"""The observation and info that an episode starts with."""
_STEPS_BETWEEN_SIGNS_OF_LIFE = 100


@dataclass(frozen=True)
class Rules:
    """All in which one command's episodes differ from another's."""

    max_steps: int | None = None
    stops_at_end: bool = True
    """Whether an episode that the env has terminated or truncated is over."""
    observes: Literal["every step", "every chunk", "never"] = "every step"
    shown: Callable[[Any], Any] = lambda observation: observation
    """What the policy gets of an observation."""
    disturbed: Callable[[np.ndarray], np.ndarray] = lambda action: action
    """What the env gets of an action."""
    on_step: Callable[[Any], object] = lambda observation: None


class Played(NamedTuple):
    actions: list[np.ndarray]
    info: dict[str, Any]
    """After the last step."""


def playing(
    env: gym.Env, first: First, actor: Actor | None, rules: Rules
) -> Generator[Request | None, Any, Played]:
    """Without an actor it yields each request, and has to be sent the actions.

    With one it yields None now and then, so that a time limit can tell slow from stuck.
    """
    (observation, info), actions = first, list[np.ndarray]()
    base, draws_all = base_of(env, "A policy"), rules.observes == "every step"
    while True:
        readings = {} if rules.observes == "never" else base.observed_episode.readings()
        shown = rules.shown(observation)
        if isinstance(shown, dict):  # under a world model, the robot's state may be predicted too
            readings = {name: shown.get(name, value) for name, value in readings.items()}
        request = Request(0, len(actions), shown, first[1], readings)
        chunk = actor(request) if actor else (yield request)
        with contextlib.nullcontext() if draws_all else base.unobserved():
            for action in map(rules.disturbed, chunk):
                observation, _, terminated, truncated, info = env.step(action)
                actions.append(action)
                rules.on_step(observation)
                has_ended = rules.stops_at_end and (terminated or truncated)
                if has_ended or len(actions) == rules.max_steps:
                    return Played(actions, info)
        if not len(chunk):
            return Played(actions, info)
        if rules.observes == "every chunk":
            observation = base.observe()
        if actor and len(actions) % _STEPS_BETWEEN_SIGNS_OF_LIFE == 0:
            yield None


def play(env: gym.Env, first: First, actor: Actor, rules: Rules) -> Played:
    """`playing`, to the episode's end."""
    episode = playing(env, first, actor, rules)
    try:
        while True:
            next(episode)
    except StopIteration as end:
        return end.value
