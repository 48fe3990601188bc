"""A policy that an openpi websocket server runs."""

import contextlib
import os
from typing import Any

import msgpack
import numpy as np
from PIL import Image
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection

from manipgym.policies.client import (
    Client,
    Request,
    batch_of,
    connected,
    unreachable,
    without_secrets,
)

_IMAGE_SIDE = 224
_KEYS = {
    "image_agentview": "observation/image",
    "image_wrist": "observation/wrist_image",
    "agent_pos": "observation/state",
}
_BESIDE_AGENT_POS = {"state": "observation/environment_state"}
_NOT_SENT = ("instruction", "slot", "step")


def is_address(policy: object) -> bool:
    return isinstance(policy, str) and policy.strip().lower().startswith(("ws://", "wss://"))


def resized_with_padding(image: np.ndarray, side: int) -> np.ndarray:
    """As openpi's scripts do: bilinear, and centred on black."""
    if image.shape[:2] == (side, side):
        return image
    ratio = max(image.shape[:2]) / side
    width, height = (max(int(length / ratio), 1) for length in image.shape[1::-1])
    canvas = Image.new("RGB", (side, side))
    small = Image.fromarray(image).resize((width, height), Image.Resampling.BILINEAR)
    canvas.paste(small, ((side - width) // 2, (side - height) // 2))
    return np.array(canvas)


class OpenpiPolicy(Client):
    """The server takes one observation at a time, and is never told that an episode starts."""

    chunk_steps = 5

    def __init__(self, address: str) -> None:
        self._address, self.name = address.strip(), without_secrets(address)
        self._connection: ClientConnection | None = None
        self._open = contextlib.ExitStack()
        self._exchange(None)  # so that a wrong address shows at once

    def answer(self, requests: list[Request]) -> list[Any]:
        return self.act_batch(batch_of(requests))

    def act_batch(self, batch: dict[str, Any]) -> list[np.ndarray]:
        chunks, keys = [], _KEYS | (_BESIDE_AGENT_POS if "agent_pos" in batch else {})
        for row, prompt in enumerate(batch["instruction"]):
            request = {
                keys.get(key, f"observation/{key}"): _as_sent(key, values[row])
                for key, values in batch.items()
                if key not in _NOT_SENT
            }
            reply = self._exchange(request | {"prompt": prompt})
            if not isinstance(reply, dict) or "actions" not in reply:
                raise ValueError(f"The reply of the server at {self.name} has no 'actions'.")
            chunks.append(reply["actions"])
        return chunks

    def _exchange(self, request: dict[str, Any] | None) -> Any:
        try:
            connection = self._connection = self._connection or self._connected()
            if request is None:
                return None
            connection.send(msgpack.packb(request, default=_packed_array))
            reply = connection.recv()
        except (OSError, WebSocketException) as error:
            self._hang_up()
            raise unreachable(self.name, error) from error
        if isinstance(reply, str):  # its traceback, after which it hangs up
            self._hang_up()
            raise ValueError(f"The policy server at {self.name} reported:\n{reply[-2000:]}")
        return msgpack.unpackb(reply, object_hook=_unpacked_array)

    def _connected(self) -> ClientConnection:
        key = os.environ.get("OPENPI_API_KEY", "").strip()
        headers = {"Authorization": f"Api-Key {key}"} if key else None
        connection = connected(self._address, headers)
        self._open.enter_context(connection)
        connection.recv()  # its metadata
        return connection

    def _hang_up(self) -> None:
        self._open.close()
        self._connection = None


def _as_sent(key: str, value: np.ndarray) -> np.ndarray:
    return resized_with_padding(value, _IMAGE_SIDE) if key.startswith("image_") else value


def _packed_array(array: np.ndarray) -> dict[bytes, Any]:
    fields = {b"data": array.tobytes(), b"dtype": array.dtype.str, b"shape": array.shape}
    return {b"__ndarray__": True, **fields}


def _unpacked_array(fields: dict[Any, Any]) -> Any:
    if b"__npgeneric__" in fields:
        return fields[b"data"]
    if b"__ndarray__" not in fields:
        return fields
    # Unlike the array's constructor, frombuffer refuses types that hold pointers.
    return np.frombuffer(fields[b"data"], fields[b"dtype"]).reshape(fields[b"shape"])
