"""What our own clients and loaders of other people's policies have in common."""

import contextlib
import ipaddress
import socket
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np
from websockets.sync.client import ClientConnection, connect

_MAX_REPLY_BYTES = 64 << 20


class Request(NamedTuple):
    slot: int
    """Tells apart the episodes that run side by side."""
    step: int
    observation: Any
    info: dict[str, Any]
    """From the episode's start."""
    readings: Mapping[str, Any] = {}
    """Of the robot's own sensors, whatever the observation holds."""


class Needs(NamedTuple):
    """How a policy wants to be played. What the user says comes first."""

    keywords: Mapping[str, Any] = {}
    """For the env."""
    image_size: Mapping[str, Any] | None = None
    """This and the rest give way to a protocol that the user names."""
    protocol: str | None = None
    seed: int | None = None
    max_steps: int | None = None

    def keywords_with(self, given: Mapping[str, Any], *, sized: bool = True) -> dict[str, Any]:
        size = {"image_size": self.image_size} if sized and self.image_size else {}
        wanted = {**size, **self.keywords}
        return {**given} | {name: wanted[name] for name in wanted if given.get(name) is None}


class Client(ABC):
    """It is made with its address, and the user's `policy_args`."""

    chunk_steps: int | None = None
    """How many actions of each chunk its own script executes; None for all."""

    @classmethod
    def needs(
        cls, address: str, family: str, arguments: Mapping[str, Any], own_cameras: list[str]
    ) -> Needs:
        """Asked before any env is made, so it must not load the model.

        `own_cameras` are the names of those that the user has described.
        """
        return Needs()

    @abstractmethod
    def answer(self, requests: list[Request]) -> list[Any]:
        """An action, or a chunk of them, for each."""


def batch_of(requests: list[Request]) -> dict[str, Any]:
    each = [
        r.observation if isinstance(r.observation, dict) else {"state": r.observation}
        for r in requests
    ]
    return {key: np.stack([observation[key] for observation in each]) for key in each[0]} | {
        "instruction": [request.info["instruction"] for request in requests],
        "slot": np.array([request.slot for request in requests]),
        "step": np.array([request.step for request in requests]),
    }


def without_secrets(address: str) -> str:
    parts = urlsplit(address.strip())
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"


def connected(address: str, headers: Mapping[str, str] | None = None) -> ClientConnection:
    return connect(
        address,
        proxy=None if _is_on_this_machine(address) else True,
        compression=None,
        max_size=_MAX_REPLY_BYTES,
        additional_headers=headers,
        ping_interval=None,  # a server answers no ping while it compiles its model
    )


def unreachable(name: str, error: Exception) -> ConnectionError:
    return ConnectionError(
        f"The policy server at {name} cannot be reached, or has gone away ({error}). "
        "Start it, and check the address."
    )


def _is_on_this_machine(address: str) -> bool:
    """A proxy would look for it on its own machine. openpi's default host is 0.0.0.0."""
    host = (urlsplit(address).hostname or "").rstrip(".")
    with contextlib.suppress(ValueError):
        return (number := ipaddress.ip_address(host)).is_loopback or number.is_unspecified
    return host.rpartition(".")[2] == "localhost" or host == socket.gethostname().lower()
