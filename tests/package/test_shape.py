"""What importing does, what is public, and which way imports go."""

import ast
from pathlib import Path

import pytest

import manipgym
from manipgym import diagnostics, wrappers
from support.envs import run_python

LAYERS = ("assets", "registry", "envs", "wrappers")
FAMILIES = ("libero", "ebench")
ROOT = Path(manipgym.__file__).parent


def imports_of(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


def test_importing_only_registers_ids(tmp_path):
    code = """if True:
        import sys, gymnasium, manipgym
        gymnasium.spec("LiberoPlus-Spatial-v0")
        print(sorted({"mujoco", "numba", "OpenGL", "requests", "torch"} & set(sys.modules)))
    """
    assert run_python(code, MANIPGYM_CACHE=tmp_path) == "[]"
    assert not list(tmp_path.iterdir())


def test_the_public_names():
    assert manipgym.__all__ == [
        *("DataError", "EBenchTask", "EvaluationError", "LiberoTask", "RecordedEpisode"),
        "Snapshot",
        *(
            "diagnose",
            "doctor",
            "evaluate",
            "expert",
            "fetch_assets",
            "make_vec",
            "merge",
            "read_episodes",
            "record",
            "replay",
        ),
        *("report", "rollout", "serve", "show", "split_tasks", "tasks"),
    ]
    assert wrappers.__all__ == [
        *(
            "ActionChunk",
            "EBenchInterface",
            "Imagine",
            "RecordEpisodes",
            "RolloutGroups",
            "SoftReset",
        ),
        *("UnifiedSpec", "WorldModelProbe"),
    ]
    assert diagnostics.__all__ == [
        *("Broken", "Context", "CopyLastFrame", "Fvd", "Lpips", "Score", "Simulator", "Window"),
        *("WorldModel", "WorldproofModel"),
    ]
    for name in manipgym.__all__:
        assert getattr(manipgym, name).__name__ == name


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_only_upward(layer):
    used = {name.split(".")[1] for name in imports_of(ROOT / layer) if name.startswith("manipgym.")}
    assert layer in used
    assert used <= set(LAYERS[: LAYERS.index(layer) + 1])


def test_shared_code_and_other_families_import_no_family():
    for folder in (path for path in (ROOT / "envs").iterdir() if path.is_dir()):
        others = tuple(f"manipgym.envs.{family}." for family in FAMILIES if family != folder.name)
        assert not [name for name in imports_of(folder) if name.startswith(others)]


def test_mujoco_is_imported_only_through_envs():
    """A bare import fails where OpenGL does not load, if it is the process's first."""
    outside = [path for path in ROOT.iterdir() if path.is_dir() and path.name != "envs"]
    names = [name for folder in outside for name in imports_of(folder)]
    assert "manipgym.envs.mujoco" in names
    assert [name for name in names if name.split(".")[0] == "mujoco"] == []
