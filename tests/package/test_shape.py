"""What importing does, and what is public. import-linter holds the layers."""

import ast
import importlib
import inspect
import pydoc
from pathlib import Path

import pytest

import manipgym
from manipgym import diagnostics, wrappers
from manipgym.envs.ebench.env import EBenchEnv
from manipgym.envs.libero.env import LiberoEnv
from manipgym.integrations import libero
from manipgym.integrations.lerobot_env import LerobotEnv
from manipgym.vector import ThreadVectorEnv
from support.envs import run_python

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
            "import_demos",
            "make_vec",
            "merge",
            "read_episodes",
            "record",
            "register_objects",
            "register_predicate",
            "replay",
        ),
        *("report", "rollout", "serve", "show", "split_tasks", "stress", "tasks", "view"),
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
        *("TrackEvents", "UnifiedSpec", "WorldModelProbe"),
    ]
    assert diagnostics.__all__ == [
        *("Broken", "Context", "CopyLastFrame", "Dino", "Fvd", "Lpips", "Score", "Simulator"),
        *("Window", "WorldModel", "WorldproofModel"),
    ]
    for name in manipgym.__all__:
        assert getattr(manipgym, name).__name__ == name


def test_mujoco_is_imported_only_through_envs():
    """A bare import fails where OpenGL does not load, if it is the process's first."""
    outside = [path for path in ROOT.iterdir() if path.is_dir() and path.name != "envs"]
    names = [name for folder in outside for name in imports_of(folder)]
    assert "manipgym.envs.mujoco" in names
    assert [name for name in names if name.split(".")[0] == "mujoco"] == []


PUBLIC = [
    *(
        getattr(module, name)
        for module in (manipgym, wrappers, diagnostics)
        for name in module.__all__
    ),
    *(LiberoEnv, EBenchEnv, ThreadVectorEnv, LerobotEnv),
    *(libero.OffScreenRenderEnv, libero.get_libero_path, libero.benchmark.Benchmark),
]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_what_users_call_has_a_docstring_of_its_own(public):
    assert not public.__doc__.startswith(f"{public.__name__}(")  # as dataclasses make them up
    for name in dir(public) if inspect.isclass(public) else ():
        member = getattr(public, name)
        function = getattr(member, "fget", member)
        if name[0] != "_" and getattr(function, "__module__", "").startswith("manipgym"):
            assert function.__doc__, name


@pytest.mark.parametrize(
    "public",
    [LiberoEnv, EBenchEnv]
    + [
        getattr(manipgym, n)
        for n in ["make_vec", "record", "replay", "rollout", "show", "evaluate", "diagnose"]
    ],
)
def test_help_shows_the_envs_options_with_their_types(public):
    assert "depth: bool" in pydoc.render_doc(public, renderer=pydoc.plaintext)
    assert {"image_size", "renderer", "perturb"} <= set(inspect.signature(public).parameters)


def test_the_functions_name_every_keyword_of_every_env():
    keywords = {
        name for env in (LiberoEnv, EBenchEnv) for name in inspect.signature(env).parameters
    }
    named = {*inspect.signature(manipgym.make_vec).parameters, "shared_keywords"}
    assert keywords - named == {"render_mode"}
    assert inspect.signature(EBenchEnv).parameters["obs_type"].default == "pixels_agent_pos"


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("cli", "main"),
        ("integrations.hdf5", "robomimic_file"),
        ("integrations.openpi", "OpenpiPolicy"),
        ("registry.libero_tasks", "LiberoTask"),
        ("registry.perturbations", "CameraShift"),
        ("tools.record", "Recording"),
        ("tools.fetch_assets", "fetch_assets"),
        ("vector", "ThreadVectorEnv"),
        ("wrappers.dataset.episodes", "RecordedEpisode"),
        ("wrappers.prediction.baselines", "Simulator"),
        ("wrappers.translator", "Translator"),
    ],
)
def test_a_path_of_release_0_2_gives_the_very_same_object(path, name):
    found = getattr(importlib.import_module(f"manipgym.{path}"), name)
    assert found is getattr(importlib.import_module(found.__module__), name)
    assert found.__module__ != f"manipgym.{path}"
