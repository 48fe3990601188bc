"""Choosing among an id's tasks."""

from collections.abc import Iterable
from typing import Any

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym._util.imports import load
from manipgym.registry.ids import RegisteredId, find_id
from manipgym.registry.libero.own_files import Paths
from manipgym.registry.libero.own_ids import id_for

Tasks = tuple[Any, ...]


def tasks(
    env_id: Paths,
    *,
    task_ids: Numbers | None = None,
    category: str | Iterable[str] | None = None,
    difficulty: Numbers | None = None,
) -> Tasks:
    """List an id's tasks, in order of `task_id`. Filters that leave nothing are an error.

    Args:
        env_id: One of ours, such as "LiberoPlus-Goal-v0", one that you have registered, or
            problem files and their folders.
        task_ids: Those to keep, such as `[0, 1]` or `"0-99"`.
        category: LIBERO-plus's dimensions to keep, such as `"camera,light"`.
        difficulty: LIBERO-plus's levels to keep, from 1 to 5, or 0 for unrated tasks.

    Returns:
        `LiberoTask` or `EBenchTask` records, or those of the benchmark that has the id.
    """
    found, filters = find_id(id_for(env_id)), {"category": category, "difficulty": difficulty}
    if found.is_users:  # only its env knows what its keywords select
        return _filtered(found, found.make().get_wrapper_attr("tasks"), task_ids, filters)
    return benchmark_tasks(found.name, task_ids, **filters)


def benchmark_tasks(env_id: str, task_ids: Numbers | None, **filters: Any) -> Tasks:
    """For an env's constructor, whose `env_id` has to be a benchmark's own."""
    found = find_id(env_id)
    if found.is_users:
        raise ValueError(
            f"The keyword env_id names the tasks to start from, and cannot be {found.name}. "
            f"Register that with kwargs={{'env_id': {next(iter(found.benchmark.ids))!r}}}, say."
        )
    return _filtered(found, tuple(load(found.benchmark.tasks)(found.name)), task_ids, filters)


def _filtered(
    found: RegisteredId, selected: Tasks, task_ids: Numbers | None, filters: dict[str, Any]
) -> Tasks:
    if task_ids is not None:
        selected = with_task_ids(found.name, selected, choices.integers("task_ids", task_ids))
    for name, value in filters.items():
        if value is not None:
            if name not in found.benchmark.filters:
                raise ValueError(f"The tasks of {found.name} have no {name}. Use task_ids.")
            selected = load(found.benchmark.filters[name])(found.name, selected, value)
    return selected


def task_with_id(env_id: str, selected: Tasks, task_id: object) -> Any:
    return with_task_ids(f"This {env_id} env", selected, [choices.integer("task_id", task_id)])[0]


def snapshot_task(selected: Tasks, name: str) -> Any:
    for task in selected:
        if task.name == name:
            return task
    raise ValueError(f"The snapshot is of {name}, which is not among this env's tasks.")


def with_task_ids(env_id: str, candidates: Tasks, task_ids: list[int]) -> Tasks:
    by_id = {task.task_id: task for task in candidates}
    unknown = [task_id for task_id in task_ids if task_id not in by_id]
    if unknown or not task_ids:
        fault = (
            f"{env_id} has no task_id {choices.spans(unknown)}" if unknown else "task_ids is empty"
        )
        raise ValueError(f"{fault}. Choose from {choices.spans(by_id)}.")
    return tuple(by_id[task_id] for task_id in task_ids)
