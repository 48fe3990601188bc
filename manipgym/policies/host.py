"""The contract for a policy: how it is asked, and what it has to answer."""

import contextlib
import copy
from typing import Any, NamedTuple

import numpy as np

from manipgym._util.arrays import finite_array
from manipgym.policies.loading import Policy, load_policy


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
        size = self._action_size
        expected = f"Expected finite numbers of shape ({size},), or (chunk, {size})."
        rows = finite_array(
            answer,
            lambda shape: len(shape) < 3 and shape[-1:] == (size,) and all(shape),
            lambda fault: f"For an episode's action, got {fault}. {expected}",
        )
        return rows.reshape(-1, size)[: self._chunk_steps]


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
