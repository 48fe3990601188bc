"""Splitting an id's tasks into those to train on and those to keep back."""

import hashlib
import itertools
from typing import Any, NamedTuple

from manipgym._util import choices
from manipgym.registry.selection import tasks


class TaskSplit(NamedTuple):
    """Each is ready to be given as `task_ids`."""

    train: tuple[int, ...]
    held_out: tuple[int, ...]


def split_tasks(env_id: str, held_out: float = 0.2, *, seed: int = 0, **filters: Any) -> TaskSplit:
    """Keep back a share of the tasks, evenly from every dimension and base task.

    A larger share keeps back more of the same order. `filters` are those of `tasks`.
    """
    seed, selected = choices.at_least(0, "seed", seed), tasks(env_id, **filters)
    count = (
        round(held_out * len(selected)) if isinstance(held_out, float) and 0 < held_out < 1 else 0
    )
    if not 0 < count < len(selected):
        raise ValueError(
            f"held_out={held_out!r} of {len(selected)} tasks leaves one side empty. "
            "Give a share between 0 and 1, of an id with enough tasks."
        )
    return _split(evenly_shuffled(selected, seed), count)


def evenly_shuffled(selected: tuple[Any, ...], seed: int) -> list[Any]:
    """In an order whose every beginning holds about the same share of each kind of task."""

    def fraction(name: object) -> float:  # not NumPy's shuffle, which may change between versions
        return int(hashlib.sha256(f"{seed}/{name}".encode()).hexdigest()[:12], 16) / 16**12

    places = {}
    for kind, group in itertools.groupby(sorted(selected, key=_kind), _kind):
        members = sorted(group, key=lambda task: fraction(task.name))
        for rank, task in enumerate(members):
            places[task.task_id] = (rank + fraction(kind)) / len(members)
    return sorted(selected, key=lambda task: places[task.task_id])


def _kind(task: Any) -> tuple[str, ...]:
    return (task.subset,) if hasattr(task, "subset") else (task.category, task.base_name)


def _split(ordered: list[Any], count: int) -> TaskSplit:
    held_out, train = (
        tuple(sorted(task.task_id for task in part)) for part in (ordered[:count], ordered[count:])
    )
    return TaskSplit(train, held_out)
