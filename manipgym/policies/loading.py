"""From what a user names or hands over, to a policy that can be asked."""

import contextlib
from typing import Any

from manipgym._util import choices
from manipgym._util.imports import import_named
from manipgym.policies import openpi

Policy = Any
"""An object with `act_batch(batch)`, or one to call with an observation: docs/policies.md."""

_BUILT_IN = ("expert", "random")
CLIENTS = {"ws": openpi.OpenpiPolicy, "wss": openpi.OpenpiPolicy}
"""Of policy servers, by the scheme of their addresses. Each is made with the address."""


def load_policy(given: str | Policy) -> str | Policy:
    """`module:attr` is imported, from the working folder too, and a class is called."""
    if built_in := built_in_named(given):
        return built_in
    if isinstance(given, str):
        client = _client_for(given)
        given = client(given) if client else import_named("policy", given)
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
    if _client_for(given):
        return openpi.without_secrets(given)
    if isinstance(given, str):
        return built_in_named(given) or given.strip()
    named = given if hasattr(given, "__qualname__") else type(given)
    return f"{named.__module__}:{named.__qualname__}"


def usual_chunk_steps(given: str | Policy) -> int | None:
    """How many actions of each chunk a server's own script executes; None for all."""
    client: Any = _client_for(given) or type(given)
    return client.chunk_steps if client in CLIENTS.values() else None


def _client_for(given: object) -> Any:
    return isinstance(given, str) and CLIENTS.get(given.strip().lower().partition("://")[0])
