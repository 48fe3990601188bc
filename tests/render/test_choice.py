"""Which renderer `auto` takes, and what `gl` says when it cannot work."""

import multiprocessing

import pytest

from manipgym.envs.render import choice, gl_context
from support.envs import make


@pytest.mark.parametrize(
    ("probe", "name", "reason"),
    [
        ((True, "NVIDIA RTX A6000/PCIe/SSE2"), "gl", "on a GPU"),
        ((True, "llvmpipe (LLVM 15.0.6, 256 bits)"), "cpu", "in software"),
        ((False, "no libEGL"), "cpu", "No OpenGL back end works"),
    ],
)
def test_auto_takes_only_hardware_opengl(monkeypatch, probe, name, reason):
    monkeypatch.setattr(choice, "_GPU_DEVICES", ("null",))
    monkeypatch.setattr(gl_context, "_probe", lambda _: probe)
    assert choice.resolve_renderer("auto").name == name
    assert reason in choice.resolve_renderer("auto").reason


def _reset_with_gl(results):
    try:
        make("Libero-Object-v0", renderer="gl", image_size=8).reset(seed=0)
    except gl_context.OpenGLError as error:
        results.put(str(error))


def test_gl_after_a_fork_names_the_cure(opengl):
    gl_context.gl_thread()
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    worker = context.Process(target=_reset_with_gl, args=(results,))
    worker.start()
    assert "'spawn'" in results.get(timeout=120)
    worker.join()
