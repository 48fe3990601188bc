"""Objects that live in a process of their own, whose methods can be called with a time limit."""

import contextlib
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from typing import IO, Any, Protocol

import cloudpickle

_START = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve()
"""


class LostError(Exception):
    """The process has died."""


class SilentError(LostError):
    """The process gave no answer in time, and has been stopped."""


class RaisedError(Exception):
    """The method has raised an exception. The arguments are its summary and its traceback."""

    def __str__(self) -> str:
        return str(self.args[0])


class Remote(Protocol):
    def call(self, method: str, *arguments: Any, timeout_s: float | None) -> Any:
        """First `make`, with a class and its arguments, and then that class's methods."""

    def stop(self) -> None: ...


class Holder:
    """The far side of a `Remote`. Exceptions travel as text, since not all can be pickled."""

    def answer(self, method: str, arguments: tuple[Any, ...]) -> tuple[Any, tuple[str, str] | None]:
        try:
            if method != "make":
                return getattr(self._held, method)(*arguments), None
            self._held: Any = arguments[0](*arguments[1:])
        except (Exception, SystemExit) as error:
            return None, (f"{type(error).__name__}: {error}", traceback.format_exc())
        return None, None


def unpacked(answer: tuple[Any, tuple[str, str] | None]) -> Any:
    if answer[1]:
        raise RaisedError(*answer[1])
    return answer[0]


class InProcess:
    """Unlike multiprocessing's, it does not import the user's script again."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **environment},
        )

    def call(self, method: str, *arguments: Any, timeout_s: float | None) -> Any:
        process, is_overdue = self._process, threading.Event()
        assert process.stdin and process.stdout

        def give_up() -> None:
            is_overdue.set()
            process.kill()

        request = cloudpickle.dumps((method, arguments))
        timer = threading.Timer(timeout_s or threading.TIMEOUT_MAX, give_up)
        timer.daemon = True
        timer.start()
        try:
            _send(process.stdin, request)
            return unpacked(pickle.load(process.stdout))
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            self.stop()
            if is_overdue.is_set():
                raise SilentError(f"gave no answer for {timeout_s:g} s") from error
            raise LostError(f"died with exit status {process.returncode}") from error
        finally:
            timer.cancel()

    def stop(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:  # closes the pipes, and waits
            pass


class InThread:
    """For the user's own object, which may be too big to copy. A hung thread is abandoned."""

    def __init__(self) -> None:
        self._requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        arguments = (self._requests.get, self._answers.put)
        threading.Thread(target=_answer_all, args=arguments, daemon=True).start()

    def call(self, method: str, *arguments: Any, timeout_s: float | None) -> Any:
        self._requests.put((method, arguments))
        try:
            return unpacked(self._answers.get(timeout=timeout_s))
        except queue.Empty as error:
            raise SilentError(f"gave no answer for {timeout_s:g} s") from error

    def stop(self) -> None:
        self._requests.put(None)


def serve() -> None:
    """Answer on the standard streams, until the parent closes them or is killed."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a policy prints must not mix with the answers
    sys.stdout = sys.stderr
    received: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                received.put(pickle.load(requests))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    _answer_all(lambda: pickle.loads(received.get()), lambda answer: _send(answers, answer))


def _answer_all(receive: Callable[[], Any], send: Callable[[Any], None]) -> None:
    holder = Holder()
    while request := receive():
        send(holder.answer(*request))


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()
