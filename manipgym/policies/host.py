"""The policies that commands can run, by name or as objects."""

import contextlib
import copy
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from manipgym._util import choices
from manipgym._util.imports import import_named
from manipgym.experts import expert
from manipgym.policies import openpi

Policy = Any
"""An object with `act_batch(batch)`, or one to call with an observation: docs/policies.md."""

_BUILT_IN = ("expert", "random")
# Long enough for EBench's goals to be held.
_IDLE_STEPS = 130


def load_policy(given: str | Policy) -> str | Policy:
    """`module:attr` is imported, from the working folder too, and a class is called."""
    if built_in := built_in_named(given):
        return built_in
    if isinstance(given, str):
        is_server = openpi.is_address(given)
        given = openpi.OpenpiPolicy(given) if is_server else import_named("policy", given)
    policy = given() if isinstance(given, type) else given
    if not (callable(policy) or hasattr(policy, "act_batch")):
        raise ValueError(
            f"The policy {policy!r} cannot be called with an observation, and has no act_batch."
        )
    return policy


def built_in_named(given: str | Policy) -> str | None:
    if not isinstance(given, str) or ":" in given:
        return None
    with contextlib.suppress(ValueError):
        return choices.choose("policy", given, _BUILT_IN)
    raise ValueError(
        f"Unknown policy {given!r}. Choose 'expert' or 'random', or write module:attr or "
        "ws://host:port."
    )


def policy_name(given: str | Policy) -> str:
    if openpi.is_address(given):
        return openpi.without_secrets(given)
    if isinstance(given, str):
        return built_in_named(given) or given.strip()
    named = given if hasattr(given, "__qualname__") else type(given)
    return f"{named.__module__}:{named.__qualname__}"


class Request(NamedTuple):
    slot: int
    """Tells apart the episodes that run side by side."""
    step: int
    observation: Any
    info: dict[str, Any]
    """From the episode's start."""


class PolicyHost:
    """Asks one loaded policy on behalf of many episodes, and checks its answers."""

    def __init__(self, given: str | Policy, action_size: int, chunk_steps: int | None) -> None:
        self._policy: Any = load_policy(given)
        self._action_size, self._chunk_steps = action_size, chunk_steps
        self._copies: dict[int, Policy] = {}

    def answer(self, requests: list[Request]) -> list[np.ndarray]:
        """Rows of actions for each."""
        for request in requests:
            if request.step == 0 and hasattr(self._policy, "reset"):
                self._for_slot(request.slot).reset(request.info | {"slot": request.slot})
        if not hasattr(self._policy, "act_batch"):
            return [self._checked(self._for_slot(r.slot)(r.observation)) for r in requests]
        answers = self._policy.act_batch(_batch_of(requests))
        if not hasattr(answers, "__len__") or len(answers) != len(requests):
            raise ValueError(
                f"act_batch got {len(requests)} observations, and returned {_described(answers)}. "
                f"Expected shape ({len(requests)}, {self._action_size}), or "
                f"({len(requests)}, chunk, {self._action_size})."
            )
        return [self._checked(answer) for answer in answers]

    def _for_slot(self, slot: int) -> Policy:
        """A policy that is reset but takes no batches remembers one episode, so each has a copy."""
        if hasattr(self._policy, "act_batch") or not hasattr(self._policy, "reset"):
            return self._policy
        if slot not in self._copies:
            self._copies[slot] = copy.deepcopy(self._policy) if self._copies else self._policy
        return self._copies[slot]

    def _checked(self, answer: Any) -> np.ndarray:
        try:
            rows = np.array(np.asarray(answer), np.float64, ndmin=2)
        except (RuntimeError, TypeError, ValueError) as error:
            fault = f"a {type(answer).__name__} that NumPy cannot read ({error})"
        else:
            is_shaped = rows.shape[1:] == (self._action_size,) and len(rows)
            if is_shaped and np.isfinite(rows).all():
                return rows[: self._chunk_steps]
            fault = "NaN or infinity" if is_shaped else _described(answer)
        raise ValueError(
            f"An episode's action is {fault}. Expected finite numbers of shape "
            f"({self._action_size},), or (chunk, {self._action_size})."
        )


def _described(answer: Any) -> str:
    with contextlib.suppress(RuntimeError, TypeError, ValueError):
        if shape := tuple(np.shape(answer)):
            return f"of shape {shape}"
    return repr(answer)[:80]


def _batch_of(requests: list[Request]) -> dict[str, Any]:
    each = [
        r.observation if isinstance(r.observation, dict) else {"state": r.observation}
        for r in requests
    ]
    return {key: np.stack([observation[key] for observation in each]) for key in each[0]} | {
        "instruction": [request.info["instruction"] for request in requests],
        "slot": np.array([request.slot for request in requests]),
        "step": np.array([request.step for request in requests]),
    }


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
    next_actions, step = _started(policy, env, info), 0
    while actions := next_actions(step, observation):
        for action in actions:
            observation, _, terminated, truncated, info = env.step(disturb(action))
            step += 1
            yield observation, info
            if terminated or truncated:
                return


def _started(
    policy: str | Policy, env: gym.Env[Any, Any], info: dict[str, Any]
) -> Callable[[int, Any], list[np.ndarray]]:
    if isinstance(policy, str):
        actions = _expert_actions(env) if policy == "expert" else random_actions(env, info)
        return lambda *_: list(itertools.islice(actions, 1))
    chunk_steps = openpi.CHUNK_STEPS if isinstance(policy, openpi.OpenpiPolicy) else None
    host = PolicyHost(policy, gym.spaces.flatdim(env.action_space), chunk_steps)
    info = info | {"seed": info["episode_seed"]}
    return lambda step, observation: list(host.answer([Request(0, step, observation, info)])[0])


def random_actions(env: gym.Env[Any, Any], info: dict[str, Any]) -> Iterator[np.ndarray]:
    space: Any = env.action_space
    generator = np.random.default_rng([info["episode_seed"], 1])
    while True:
        yield generator.uniform(space.low, space.high).astype(np.float32)


def _expert_actions(env: gym.Env[Any, Any]) -> Iterator[np.ndarray]:
    next_action = expert(env)
    while not next_action.is_done:
        yield next_action()
    yield from (next_action() for _ in range(_IDLE_STEPS))
