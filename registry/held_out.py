"""Splitting an id's tasks into those to train on and those to keep back."""

import hashlib
import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym._util.imports import load
from manipgym.registry.ids import find_id
from manipgym.registry.selection import tasks


class TaskSplit(NamedTuple):
    """Each is ready to be given as `task_ids`."""

    train: tuple[int, ...]
    held_out: tuple[int, ...]


def split_tasks(
    env_id: str,
    held_out: float = 0.2,
    *,
    seed: int = 0,
    task_ids: Numbers | None = None,
    category: str | Iterable[str] | None = None,
    difficulty: Numbers | None = None,
) -> TaskSplit:
    """Keep back a share of an id's tasks, evenly from every dimension and base task.

    Args:
        held_out: The share, between 0 and 1. A larger one keeps back the same tasks and more.
        seed: Another seed keeps back other tasks.
        task_ids, category, difficulty: Filters, as for `tasks`.

    Returns:
        The pair `train, held_out`. Each is ready to be given as `task_ids`.
    """
    seed = choices.at_least(0, "seed", seed)
    selected = tasks(env_id, task_ids=task_ids, category=category, difficulty=difficulty)
    count = (
        round(held_out * len(selected)) if isinstance(held_out, float) and 0 < held_out < 1 else 0
    )
    if not 0 < count < len(selected):
        raise ValueError(
            f"held_out={held_out!r} of {len(selected)} tasks leaves one side empty. "
            "Give a share between 0 and 1, of an id with enough tasks."
        )
    return _split(evenly_shuffled(env_id, selected, seed), count)


def evenly_shuffled(env_id: str, selected: tuple[Any, ...], seed: int) -> list[Any]:
    """In an order whose every beginning holds about the same share of each kind of task."""

    def fraction(name: object) -> float:  # not NumPy's shuffle, which may change between versions
        return int(hashlib.sha256(f"{seed}/{name}".encode()).hexdigest()[:12], 16) / 16**12

    places, kind_of = {}, load(find_id(env_id).benchmark.episodes)().kind
    for kind, group in itertools.groupby(sorted(selected, key=kind_of), kind_of):
        members = sorted(group, key=lambda task: fraction(task.name))
        for rank, task in enumerate(members):
            places[task.task_id] = (rank + fraction(kind)) / len(members)
    return sorted(selected, key=lambda task: places[task.task_id])


def _split(ordered: list[Any], count: int) -> TaskSplit:
    held_out, train = (
        tuple(sorted(task.task_id for task in part)) for part in (ordered[:count], ordered[count:])
    )
    return TaskSplit(train, held_out)
