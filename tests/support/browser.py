"""A viewer in a process of its own, and Chromium to use it with."""

import contextlib
import shutil
import signal
import subprocess
import sys

from support.policies import heed_ctrl_c

_FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
_PATIENCE_MS = 120_000


@contextlib.contextmanager
def serving(*arguments, cwd):
    """Runs Python with these arguments. Gives the process, and the address that it printed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, cwd=cwd, preexec_fn=heed_ctrl_c, **pipes) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("The viewer is at http://127.0.0.1:"), line
            yield process, line.split()[-1]
            process.send_signal(signal.SIGINT)
            process.wait(30)
        finally:
            process.kill()


def viewer(*arguments, cwd):
    return serving("-m", "manipgym", "view", *arguments, "--port", 0, cwd=cwd)


@contextlib.contextmanager
def chromium(width=1000, height=700, scale=0.5):
    """Drawing in software is slow, hence the few pixels."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium")
    assert path, "These tests need Debian's chromium."
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_FLAGS) as browser,
    ):
        size = {"width": width, "height": height}
        context = browser.new_context(viewport=size, device_scale_factor=scale)
        context.set_default_timeout(_PATIENCE_MS)
        yield context
