"""Objects that live in a process of their own, whose methods can be called with a time limit."""

import contextlib
import functools
import json
import os
import pickle
import queue
import runpy
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from typing import IO, Any, Protocol

import cloudpickle

_START = f"""
import json, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
sys.path[:], script, names = json.loads(sys.argv.pop())
from {__name__} import serve
serve(script, names)
"""
_RUNNING_SCRIPT = threading.Lock()


class PoolError(ChildProcessError):
    """The work cannot go on."""


class LostError(Exception):
    """The process has died."""


class SilentError(LostError):
    """The process gave no answer in time, and has been stopped."""


class RaisedError(Exception):
    """The method has raised an exception. The arguments are its summary, traceback and pickle."""

    def __str__(self) -> str:
        return str(self.args[0])


class Fault(Exception):
    """An attempt at a job has gone wrong, and another may not."""

    def __init__(self, who: str, error: LostError | RaisedError) -> None:
        has_raised = isinstance(error, RaisedError)
        super().__init__(f"{who} raised {error}" if has_raised else f"{who} {error}")
        self.traceback, self._pickled = error.args[1:] if has_raised else ("", b"")

    def original(self) -> BaseException:
        """What was raised, if that can be brought here."""
        with contextlib.suppress(Exception):
            return pickle.loads(self._pickled)
        cure = "" if self.traceback else " If memory has run out, use fewer workers."
        return PoolError(f"{self}.{cure}")


class Remote(Protocol):
    def call(self, method: str, *arguments: Any, timeout_s: float | None) -> Any:
        """First `make`, with a class and its arguments, and then that class's methods."""

    def stop(self) -> None: ...


class Remotes:
    """All those of one pool, so that none outlives it."""

    def __init__(self) -> None:
        self._live: set[Remote] = set()
        self._lock, self._is_closed = threading.Lock(), False

    def make(
        self, start: Callable[[], Remote], recipe: tuple[Any, ...], timeout_s: float | None
    ) -> Remote:
        with self._lock:
            if self._is_closed:
                raise PoolError("The run is over.")
            self._live.add(remote := start())
        try:
            remote.call("make", *recipe, timeout_s=timeout_s)
        except BaseException:
            self.retire(remote)
            raise
        return remote

    def retire(self, remote: Remote) -> None:
        remote.stop()
        self._live.discard(remote)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for remote in list(self._live):
            remote.stop()


class Holder:
    """The far side of a `Remote`. Exceptions travel as text too, since not all can be pickled."""

    def answer(self, method: str, arguments: tuple[Any, ...]) -> Any:
        try:
            if method != "make":
                return getattr(self._held, method)(*arguments)
            self._held: Any = arguments[0](*arguments[1:])
        except (Exception, SystemExit) as error:
            pickled = b""
            with contextlib.suppress(Exception):
                pickled = cloudpickle.dumps(error)
            return RaisedError(f"{type(error).__name__}: {error}", traceback.format_exc(), pickled)


def unpacked(answer: Any) -> Any:
    if isinstance(answer, RaisedError):
        raise answer
    return answer


class InProcess:
    def __init__(self, **environment: str) -> None:
        if _RUNNING_SCRIPT.locked():  # or every worker would start workers
            raise PoolError("In your script, put the call under `if __name__ == '__main__':`.")
        main = sys.modules["__main__"]
        names = [name for name, value in vars(main).items() if callable(value)]
        start = [[*map(str, sys.path)], getattr(main, "__file__", None), names]
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, json.dumps(start)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **environment},
            start_new_session=True,
        )
        self._watcher = threading.Thread(target=self._end_its_children, daemon=True)
        self._watcher.start()

    def _end_its_children(self) -> None:
        """They would outlive the run, and hold the pipe open, which hides that it has died."""
        self._process.wait()
        _kill_group(self._process.pid)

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
        self._watcher.join()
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


def serve(script: str | None, names: list[str]) -> None:
    """Answer on the standard streams, until the parent closes them or is killed."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    if hasattr(os, "register_at_fork"):  # a child may leave our group, and must not keep the pipe
        os.register_at_fork(after_in_child=lambda: os.dup2(2, answers.fileno()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a policy prints must not mix with the answers
    sys.stdout = sys.stderr
    received: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                received.put(pickle.load(requests))
        finally:
            _kill_group(os.getpid())
            os._exit(0)

    # Unlike multiprocessing, we run the user's script again only for what cannot come by value.
    rerun = functools.cache(lambda: runpy.run_path(str(script), run_name="__mp_main__"))

    def from_script(name: str) -> Any:
        if not (script and name in names):
            raise AttributeError(name)
        with _RUNNING_SCRIPT:
            return rerun()[name]

    vars(sys.modules["__main__"])["__getattr__"] = from_script
    threading.Thread(target=listen, daemon=True).start()
    _answer_all(lambda: pickle.loads(received.get()), lambda answer: _send(answers, answer))


def _kill_group(leader: int) -> None:
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


def _answer_all(receive: Callable[[], Any], send: Callable[[Any], None]) -> None:
    holder = Holder()
    while request := receive():
        send(holder.answer(*request))


def _send(pipe: IO[bytes], message: Any) -> None:
    cloudpickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()
