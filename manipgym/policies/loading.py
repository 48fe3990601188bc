"""From what a user names or hands over, to a policy that can be asked."""

import contextlib
import functools
import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

from manipgym._util import choices
from manipgym._util.imports import import_named
from manipgym.envs.render.own_cameras import CameraRequest, OwnCamera, read_cameras
from manipgym.policies.arguments import PolicyArgs, keywords_for, read_policy_args
from manipgym.policies.client import Client, Needs, without_secrets
from manipgym.policies.lerobot import LerobotPolicy
from manipgym.policies.openpi import OpenpiPolicy
from manipgym.policies.vla_eval import VlaEvalPolicy

Policy = Any
"""An object with `act_batch(batch)`, or one to call with an observation: docs/policies.md."""

_BUILT_IN = ("expert", "random")
CLIENTS: dict[str, type[Client]] = {
    "ws://": OpenpiPolicy,
    "wss://": OpenpiPolicy,
    "vla-eval://": VlaEvalPolicy,
    "lerobot:": LerobotPolicy,
}
"""By how their addresses start."""


class _Configured(NamedTuple):
    given: str | Policy
    arguments: dict[str, Any]


def configured(given: str | Policy, policy_args: PolicyArgs | None) -> str | Policy:
    """The arguments are applied only where the policy is loaded."""
    if not (arguments := read_policy_args(policy_args or {})):
        return given
    if given is None or built_in_named(given):
        raise ValueError("policy_args are for your own class or function. Name it as module:attr.")
    if client := _client_for(given):
        arguments = keywords_for(functools.partial(client, given), arguments)
    return _Configured(given, arguments)


def load_policy(policy: str | Policy) -> str | Policy:
    """`module:attr` is imported, from the working folder too, and a class is called."""
    given, arguments = _parts_of(policy)
    if built_in := built_in_named(given):
        return built_in
    if client := _client_for(given):
        return client(given, **arguments)
    given = import_named("policy", given) if isinstance(given, str) else given
    if arguments and not (inspect.isclass(given) or inspect.isfunction(given)):
        raise ValueError(f"The policy {given!r} is made already. Give policy_args to its class.")
    make = functools.partial(given, **keywords_for(given, arguments)) if arguments else given
    loaded = make() if isinstance(given, type) else make
    if not (callable(loaded) or hasattr(loaded, "act_batch") or isinstance(loaded, Client)):
        raise ValueError(
            f"The policy {loaded!r} cannot be called with an observation, and has no act_batch."
        )
    return loaded


def built_in_named(given: str | Policy) -> str | None:
    if not isinstance(given, str) or ":" in given:
        return None
    with contextlib.suppress(ValueError):
        return choices.choose("policy", given, _BUILT_IN)
    raise ValueError(
        f"Unknown policy {given!r}. Choose 'expert' or 'random', or write module:attr, "
        "lerobot:PATH, vla-eval://host:port or ws://host:port."
    )


def policy_name(policy: str | Policy) -> str:
    given, arguments = _parts_of(policy)
    if arguments:
        return f"{policy_name(given)}({', '.join(f'{k}={v}' for k, v in arguments.items())})"
    if isinstance(given, str):
        return built_in_named(given) or (without_secrets if "://" in given else str.strip)(given)
    named = given if hasattr(given, "__qualname__") else type(given)
    return f"{named.__module__}:{named.__qualname__}"


def is_named(policy: str | Policy) -> bool:
    """Whether it is loaded from text, and so can be in any process."""
    return isinstance(_parts_of(policy).given, str)


def needs_of(policy: str | Policy, family: str, cameras: CameraRequest | None = None) -> Needs:
    given, arguments = _parts_of(policy)
    client = _client_for(given)
    entries = read_cameras(cameras) if client and cameras is not None else []
    own = [each.name for each in entries if isinstance(each, OwnCamera)]
    return client.needs(given, family, arguments, own) if client else Needs()


def env_keywords_for(policy: str | Policy, family: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The user's, with what the policy needs where those say nothing."""
    return needs_of(policy, family, given.get("cameras")).keywords_with(given)


def usual_chunk_steps(policy: str | Policy) -> int | None:
    client = policy if isinstance(policy, Client) else _client_for(_parts_of(policy).given)
    return client.chunk_steps if client else None


def _parts_of(policy: str | Policy) -> _Configured:
    return policy if isinstance(policy, _Configured) else _Configured(policy, {})


def _client_for(given: object) -> Any:
    text = given.strip().lower().replace("_", "-") if isinstance(given, str) else ""
    return next((client for start, client in CLIENTS.items() if text.startswith(start)), None)
