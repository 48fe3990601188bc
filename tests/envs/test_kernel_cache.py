"""Cached machine code is that of the present source, and trouble with the cache only costs time."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import manipgym
from manipgym.envs.jit.kernels import kernel
from support.envs import python_process, run_python
from support.tiny_kernel import run


def test_an_edit_to_a_constant_that_a_kernel_imports_is_compiled(tmp_path):
    package = shutil.copytree(
        Path(manipgym.__file__).parent, tmp_path / "manipgym", ignore=lambda *_: ["__pycache__"]
    )
    (package / "envs/doubling.py").write_text(
        "from manipgym.envs.jit.kernels import kernel\n"
        "from manipgym.envs import (\n    halfway,\n)\n"
        "scaled = kernel(lambda x: halfway.FACTOR * x)\n"
    )
    (package / "envs/halfway.py").write_text("from manipgym.assets.far import FACTOR")
    code = f"""if True:
        import sys; sys.path.insert(0, {str(tmp_path)!r}); sys.dont_write_bytecode = True
        from manipgym.envs.doubling import scaled
        print(scaled(1), sum(scaled.stats.cache_hits.values()))
    """
    for factor, expected in ((2, "2 0"), (2, "2 1"), (3, "3 0")):
        (package / "assets/far.py").write_text(f"FACTOR = {factor}")
        assert run_python(code, MANIPGYM_CACHE=tmp_path / "cache") == expected


IN_A_PROCESS = "from support.tiny_kernel import run; "


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MANIPGYM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    return tmp_path / "cache"


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_damage_anywhere_in_a_kernel_is_noticed_and_repaired(cache):
    assert [run(), run()] == [(6, False), (6, True)]
    (path,) = files_in(cache)
    sound = path.read_bytes()
    flipped = [
        sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :]
        for place in np.linspace(0, len(sound) - 1, 6, dtype=int)
    ]
    for content in (*flipped, sound[:512] + bytes(512) + sound[1024:], sound[:100], b""):
        path.write_bytes(content)
        assert [run(), run()] == [(6, False), (6, True)]


def test_each_signature_and_closure_has_its_own_code(cache):
    def times(factor):
        return kernel(lambda x: factor * x)

    for is_cached in (False, True):
        assert [run(2), run(0.5)] == [(6, is_cached), (1.5, is_cached)]
        assert [times(2)(1), times(5)(1)] == [2, 5]


def test_concurrent_writers_lose_nothing(cache):
    arguments = (2, 0.5, 2)
    processes = [python_process(f"{IN_A_PROCESS}run({argument})") for argument in arguments]
    assert [process.communicate()[1] for process in processes] == [""] * 3
    assert [run(argument) for argument in arguments] == [(3 * each, True) for each in arguments]
    assert len(files_in(cache)) == 2


def test_a_full_disk_leaves_nothing_behind(cache):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert run_python(f"{IN_A_PROCESS}{limit}; print(run())") == "(6, False)"
    assert files_in(cache.parent) == []


def test_a_read_only_cache_is_used_and_what_it_lacks_is_kept_at_home(cache):
    run(2)
    before = files_in(cache)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    command = [*as_a_user, sys.executable, "-c", f"{IN_A_PROCESS}print(run(2), run(.5), run(.5))"]
    subprocess.run(["chmod", "-R", "a-w", cache], check=True)
    try:
        output = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", cache], check=True)
    assert (output.strip(), files_in(cache)) == ("(6, True) (1.5, False) (1.5, True)", before)
