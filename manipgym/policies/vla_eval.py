"""A policy that a model server of vla-eval runs, and the observations that such servers take."""

import contextlib
import dataclasses
import itertools
import time
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import msgpack
import numpy as np
from websockets.exceptions import WebSocketException

import manipgym
from manipgym.envs.jit import rotations
from manipgym.envs.spec import axis_angle
from manipgym.policies.client import Client, Needs, Request, connected, unreachable, without_secrets

_WAITING_STEPS = 10
_GREETING_TIMEOUT_S = 60


@dataclass(frozen=True)
class ObservationParams:
    """What a server may ask for, with the defaults of vla-eval's LIBERO class."""

    seed: int = 7
    env_seed: int | None = None
    num_steps_wait: int = _WAITING_STEPS
    max_steps: int | None = None
    send_wrist_image: bool = False
    send_state: bool = False
    absolute_action: bool = False
    quat_no_antipodal: bool = False

    def needs(self, family: str) -> Needs:
        keywords: dict[str, Any] = {"control_mode": "absolute"} if self.absolute_action else {}
        if family != "LIBERO":
            return Needs(keywords, max_steps=self.max_steps)
        if self.num_steps_wait != _WAITING_STEPS:
            raise ValueError(
                f"num_steps_wait is {self.num_steps_wait}, but our resets wait {_WAITING_STEPS}. "
                "For another number, use vla-eval's own LIBERO class under `manipgym run`."
            )
        keywords["cameras"] = ["agentview", "wrist"] if self.send_wrist_image else ["agentview"]
        seed = self.seed if self.env_seed is None else self.env_seed
        return Needs(keywords, None, "vla-eval", seed, self.max_steps)

    def observation(self, request: Request) -> dict[str, Any]:
        shown = request.observation if isinstance(request.observation, dict) else {}
        images = {k.removeprefix("image_"): v for k, v in shown.items() if k.startswith("image_")}
        found = {"images": images, "task_description": request.info["instruction"]}
        if not self.send_state:
            return found
        state = request.readings["agent_pos"].copy()
        if "controller_rotation" not in request.readings:
            return found | {"states": state}
        turn = _short_way(
            axis_angle(rotations.quaternion_of(request.readings["controller_rotation"]))
        )
        parts = (request.readings["controller_position"], turn, state[6:])
        if not self.quat_no_antipodal:
            state[3:6] = _short_way(state[3:6])
        return found | {"states": state, "controller_states": np.concatenate(parts, dtype="f4")}


def _short_way(turn: np.ndarray) -> np.ndarray:
    angle = np.linalg.norm(turn.astype(float))
    return turn * (1 - 2 * np.pi / angle) if angle > np.pi else turn


def actions_in(reply: Mapping[str, Any]) -> np.ndarray:
    """As vla-eval has it, the Panda's gripper is either open or closed."""
    if (given := reply.get("actions", reply.get("action"))) is None:
        raise ValueError(f"The model's reply has no 'actions', but {list(reply)}.")
    actions = np.array(given, float)
    if actions.shape[-1:] == (7,) and np.isfinite(actions).all():
        actions[..., 6] = np.where(actions[..., 6] < 0, -1, 1)
    return actions


class _Session:
    """The server keeps an episode's chunk by connection, so each slot has its own."""

    def __init__(self, address: str) -> None:
        self._name, self._numbers = without_secrets(address), itertools.count(1)
        self._open, self.is_in_episode = contextlib.ExitStack(), False
        with self._failing():
            socket = connected(f"ws://{address.strip().partition('://')[2]}")
            self._connection = self._open.enter_context(socket)
            self.send("hello", harness_version=manipgym.__version__, protocol_version=1)
            self.asked = self.receive("hello", _GREETING_TIMEOUT_S).get("observation_params") or {}
        known = {field.name for field in dataclasses.fields(ObservationParams)}
        self.params = ObservationParams(**{k: v for k, v in self.asked.items() if k in known})

    def send(self, kind: str, **payload: Any) -> None:
        message = {"type": kind, "payload": payload, "seq": next(self._numbers)}
        with self._failing():
            self._connection.send(
                msgpack.packb(message | {"timestamp": time.time()}, default=_packed_array)
            )

    def receive(self, kind: str, timeout_s: float | None = None) -> dict[str, Any]:
        with self._failing():
            content = self._connection.recv(timeout_s, decode=False)
            reply = msgpack.unpackb(content, object_hook=_unpacked_array)
            if not isinstance(reply, dict) or reply.get("type") not in (kind, "error"):
                raise ValueError(f"{self._name} is no server of vla-eval. Reach openpi's by ws://.")
            if reply["type"] == "error":
                text = str(reply["payload"].get("error"))[-2000:]
                raise ValueError(f"The policy server at {self._name} reported:\n{text}")
        return reply["payload"]

    def close(self) -> None:
        self._open.close()
        self.is_in_episode = False

    @contextlib.contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, WebSocketException) as error:
            self.close()
            raise unreachable(self._name, error) from error
        except BaseException:
            self.close()
            raise


class VlaEvalPolicy(Client):
    """The server takes an observation at every step, so all frames are drawn."""

    def __init__(self, address: str) -> None:
        self._address, self._sessions = address, dict[int, _Session]()

    @classmethod
    def needs(
        cls, address: str, family: str, arguments: Mapping[str, Any], own_cameras: list[str]
    ) -> Needs:
        with contextlib.closing(_Session(address)) as session:
            if others := sorted(session.asked.keys() - vars(session.params).keys()):
                warnings.warn(
                    f"The server asks for {others}, which mean nothing here.", stacklevel=1
                )
            return session.params.needs(family)

    def answer(self, requests: list[Request]) -> list[Any]:
        sessions = [self._session_for(request) for request in requests]
        try:
            for session, request in zip(sessions, requests, strict=True):  # so that it can batch
                session.send("observation", **session.params.observation(request))
            return [actions_in(session.receive("action")) for session in sessions]
        except BaseException:
            for session in sessions:  # or their replies would answer later observations
                session.close()
            raise

    def _session_for(self, request: Request) -> _Session:
        session = self._sessions.get(request.slot)
        if session and request.step:
            return session
        if session and session.is_in_episode:
            session.send("episode_end")
        else:
            session = self._sessions[request.slot] = _Session(self._address)
        info = request.info
        task = {"name": info["instruction"], "task_id": info["task_id"]}
        task["episode_idx"] = max(info.get("init_state", info.get("episode", 0)), 0)
        session.send("episode_start", task=task)
        session.is_in_episode = True
        return session


def _packed_array(array: np.ndarray) -> dict[str, Any]:
    fields = {"data": array.tobytes(), "dtype": array.dtype.str, "shape": array.shape}
    return {"__ndarray__": True, **fields}


def _unpacked_array(fields: dict[Any, Any]) -> Any:
    if "__ndarray__" not in fields:
        return fields
    return np.frombuffer(fields["data"], fields["dtype"]).reshape(fields["shape"])
