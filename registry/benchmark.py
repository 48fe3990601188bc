"""The record that describes a benchmark. The rest of manipgym asks it, and knows no benchmark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from manipgym._util.imports import Lazy


@dataclass(frozen=True)
class IdEntry:
    suite: str
    max_episode_steps: int | None = None
    """None if the env ends its episodes itself."""
    part_of: str = ""
    """The id that holds the same tasks among others. Runs of the two pool their episodes."""


@dataclass(frozen=True)
class EvaluationProtocol:
    """How a published script evaluates a policy."""

    seed: int = 0
    keywords: Mapping[str, Any] = field(default_factory=dict)
    """For the env."""
    step_limits: Mapping[str, int] = field(default_factory=dict)
    """By suite, where they are not the id's own."""
    chunk_steps: int | None = None
    """How many actions of each chunk are executed; None for all."""
    resized_to: int | None = None
    """The side in pixels of the images that the policy is shown."""


class Episodes:
    """Which episodes `evaluate` plays, and how tasks are grouped. By default, one of each task."""

    splits: Sequence[str] = ()
    default_splits: Sequence[str] = ()

    def counts(
        self, env_id: str, tasks: Sequence[Any], splits: Sequence[str], wanted: int | None
    ) -> list[tuple[Any, str, int]]:
        """Each task, the env's `split` for it or "", and the number of its episodes."""
        return [(task, "", wanted or 1) for task in tasks]

    def scene(self, task: Any) -> tuple[Any, ...]:
        """Tasks are played in this order, so that a built scene is used again."""
        return (task.task_id,)

    def stratum(self, task: Any) -> tuple[Any, ...]:
        """A sample of the episodes keeps the share of each."""
        return (task.task_id,)

    def kind(self, task: Any) -> tuple[str, ...]:
        """`split_tasks` keeps back the same share of each."""
        return ()

    def labels(self, task: Any) -> dict[str, Any]:
        """What an episode's row in episodes.jsonl says of its task, beyond the env's `info`."""
        return {}


@dataclass(frozen=True)
class Benchmark:
    """Give one to `manipgym.registry.ids.register`. docs/architecture.md has a walk-through.

    A task is any hashable object with `task_id`, `name` and `instruction`.
    """

    name: str
    """Its key in summary.json."""
    title: str
    family: str
    """Benchmarks of one family have the same robot and protocols, and can share a run."""
    ids: Mapping[str, IdEntry]
    env: Lazy
    """A `ManipulationEnv`, which is made with `env_id` and the user's keywords."""
    tasks: Lazy
    """Gives an id's tasks, in order of `task_id`."""
    expert: Lazy | None = None
    """An `Expert`, which is made with the env."""
    driver: Lazy | None = None
    """A `Driver`, with which a person moves the robot in the viewer."""
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Other names that `evaluate` takes, each for some ids."""
    filters: Mapping[str, Lazy] = field(default_factory=dict)
    """By keyword: a function of the id, some tasks and the keyword's value, which keeps a part."""
    options: Sequence[str] = ()
    """The commands' options that only some benchmarks take."""
    episodes: Lazy = Episodes
    protocols: Mapping[str, EvaluationProtocol] = field(default_factory=dict)
    """The first is the default."""
    results: Lazy = "manipgym.evaluation.results:Results"
    """The figures and tables of its reports."""
    columns: Lazy = "manipgym.datasets.columns:Columns"
    """The columns of its recordings."""
    preview: Lazy = "manipgym.commands.previews:Preview"
    """What `show` and `rollout` present."""
    listed: Sequence[str] = ("task_id", "name")
    listed_in_json: Sequence[str] = ("instruction",)
    """The attributes of a task that `manipgym list` prints, and those that `--json` adds."""
    video_keywords: Mapping[str, Any] = field(default_factory=dict)
    """For the env that films failures."""
    dimensions: Sequence[str] = ()
    """For tasks without a category: those that `evaluate`'s can lay over every episode."""
    version: int = 0
    """Of its physics and scoring. Runs of different versions are never pooled."""
