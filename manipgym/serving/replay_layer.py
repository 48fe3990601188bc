"""`genmanip-replay-v1`: a client may send a request again, and it is carried out only once."""

import hashlib
import logging
import pickle
import re
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from starlette.exceptions import HTTPException

from manipgym.serving.plain_pickles import read_plain

PROTOCOL = "genmanip-replay-v1"
OPERATIONS = ("reset", "reset_result", "step", "step_chunk")
PICKLE_PROTOCOL = 4
MAX_WORKERS = 64
_MAX_NAMES, _MAX_STREAMS = 100_000, 100_000
_PENDING_AFTER_S = 5.0


def worker_names(request: Any) -> list[str]:
    given = request.get("worker_ids") if isinstance(request, dict) else None
    if isinstance(given, list | tuple) and 0 < len(given) <= MAX_WORKERS:
        names = [str(name) for name in given if isinstance(name, str | int)]
        if len(names) == len(given) and max(map(len, names)) <= 200:
            return list(dict.fromkeys(names))
    raise ValueError(f"worker_ids is a list of 1 to {MAX_WORKERS} short names.")


@dataclass
class _Stream:
    workers: list[str]
    sequence: int = 0
    digest: bytes = b""
    outcome: Future[dict[str, Any]] | None = None


class ReplayLayer:
    def __init__(self, operate: Callable[[str, bytes, Sequence[str]], bytes]) -> None:
        self._operate, self._lock = operate, threading.Lock()
        self._threads = ThreadPoolExecutor(MAX_WORKERS)
        self.begin_epoch()

    def begin_epoch(self) -> None:
        with self._lock:
            self._epoch = uuid.uuid4().hex
            self._generations: Counter[str] = Counter()
            self._streams: dict[str, _Stream] = {}
            self._retired: set[str] = set()

    def discovery(self) -> dict[str, Any]:
        with self._lock:
            generations = dict(self._generations)
            return {"protocol": PROTOCOL, "epoch": self._epoch, "worker_generations": generations}

    def retire(self, workers: Sequence[str]) -> None:
        with self._lock:
            if len(self._generations) > _MAX_NAMES and not set(workers) <= set(self._generations):
                raise ValueError("This job has seen too many workers. Submit it again.")
            self._generations.update(workers)
            for stream_id in self._owners_of(workers):
                self._retired.add(stream_id)
                del self._streams[stream_id]

    def check_unowned(self, workers: Sequence[str]) -> None:
        with self._lock:
            if self._owners_of(workers):
                raise HTTPException(409, "A reliable stream owns this worker. Kill it first.")

    def answer(self, body: bytes) -> tuple[int, bytes]:
        """An HTTP status, and the pickled envelope."""
        try:
            envelope = read_plain(body)
            with self._lock:
                outcome = self._admitted(envelope)
        except ValueError as error:
            status, reply = 200, {"state": "rejected", "detail": str(error)}
        else:
            is_done = wait([outcome], _PENDING_AFTER_S).done
            status, reply = (200, outcome.result()) if is_done else (202, {"state": "pending"})
            reply = reply | {key: envelope[key] for key in ("epoch", "stream_id", "sequence")}
        return status, pickle.dumps({"protocol": PROTOCOL, **reply}, PICKLE_PROTOCOL)

    def _admitted(self, envelope: Any) -> Future[dict[str, Any]]:
        match envelope:
            case {
                "epoch": str(epoch),
                "stream_id": str(stream_id),
                "sequence": int(sequence),
                "operation": str(operation),
                "payload": bytes(payload),
                "worker_generations": dict(generations),
            } if operation in OPERATIONS and re.fullmatch("[0-9a-fA-F]{32}", stream_id):
                workers = worker_names(envelope)
            case _:
                raise ValueError(f"This is not an envelope of {PROTOCOL}.")
        is_current = all(self._generations[w] == generations.get(w, 0) for w in workers)
        if epoch != self._epoch or not is_current or stream_id in self._retired:
            raise ValueError(
                "The server, the job or a worker has been restarted. Reset the client."
            )
        stream = self._streams.get(stream_id) or self._new_stream(workers)
        digest = hashlib.sha256(operation.encode() + b"\0" + payload).digest()
        if set(workers) != set(stream.workers):
            raise ValueError(f"This stream has the workers {stream.workers}.")
        if stream.outcome and sequence == stream.sequence:
            if digest != stream.digest:
                raise ValueError(f"Request {sequence} was first sent with other content.")
            return stream.outcome
        if sequence != stream.sequence + 1:
            raise ValueError(f"The next request is number {stream.sequence + 1}.")
        if stream.outcome and not (stream.outcome.done() and "body" in stream.outcome.result()):
            raise ValueError("The last request is still pending, or has failed.")
        stream.sequence, stream.digest, self._streams[stream_id] = sequence, digest, stream
        stream.outcome = self._threads.submit(self._carried_out, operation, payload, workers)
        return stream.outcome

    def _new_stream(self, workers: list[str]) -> _Stream:
        if self._owners_of(workers):
            raise ValueError("Another stream owns one of these workers. Kill it first.")
        if len(self._streams) >= MAX_WORKERS or len(self._retired) >= _MAX_STREAMS:
            raise ValueError(
                "There are too many streams. Kill some workers, or submit the job again."
            )
        return _Stream(workers)

    def _owners_of(self, workers: Sequence[str]) -> list[str]:
        return [key for key, stream in self._streams.items() if set(workers) & set(stream.workers)]

    def _carried_out(self, operation: str, payload: bytes, workers: list[str]) -> dict[str, Any]:
        try:
            result = {"status_code": 200, "body": self._operate(operation, payload, workers)}
        except HTTPException as error:
            result = {"status_code": error.status_code, "detail": error.detail}
        except ValueError as error:
            result = {"status_code": 400, "detail": str(error)}
        except Exception as error:
            logging.getLogger("manipgym.serve").exception("%s has failed.", operation)
            result = {"status_code": 500, "detail": f"{type(error).__name__}: {error}"}
        return {"state": "completed", **result}
