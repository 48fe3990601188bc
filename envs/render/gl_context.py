"""The process's one OpenGL context, which lives on a thread of its own.

A context is current per thread. Ours stays current on that thread for good, so envs can be used
from any thread, and neither disturb nor are disturbed by other libraries' contexts.
"""

import functools
import importlib
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from manipgym.envs.render import egl_device

T = TypeVar("T")

DISABLED = ("disable", "disabled", "off", "false", "0")
_BACKENDS = {"linux": ("egl", "glfw", "osmesa"), "darwin": ("cgl",)}.get(sys.platform, ("glfw",))
_SOFTWARE_DEVICES = ("llvmpipe", "softpipe", "swrast", "software", "swiftshader", "gdi generic")
_PROBE_TIMEOUT_S = 60
_EGL_DEVICE = "MUJOCO_EGL_DEVICE_ID"
_device_choice: dict[str, str] = {}
_PROBE = """
import mujoco
context = mujoco.GLContext(1, 1)
context.make_current()
mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 100)
from OpenGL import GL
print(GL.glGetString(GL.GL_RENDERER).decode())
"""


class OpenGLError(OSError):
    """OpenGL cannot be used in this process."""


class Backend(NamedTuple):
    name: str
    device: str

    def __str__(self) -> str:
        return f"{self.name}: {self.device}"

    @property
    def in_software(self) -> bool:
        return any(word in self.device.lower() for word in _SOFTWARE_DEVICES)


def working_backend() -> Backend:
    """The back end that MUJOCO_GL names or, if it names none, the first that works."""
    if _thread is not None and _thread.process != os.getpid():
        raise OpenGLError(
            "OpenGL does not survive a fork, and this process's parent has used it. "
            "Start workers with 'spawn' or 'forkserver', or use renderer='cpu'."
        )
    named = os.environ.get("MUJOCO_GL", "").strip().lower().replace("glx", "glfw")
    failures = []
    for name in [named] if named in _BACKENDS else _BACKENDS:
        worked, last_line = _probe(name)
        if worked:
            return Backend(name, last_line)
        failures.append(f"{name}: {last_line}")
    raise OpenGLError(
        f"No OpenGL back end works ({'; '.join(failures)}). Use renderer='cpu', or install a GPU "
        "driver with EGL or OSMesa (Debian: libegl1, libosmesa6) and check MUJOCO_GL."
    )


@functools.cache
def _probe(name: str) -> tuple[bool, str]:
    """In a process of its own, since a failed attempt can crash or spoil the next."""
    if name == "egl" and _EGL_DEVICE not in os.environ:
        worked, index = _run_python([egl_device.__file__], {})
        if worked and index.isdigit():
            _device_choice[_EGL_DEVICE] = index
    return _run_python(["-c", _PROBE], {"MUJOCO_GL": name, **_device_choice})


def _run_python(arguments: list[str], variables: dict[str, str]) -> tuple[bool, str]:
    environment = {key: value for key, value in os.environ.items() if key != "PYOPENGL_PLATFORM"}
    try:
        result = subprocess.run(
            [sys.executable, *arguments],
            env=environment | variables,
            capture_output=True,
            text=True,
            timeout=_PROBE_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        return False, "it hangs"
    lines = (result.stderr if result.returncode else result.stdout).strip().splitlines()
    return result.returncode == 0, lines[-1] if lines else "it crashes"


class GlThread:
    def __init__(self, backend: Backend) -> None:
        self.process = os.getpid()
        # SimpleQueue, because finalisers may put jobs on it in the middle of another `put`.
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="manipgym-gl", daemon=True).start()
        self._context = self.run(functools.partial(_current_context, backend))

    def submit(self, job: Callable[[], T]) -> "Future[T]":
        future: Future[T] = Future()
        self._jobs.put((job, future))
        return future

    def run(self, job: Callable[[], T]) -> T:
        if self.process != os.getpid():
            working_backend()  # raises, with the cure
        return self.submit(job).result()

    def _serve(self) -> None:
        while True:
            _complete(*self._jobs.get())


def _complete(job: Callable[[], T], future: "Future[T]") -> None:
    try:
        future.set_result(job())
    except Exception as error:
        future.set_exception(error)


def _current_context(backend: Backend) -> Any:
    ours = {name: value for name, value in _device_choice.items() if name not in os.environ}
    os.environ.update(ours)
    try:
        context = importlib.import_module(f"mujoco.{backend.name}").GLContext(1, 1)
    finally:  # a worker that we start may be given another GPU
        for name in ours:
            del os.environ[name]
    context.make_current()
    return context


_thread: GlThread | None = None
_thread_lock = threading.Lock()


def gl_thread() -> GlThread:
    global _thread
    with _thread_lock:
        if _thread is None:
            _thread = GlThread(working_backend())
        return _thread
