"""The contract for a policy: how it is asked, and what it has to answer."""

import contextlib
import copy
import functools
import inspect
from typing import Any

import numpy as np

from manipgym._util.arrays import finite_array
from manipgym.policies.client import Client, Request, batch_of
from manipgym.policies.loading import Policy, load_policy


class PolicyHost:
    """Asks one loaded policy on behalf of many episodes, and checks its answers."""

    def __init__(self, given: str | Policy, action_size: int, chunk_steps: int | None) -> None:
        self._policy: Any = load_policy(given)
        self._action_size, self._chunk_steps = action_size, chunk_steps
        self._copies: dict[int, Policy] = {}
        self._takes_instruction = _takes_instruction(self._policy)

    def answer(self, requests: list[Request]) -> list[np.ndarray]:
        """Rows of actions for each."""
        if isinstance(self._policy, Client):
            return list(map(self._checked, self._policy.answer(requests)))
        for request in requests:
            if request.step == 0 and hasattr(self._policy, "reset"):
                self._for_slot(request.slot).reset(request.info | {"slot": request.slot})
        if not hasattr(self._policy, "act_batch"):
            return [self._checked(self._answer_one(request)) for request in requests]
        answers = self._policy.act_batch(batch_of(requests))
        if not hasattr(answers, "__len__") or len(answers) != len(requests):
            raise ValueError(
                f"act_batch got {len(requests)} observations, and returned {_described(answers)}. "
                f"Expected shape ({len(requests)}, {self._action_size}), or "
                f"({len(requests)}, chunk, {self._action_size})."
            )
        return [self._checked(answer) for answer in answers]

    def _answer_one(self, request: Request) -> Any:
        prompt = {"instruction": request.info["instruction"]} if self._takes_instruction else {}
        return self._for_slot(request.slot)(request.observation, **prompt)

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


def _takes_instruction(policy: Policy) -> bool:
    """Unless `functools.partial` has given it one."""
    with contextlib.suppress(TypeError, ValueError):  # it has no signature
        is_bound = "instruction" in policy.keywords if type(policy) is functools.partial else False
        return "instruction" in inspect.signature(policy).parameters and not is_bound
    return False


def _described(answer: Any) -> str:
    with contextlib.suppress(RuntimeError, TypeError, ValueError):
        if shape := tuple(np.shape(answer)):
            return f"of shape {shape}"
    return repr(answer)[:80]
