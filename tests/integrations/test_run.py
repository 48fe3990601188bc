"""`manipgym run`: whose `libero` a command gets, and what else stays as it was."""

import os
import signal
import subprocess
import sys
import venv

import pytest

from manipgym.commands import main
from support.envs import run_python

COUNT = (
    "from libero.libero import benchmark\n"
    "print(benchmark.get_benchmark('libero_goal')().n_tasks, flush=True)\n"
)
CHILDREN = f"""
import multiprocessing, subprocess, sys
sys.path.insert(0, "checkout")
exec({COUNT!r})
if __name__ == "__main__":
    child = multiprocessing.get_context("spawn").Process()
    child.start()
    child.join()
    subprocess.run(["sh", "-c", '"$0" -c "$1"', sys.executable, {COUNT!r}])
"""


def under_run(*words, folder=None, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "manipgym", "run", *map(str, words)],
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.slow
def test_children_too_get_ours_and_not_an_installed_one(tmp_path):
    for place in ("checkout", "site"):
        (tmp_path / place / "libero").mkdir(parents=True)
        (tmp_path / place / "libero/__init__.py").write_text("raise SystemExit('the real one')")
    (tmp_path / "site/sitecustomize.py").write_text("import sys; print('theirs', file=sys.stderr)")
    (tmp_path / "script.py").write_text(CHILDREN)
    words = ("--as", "LIBERO", "--", sys.executable, "script.py")
    output, said = under_run(*words, folder=tmp_path, PYTHONPATH="site").communicate()
    assert output.split() == ["10"] * 3, said
    assert "the original LIBERO" in said and "No stand-in assets" in said
    assert said.count("theirs") >= 4


def test_stand_ins_are_announced_even_where_warnings_are_silenced():
    script = """
from liberoplus.liberoplus import benchmark, envs
suite = benchmark.get_benchmark("libero_goal")()
envs.OffScreenRenderEnv(bddl_file_name=suite.get_task_bddl_file_path(0), use_camera_obs=False)
raise SystemExit(7)
"""
    process = under_run("--pack", "stand-in", "--", sys.executable, "-Wignore", "-c", script)
    first, second = process.communicate()[1].splitlines()
    assert "LIBERO-plus" in first and "Stand-ins are used" in first
    assert "stand-ins are used" in second
    assert process.returncode == 7


def test_signals_and_arguments_reach_the_command():
    script = 'trap "exit 9" TERM; echo "$@"; while :; do sleep 0.05; done'
    with under_run("--", "sh", "-c", script, "-", "--task-ids", "1,", "2", "--as", "--") as process:
        assert process.stdout.readline() == "--task-ids 1, 2 --as --\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 9


def test_a_python_without_manipgym_says_so(tmp_path):
    venv.create(tmp_path)
    words = ("--", tmp_path / "bin/python", "-c", "import libero")
    assert "lacks manipgym" in under_run(*words, folder=tmp_path, PYTHONPATH="").communicate()[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name a command"),
        (["--", "evaluate.py"], "put `python`"),
        (["--as", "libero-max", "--", "true"], "libero-plus"),
    ],
)
def test_bad_commands(words, message, capsys):
    assert main(["run", *words]) == 1
    assert message in capsys.readouterr().err


def test_a_notebook_and_what_is_not_offered():
    script = f"""
import pytest
from manipgym.integrations import libero as ours
ours.install()
ours.install()
{COUNT}
with pytest.raises(ValueError, match="Restart Python"):
    ours.install("libero")
with pytest.raises(ImportError, match=r"no libero.libero.envs.robots. Use one of .*OffScreen"):
    import libero.libero.envs.robots
with pytest.raises(AttributeError, match="no libero.libero.benchmark.print_benchmark"):
    benchmark.print_benchmark
"""
    assert run_python(script) == "2591"
