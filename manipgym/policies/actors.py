"""A policy as the source of one episode's actions, in the process that steps the env."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym.experts import expert
from manipgym.policies.client import Request
from manipgym.policies.host import PolicyHost
from manipgym.policies.loading import Policy, usual_chunk_steps

Actor = Callable[[Request], Sequence[np.ndarray] | np.ndarray]
"""Gives the next actions, or none to end the episode."""
# Long enough for EBench's goals to be held.
_IDLE_STEPS = 130


def actor_of(
    policy: str | Policy, env: gym.Env, seed: int, *, expert_gives_up: bool = True
) -> Actor:
    """For a loaded policy, in the episode that has just been reset with this episode seed."""
    if not isinstance(policy, str):
        host = PolicyHost(policy, gym.spaces.flatdim(env.action_space), usual_chunk_steps(policy))
        return lambda request: host.answer([request._replace(info=request.info | {"seed": seed})])[
            0
        ]
    if policy == "random":
        space: Any = env.action_space
        generator = np.random.default_rng([seed, 1])
        return lambda _: [generator.uniform(space.low, space.high).astype(np.float32)]
    return following(_expert_actions(env, _IDLE_STEPS if expert_gives_up else None))


def following(actions: Iterable[np.ndarray]) -> Actor:
    """Each action is asked for only once the one before has been taken."""
    remaining = iter(actions)
    return lambda _: list(itertools.islice(remaining, 1))


def _expert_actions(env: gym.Env, idle_steps: int | None) -> Iterator[np.ndarray]:
    next_action = expert(env)
    while not next_action.is_done:
        yield next_action()
    yield from itertools.islice((next_action() for _ in itertools.count()), idle_steps)
