"""Registering benchmarks, and finding what an id stands for. This touches no data."""

import importlib
import importlib.metadata
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from manipgym._util import choices
from manipgym._util.imports import path_of
from manipgym.registry.benchmark import Benchmark, IdEntry
from manipgym.registry.ebench.benchmark import EBENCH_VERSIONS
from manipgym.registry.libero import extensions
from manipgym.registry.libero.benchmark import LIBERO, LIBERO_PLUS, LIBERO_PRO, PRO_OFFSETS

BENCHMARKS: dict[str, Benchmark] = {}
"""By name."""
OWNERS: dict[str, Benchmark] = {}
"""By each of their ids."""
_OUT_OF_DATE = r".*The environment EBench-\w+-v\d+ is out of date"


def register(benchmark: Benchmark) -> None:
    """Make a benchmark's ids work in `gym.make` and in every command."""
    for env_id in benchmark.ids:
        if (owner := OWNERS.get(env_id, benchmark)).name != benchmark.name:
            raise ValueError(f"{env_id} is an id of {owner.title}. Give yours another name.")
    BENCHMARKS[benchmark.name] = benchmark
    for env_id, entry in benchmark.ids.items():
        OWNERS[env_id] = benchmark
        gym.registry.pop(env_id, None)
        gym.register(
            env_id,
            benchmark.env,
            max_episode_steps=entry.max_episode_steps,
            kwargs={"env_id": env_id},
            # The passive checker of Gymnasium 1.4 breaks for good if the first reset raises.
            disable_env_checker=True,
        )


def register_installed() -> None:
    """Our benchmarks, and other packages': each entry point names a module that registers its."""
    for benchmark in (LIBERO_PLUS, LIBERO, *EBENCH_VERSIONS, LIBERO_PRO, PRO_OFFSETS):
        register(benchmark)
    # Gymnasium takes a higher version to replace a lower one, but ours all stay.
    warnings.filterwarnings("ignore", _OUT_OF_DATE, DeprecationWarning)
    for plugin in importlib.metadata.entry_points(group="manipgym.benchmarks"):
        try:
            importlib.import_module(plugin.module)
        except Exception as error:  # one broken package must not take ours down
            warnings.warn(f"Cannot load the benchmark {plugin.value}: {error!r}", stacklevel=2)


@dataclass(frozen=True)
class RegisteredId:
    """A benchmark's own id, or one that a user has made from its env with `gym.register`."""

    name: str
    benchmark: Benchmark
    entry: IdEntry
    """For a user's id, that of the id which it builds on."""
    is_users: bool = False
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """What a user's id gives `gym.make`."""

    @property
    def step_limit(self) -> int | None:
        return self.keywords.get("max_episode_steps", self.entry.max_episode_steps)

    def check_options(self, options: Mapping[str, object]) -> None:
        """The commands take every benchmark's options, and an id can use only its own."""
        for other in BENCHMARKS.values():
            for name in other.options:
                if name not in self.benchmark.options and options.get(name) is not None:
                    cure = f"Leave it out for {self.name}."
                    raise ValueError(f"{name} is for {other.family}'s ids. {cure}")

    def check_unwrapped(self, command: str) -> None:
        if gym.spec(self.name).additional_wrappers:
            raise ValueError(f"{command} steps the bare env. Register {self.name} with no wrapper.")

    def make(self, **keywords: Any) -> gym.Env:
        self.check_options(keywords)
        keywords.setdefault("max_episode_steps", self.step_limit)
        return gym.make(self.name, **keywords)


def find_id(env_id: str) -> RegisteredId:
    """The id may be in any letter case, and come with `manipgym:` or without its version."""
    name = str(env_id).strip().removeprefix("manipgym:")
    if name not in OWNERS:
        users = _users_ids()
        name = _spelled(name, [*OWNERS, *users])
        if name in users:
            return users[name]
    return RegisteredId(name, OWNERS[name], OWNERS[name].ids[name])


def whole_id(env_id: str) -> str:
    """The id that holds this one's tasks among others, or else itself."""
    return (env_id in OWNERS and OWNERS[env_id].ids[env_id].part_of) or env_id


def benchmark_of(env_id: object, *entry_points: Any) -> Benchmark | None:
    """The id's or, as for a user's own problem, the first that has one of these as its env."""
    paths = [path_of(each) for each in entry_points if isinstance(each, str | type)]
    candidates = (OWNERS.get(str(env_id)), *BENCHMARKS.values())
    return next((b for b in candidates if b and path_of(b.env) in paths), None)


def _spelled(name: str, known: list[str]) -> str:
    """No version means the lowest, so that a new one never changes what a command does."""
    versions = {
        int(parts[2]): other
        for other in known
        if (parts := re.fullmatch(r"(.*)-v(\d+)", other))
        and choices.plain(parts[1]) == choices.plain(name)
    }
    if name in known:
        return name
    return versions[min(versions)] if versions else choices.choose("id", name, known)


def _users_ids() -> dict[str, RegisteredId]:
    found = {}
    for name, spec in gym.registry.items():
        base = str(spec.kwargs.get("env_id"))
        if name not in OWNERS and (benchmark := benchmark_of(base, spec.entry_point)):
            entry = benchmark.ids.get(base) or next(iter(benchmark.ids.values()))
            limit = {"max_episode_steps": spec.max_episode_steps} if spec.max_episode_steps else {}
            found[name] = RegisteredId(name, benchmark, entry, True, spec.kwargs | limit)
    return found


@dataclass(frozen=True)
class Registrations:
    """What this process has registered, for a worker process to repeat."""

    benchmarks: list[Benchmark] = field(default_factory=lambda: [*BENCHMARKS.values()])
    specs: list[EnvSpec] = field(default_factory=lambda: [*map(gym.spec, _users_ids())])
    added: extensions.Extensions = field(default_factory=lambda: extensions.REGISTERED)

    def repeat(self) -> None:
        for benchmark in self.benchmarks:
            register(benchmark)
        gym.registry.update({spec.id: spec for spec in self.specs})
        extensions.REGISTERED.update(self.added)
