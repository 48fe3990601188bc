"""Which renderer to use, and why."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from manipgym.envs.render import gl_context
from manipgym.envs.render.interface import Renderer

RENDERERS = ("auto", "cpu", "gl")
_GPU_DEVICES = ("nvidia*", "dri/renderD*", "dxg")


class Choice(NamedTuple):
    name: str
    reason: str


def resolve_renderer(requested: str) -> Choice:
    if requested != "auto":
        return Choice(requested, "it was asked for")
    if sys.platform == "linux" and not any(any(Path("/dev").glob(name)) for name in _GPU_DEVICES):
        return Choice("cpu", "this machine has no GPU device")
    if os.environ.get("MUJOCO_GL", "").strip().lower() in gl_context.DISABLED:
        return Choice("cpu", "MUJOCO_GL switches OpenGL off")
    try:
        backend = gl_context.working_backend()
    except gl_context.OpenGLError as error:
        return Choice("cpu", str(error))
    if backend.in_software:
        return Choice("cpu", f"OpenGL runs in software here ({backend}), which is slower")
    return Choice("gl", f"OpenGL runs on a GPU here ({backend})")


def open_renderer(name: str) -> Renderer:
    # Imported here, so that an env pays only for the renderer that it uses.
    if name == "gl":
        from manipgym.envs.render.gl import GlRenderer

        return GlRenderer()
    from manipgym.envs.render.cpu.renderer import CpuRenderer

    return CpuRenderer()
