"""All that decides a run's episodes and their results."""

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym._util import choices
from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.envs.episode import versions
from manipgym.envs.options import EvaluationOptions
from manipgym.envs.perturb.perturbations import DIMENSIONS, read_request
from manipgym.envs.render.cameras import checked_size
from manipgym.envs.render.choice import RENDERERS, resolve_renderer
from manipgym.evaluation.plan import Job, Plan, ids_named, plan_of, sampled, shuffled, splits_named
from manipgym.registry.benchmark import EvaluationProtocol
from manipgym.registry.ids import find_id
from manipgym.registry.libero.filters import category_named
from manipgym.registry.libero.ids import CATEGORIES
from manipgym.registry.libero.own_ids import is_of_files
from manipgym.registry.libero.own_task import OwnTask

ENV_KEYWORDS = tuple(EvaluationOptions.__annotations__)
SELECTION = (
    *("ids", "task_ids", "category", "difficulty", "split", "episodes"),
    *("sample", "sample_seed", "precision", "shard", "users_ids"),
)
"""The settings that choose episodes. Runs that differ only in these can be merged."""


@dataclass(frozen=True)
class Settings:
    """Each is in one spelling, so that the same request typed another way resumes."""

    ids: list[str]
    policy: str = ""
    task_ids: list[int] | None = None
    category: list[str] | None = None
    difficulty: list[int] | None = None
    split: list[str] | None = None
    episodes: int | None = None
    sample: int | None = None
    sample_seed: int | None = None
    precision: float | None = None
    """In points of per cent."""
    shard: list[int] | None = None
    protocol: str | None = None
    seed: int = 0
    max_steps: int | None = None
    chunk_steps: int | None = None
    world_model: str | None = None
    keywords: dict[str, Any] = field(default_factory=dict)
    """For the env."""
    users_ids: dict[str, Any] | None = None
    """How those of `ids` that are no benchmark's own were registered."""
    problems: dict[str, str] | None = None
    """The fingerprint of each of the users' own."""
    version: int | None = None
    """Of the benchmark. None stands for 0."""
    manipgym_version: str = versions()["manipgym"]
    mujoco_version: str = versions()["mujoco"]

    @classmethod
    def requested(cls, env_ids: Any, keywords: Mapping[str, Any], **given: Any) -> "Settings":
        """From options as users type them. Their ids' own, and then the protocol's, fill gaps."""
        ids, protocol = ids_named(env_ids), given.pop("protocol", None)
        first, users = find_id(ids[0]), [each for each in map(find_id, ids) if each.is_users]
        for name in keywords:
            if name not in ENV_KEYWORDS:
                known = ", ".join(ENV_KEYWORDS)
                raise ValueError(f"Unknown keyword {name!r}. The env's are {known}.")
        first.check_options({**keywords, "protocol": protocol})
        if protocols := first.benchmark.protocols:
            protocol = choices.choose("protocol", protocol or next(iter(protocols)), protocols)
        usual = protocols.get(protocol, EvaluationProtocol())
        fields = {name: _spelled(name, value) for name, value in _present(given).items()}
        fields["split"] = splits_named(ids[0], fields.get("split")) or None
        if "precision" in fields and {"sample", "shard"} & set(fields):
            raise ValueError("precision decides how many episodes to play. Drop sample and shard.")
        if {"sample", "precision"} & set(fields):
            fields.setdefault("sample_seed", fields.get("seed", 0))
        elif "sample_seed" in fields:
            raise ValueError("sample_seed chooses a sample. Say how large, with sample.")
        fields = {"seed": usual.seed, "chunk_steps": usual.chunk_steps} | fields
        for each in users:
            each.check_unwrapped("evaluate")
        return cls(
            ids,
            protocol=protocol,
            version=first.benchmark.version or None,
            keywords={**usual.keywords, **_keywords_of(ids), **_present(keywords)},
            users_ids=_plain({each.name: dict(each.keywords) for each in users}) or None,
            **fields,
        )

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Settings":
        """From run.json, in which the env's keywords stand among the others."""
        names = {each.name for each in dataclasses.fields(cls)}
        keywords = {name: value for name, value in stored.items() if name not in names}
        return cls(keywords=keywords, **{n: value for n, value in stored.items() if n in names})

    def stored(self) -> dict[str, Any]:
        flat = vars(self) | {"keywords": None} | self.keywords
        return {name: value for name, value in _present(flat).items() if value is not False}

    @property
    def has_shared_draws(self) -> bool:
        """Before 0.3, every task got the same draw of each perturbation."""
        is_drawn = None in read_request(self.keywords.get("perturb"), DIMENSIONS).values()
        return is_drawn and self.manipgym_version.startswith(("0.1.", "0.2."))

    def as_of_today(self) -> "Settings":
        """With our version, if that gives the same results as the one that made the run."""
        looks = self.policy not in ("expert", "random") and self.keywords.get("obs_type") != "state"
        sees_moved_camera = looks and any(env_id.startswith("Libero-") for env_id in self.ids)
        has_changed = self.has_shared_draws or sees_moved_camera
        if (self.manipgym_version, Settings.manipgym_version) != ("0.2.1", "0.3.0") or has_changed:
            return self
        return dataclasses.replace(self, manipgym_version=Settings.manipgym_version)

    @property
    def _dimensions(self) -> list[str]:
        """Those that `category` lays over the episodes, where it does not choose among tasks."""
        offered = find_id(self.ids[0]).benchmark.dimensions
        return [name for name in offered if name in (self.category or ())]

    def _splits(self) -> list[str]:
        suffixes = [f"+{name}" for name in self._dimensions] or [""]
        return [split + suffix for split in self.split or () for suffix in suffixes]

    def plan(self) -> Plan:
        names = ("task_ids", "difficulty", *(() if self._dimensions else ("category",)))
        filters = {name: getattr(self, name) for name in names}
        whole = plan_of(self.ids, self._splits(), self.episodes, **filters)
        if self.precision:
            return shuffled(whole, self.sample_seed or 0)
        return sampled(whole, self.sample, self.sample_seed or 0) if self.sample else whole

    def resolved(self, plan: Plan, earlier: "Settings | None" = None) -> "Settings":
        """With every `auto` answered, as it was `earlier` if the run is resumed."""
        renderer = renderer_of_run(self.keywords.get("renderer"), earlier)
        keywords = self.keywords | {"renderer": renderer}
        env = self.env_for(next(iter(plan)), **keywords)
        actual = env.keywords()
        for name in (*keywords, "obs_type", "control_mode"):
            keywords[name] = actual.get(name, keywords.get(name))
        if "image_size" in keywords:
            keywords["image_size"] = _plain_size(keywords["image_size"])
        keywords |= env.asset_keywords(plan.values())
        return dataclasses.replace(self, keywords=_plain(keywords), problems=_problems_in(plan))

    def env_for(self, job: Job, **overrides: Any) -> ManipulationEnv:
        keywords = {name: self.keywords[name] for name in ENV_KEYWORDS if name in self.keywords}
        keywords |= {"split": job.env_split} if job.split else {}
        return base_of(gym.make(find_id(job.key.env_id).name, **keywords | overrides), "evaluate")

    def rules(self, env_id: str) -> EvaluationProtocol:
        return find_id(env_id).benchmark.protocols.get(self.protocol or "", EvaluationProtocol())

    def step_limit(self, env_id: str) -> int | None:
        found = find_id(env_id)
        usual = self.rules(env_id).step_limits.get(found.entry.suite, found.step_limit)
        return self.max_steps or found.keywords.get("max_episode_steps", usual)


def renderer_of_run(named: str | None, earlier: Settings | None) -> str:
    """A stored run keeps its renderer, unless another is named."""
    named = named and choices.choose("renderer", named, RENDERERS)
    if earlier and named in (None, "auto"):
        named = earlier.keywords.get("renderer", named)
    return resolve_renderer(named or "cpu").name


def _problems_in(plan: Plan) -> dict[str, str] | None:
    named = {
        task.base_name if is_of_files(job.env_id) else f"task {job.task_id} of {job.env_id}": task
        for job, task in plan.items()
        if isinstance(task, OwnTask)
    }
    return {name: task.fingerprint() for name, task in named.items()} or None


def _present(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _spelled(name: str, value: Any) -> Any:
    if name in ("task_ids", "difficulty"):
        return choices.integers(name, value)
    if name == "precision":
        if not (isinstance(value, Real) and 0.1 <= float(value) <= 50):
            raise ValueError(f"precision is in points, from 0.1 to 50, such as 2. Got {value!r}.")
        return float(value)
    if name == "category":
        names = choices.names(value)
        is_all = "all" in map(choices.plain, map(str, names))
        return sorted(CATEGORIES if is_all else set(map(category_named, names)))
    if name in ("episodes", "sample", "max_steps", "chunk_steps", "seed", "sample_seed"):
        return choices.at_least(int(not name.endswith("seed")), name, value)
    return value


def _keywords_of(ids: list[str]) -> dict[str, Any]:
    """Those that users' ids were registered with. They stand before the protocol's."""
    first, *others = (
        {name: value for name, value in find_id(i).keywords.items() if name in ENV_KEYWORDS}
        for i in ids
    )
    if any(other != first for other in others):
        raise ValueError(f"The ids {ids} have different keywords. Give each a run of its own.")
    return _present(first)


def _plain(content: dict[str, Any]) -> dict[str, Any]:
    def as_plain(value: Any) -> Any:
        if isinstance(value, set | frozenset):
            return sorted(value)
        is_numbers = isinstance(value, np.ndarray | np.generic | range)
        return np.asarray(value).tolist() if is_numbers else str(value)

    return json.loads(json.dumps(content, default=as_plain))


def _plain_size(given: Any) -> Any:
    sizes = set(map(checked_size, given.values() if isinstance(given, dict) else [given]))
    if len(sizes) > 1:
        return given
    ((height, width),) = sizes
    return height if height == width else [height, width]
