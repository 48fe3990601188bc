"""The policies that commands can run, by name or as objects."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym.experts import expert
from manipgym.registry import choices
from manipgym.registry.imports import import_named

Policy = Callable[[Any], Any]
"""From an observation to an action, or to several. It may have `reset(info)`."""

_BUILT_IN = ("expert", "random")
# Long enough for EBench's goals to be held.
_IDLE_STEPS = 130


def load_policy(given: str | Policy) -> str | Policy:
    """`module:attr` is imported, from the working folder too, and a class is called."""
    if isinstance(given, str):
        given = import_named("policy", given) if ":" in given else _built_in(given)
    policy = given() if isinstance(given, type) else given
    if not (callable(policy) or policy in _BUILT_IN):
        raise ValueError(f"The policy {policy!r} cannot be called with an observation.")
    return policy


def _built_in(name: str) -> str:
    with contextlib.suppress(ValueError):
        return choices.choose("policy", name, _BUILT_IN)
    raise ValueError(f"Unknown policy {name!r}. Choose 'expert' or 'random', or write module:attr.")


def play(
    policy: str | Policy,
    env: gym.Env[Any, Any],
    first: tuple[Any, dict[str, Any]],
    disturb: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each step's observation and info, from those of a reset to the episode's end.

    It ends sooner if an expert has given up.
    """
    observation, info = first
    next_actions = _started(policy, env, info)
    while actions := next_actions(observation):
        for action in actions:
            observation, _, terminated, truncated, info = env.step(disturb(action))
            yield observation, info
            if terminated or truncated:
                return


def _started(
    policy: str | Policy, env: gym.Env[Any, Any], info: dict[str, Any]
) -> Callable[[Any], list[np.ndarray]]:
    if policy == "expert":
        actions = _expert_actions(env)
        return lambda _: list(itertools.islice(actions, 1))
    if isinstance(policy, str):
        space: Any = env.action_space
        generator = np.random.default_rng([info["episode_seed"], 1])
        return lambda _: [generator.uniform(space.low, space.high).astype(np.float32)]
    if hasattr(policy, "reset"):
        policy.reset(info)

    def ask(observation: Any) -> list[np.ndarray]:
        answer = np.asarray(policy(observation))
        return list(answer) if answer.ndim == 2 and len(answer) else [answer]

    return ask


def _expert_actions(env: gym.Env[Any, Any]) -> Iterator[np.ndarray]:
    next_action = expert(env)
    while not next_action.is_done:
        yield next_action()
    yield from (next_action() for _ in range(_IDLE_STEPS))
