"""The modules that `import libero` gives under `manipgym run`."""

import functools
import os
import sys
import warnings
from collections import Counter
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, ClassVar

from manipgym._util import choices
from manipgym.envs.libero.pack_policy import PackPolicy
from manipgym.integrations import startup
from manipgym.integrations.libero import benchmark, envs, generated, utils
from manipgym.integrations.libero.files import benchmark_root, suite_ids
from manipgym.integrations.libero.unoffered import refusal
from manipgym.integrations.startup.sitecustomize import LiberoFinder
from manipgym.registry.libero.pro_ids import SUITE_IDS
from manipgym.registry.libero.tasks import LiberoTask

Names = dict[str, Any]
_SUITES = ("libero_spatial", "libero_object", "libero_goal", "libero_90", "libero_10")


def install(flavour: str = "libero-plus", *, pack: str = "auto", renderer: str = "cpu") -> None:
    """Have `import libero` give ours from now on, here and in child processes.

    This is `manipgym run` for a notebook. Call it before anything imports `libero`.

    Args:
        flavour: "libero-plus", "libero-pro", or "libero" for the original.
        pack, renderer: As for `gym.make`.
    """
    variables = startup.variables(flavour, pack, renderer)
    is_ours = isinstance(getattr(sys.modules.get("libero"), "__loader__", None), _Loader)
    is_same = is_ours and os.environ.get(startup.FLAVOUR) == variables[startup.FLAVOUR]
    if "libero" in sys.modules and not is_same:
        raise ValueError("Another libero has been imported. Restart Python, and call this first.")
    os.environ.update(variables)
    sys.meta_path.insert(0, LiberoFinder())


def spec_of(name: str) -> ModuleSpec:
    """RLinf imports LIBERO-plus as `liberoplus.liberoplus`, and LIBERO-PRO likewise."""
    package, (parent, _, last) = name.partition(".")[0], name.rpartition(".")
    modules = _modules(package)
    if name not in modules:
        offered = [each.rpartition(".")[2] for each in modules if each.rpartition(".")[0] == parent]
        raise ModuleNotFoundError(refusal(parent, last, [*offered, *modules.get(parent, ())]))
    return ModuleSpec(name, _Loader(), loader_state=modules[name], is_package=True)  # type: ignore[arg-type]


class _Loader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        names, (package, *inner) = module.__spec__.loader_state, module.__name__.split(".")

        def refuse(name: str) -> None:
            raise AttributeError(refusal(module.__name__, name, list(names)))

        # Scripts look for data beside these files, which need not be there themselves.
        root = benchmark_root(_flavour_of(package))
        folder = root.joinpath(*inner[1:]) if inner else root.parent
        vars(module).update(names, __file__=str(folder / "__init__.py"), __getattr__=refuse)


def _flavour_of(package: str) -> str:
    forks = {"liberoplus": "libero-plus", "liberopro": "libero-pro"}
    return forks.get(package) or os.environ.get(startup.FLAVOUR, "libero-plus")


@functools.cache
def _modules(package: str) -> dict[str, Names]:
    core, flavour = f"{package}.{package}", _flavour_of(package)
    get_path = functools.partial(benchmark.path_in, flavour)
    wrappers = {
        name: type(name, (_UnderRun, base), {"__module__": f"{core}.envs", "_flavour": flavour})
        for name, base in {
            "ControlEnv": envs.OffScreenRenderEnv,
            "OffScreenRenderEnv": envs.OffScreenRenderEnv,
            "SegmentationRenderEnv": envs.SegmentationRenderEnv,
        }.items()
    }
    vectors = {"DummyVectorEnv": envs.DummyVectorEnv, "SubprocVectorEnv": envs.SubprocVectorEnv}
    return {
        package: {},
        core: {
            "get_libero_path": get_path,
            "get_default_path_dict": functools.partial(benchmark.paths_in, flavour),
            "set_libero_default_path": _keep_our_path,
        },
        f"{core}.benchmark": _suites(f"{core}.benchmark", flavour),
        f"{core}.envs": wrappers | vectors,
        f"{core}.envs.env_wrapper": wrappers,
        f"{core}.envs.venv": vectors,
        f"{core}.utils": {"get_libero_path": get_path},
        f"{core}.utils.time_utils": {"Timer": utils.Timer},
        f"{core}.utils.video_utils": {"VideoWriter": utils.VideoWriter},
    }


def _keep_our_path(custom_location: object = None) -> None:
    warnings.warn("set_libero_default_path has no effect under `manipgym run`.", stacklevel=2)


class _Suites(dict[str, type]):
    def __missing__(self, name: str) -> type:
        if name in SUITE_IDS or name in generated.BASES:
            raise KeyError(f"{name} is LIBERO-PRO's. Use `manipgym run --as libero-pro`.")
        raise KeyError(name)


def _suites(module: str, flavour: str) -> Names:
    def start(self: Any, task_order_index: int = 0) -> None:
        self._open(self.name, task_order_index, flavour)

    released, here = list(dict.fromkeys([*_SUITES, *suite_ids(flavour)])), {"__module__": module}
    names = [*released, *(generated.BASES if flavour == "libero-pro" else ())]
    base = type("Benchmark", (benchmark.Benchmark,), here | {"name": "", "__init__": start})
    mapping = _Suites({name: type(name.upper(), (base,), here | {"name": name}) for name in names})
    return {suite.__name__: suite for suite in (base, *mapping.values())} | {
        "BENCHMARK_MAPPING": mapping,
        "Task": benchmark.Task,
        "get_benchmark": lambda name: mapping[
            name if name in SUITE_IDS else choices.choose("suite", name, mapping)
        ],
        "get_benchmark_dict": lambda help=False: mapping,
        "libero_suites": names,
        "task_maps": {s: {t.name: t for t in benchmark.listed(flavour, s)} for s in released},
    }


class _UnderRun(envs.OffScreenRenderEnv):
    """An unchanged script cannot give our keywords, so `manipgym run` does."""

    _flavour: ClassVar[str]

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        if keywords.get("renderer", "mujoco") == "mujoco":
            keywords["renderer"] = os.environ.get(startup.RENDERER, "cpu")
        keywords.setdefault("pack", os.environ.get(startup.PACK, "auto"))
        super().__init__(*arguments, **keywords)
        if not self.exact_assets:
            _announce_stand_ins()

    def _pack_policy(self, pack: str) -> PackPolicy:
        return _shared_pack_policy(pack)

    def _rounds_camera(self, task: LiberoTask) -> bool:
        return self._flavour == "libero-plus"

    def _first_seed(self, task: LiberoTask) -> int:
        """LIBERO-PRO draws each start state by making a new env, so those have to differ."""
        _times_made[task.name] += self._flavour == "libero-pro"
        return max(_times_made[task.name] - 1, 0)


_times_made = Counter[str]()

# Scripts make an env for each task. The hub is asked once, and not by each of them.
_shared_pack_policy = functools.cache(PackPolicy)


@functools.cache
def _announce_stand_ins() -> None:
    """Not as a warning, since many scripts silence those."""
    text = "stand-ins are used for the asset pack, and their scores are not the benchmark's."
    print(f"manipgym: {text}", file=sys.stderr)
