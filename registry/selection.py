"""Choosing among an id's tasks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from manipgym._util import choices
from manipgym.assets.file_set import DIFFICULTY_FILE, DIFFICULTY_URL
from manipgym.assets.settings import DataError
from manipgym.registry.ids import CATEGORIES, LIBERO_IDS, canonical_id
from manipgym.registry.libero.tasks import LiberoTask, difficulty_is_known, tasks_of

if TYPE_CHECKING:
    from manipgym.registry.ebench.task import EBenchTask

Numbers = int | str | Iterable[int]
Task = TypeVar("Task", LiberoTask, "EBenchTask")


def tasks(
    env_id: str,
    *,
    task_ids: Numbers | None = None,
    category: str | Iterable[str] | None = None,
    difficulty: Numbers | None = None,
) -> tuple[Any, ...]:
    """An id's tasks, in order of `task_id`. Filters that leave nothing are an error.

    They are `LiberoTask` or `EBenchTask` records.
    """
    env_id = canonical_id(env_id)
    if env_id not in LIBERO_IDS:
        if category is not None or difficulty is not None:
            raise ValueError(f"The tasks of {env_id} have no category or difficulty. Use task_ids.")
        return ebench_tasks(env_id, task_ids)
    selected = tasks_of(env_id)
    if task_ids is not None:
        selected = _with_task_ids(env_id, selected, choices.integers("task_ids", task_ids))
    if category is not None:
        selected = _in_categories(
            env_id, selected, set(map(category_named, choices.names(category)))
        )
    if difficulty is not None:
        selected = _at_levels(env_id, selected, choices.integers("difficulty", difficulty))
    return selected


def ebench_tasks(env_id: str, task_ids: Numbers | None) -> "tuple[EBenchTask, ...]":
    from manipgym.registry.ebench import catalogue  # builds every prop, which LIBERO can do without

    selected = catalogue.tasks_of(env_id)
    if task_ids is None:
        return selected
    return _with_task_ids(env_id, selected, choices.integers("task_ids", task_ids))


def task_with_id(env_id: str, selected: tuple[Task, ...], task_id: object) -> Task:
    return _with_task_ids(f"This {env_id} env", selected, [choices.integer("task_id", task_id)])[0]


def snapshot_task(selected: tuple[Task, ...], name: str) -> Task:
    for task in selected:
        if task.name == name:
            return task
    raise ValueError(f"The snapshot is of {name}, which is not among this env's tasks.")


def _with_task_ids(
    env_id: str, candidates: tuple[Task, ...], task_ids: list[int]
) -> tuple[Task, ...]:
    by_id = {task.task_id: task for task in candidates}
    unknown = [task_id for task_id in task_ids if task_id not in by_id]
    if unknown or not task_ids:
        fault = (
            f"{env_id} has no task_id {choices.spans(unknown)}" if unknown else "task_ids is empty"
        )
        raise ValueError(f"{fault}. Choose from {choices.spans(by_id)}.")
    return tuple(by_id[task_id] for task_id in task_ids)


def category_named(given: str) -> str:
    ours = {choices.plain(theirs): name for name, theirs in CATEGORIES.items()}
    return ours.get(choices.plain(str(given))) or choices.choose("category", given, CATEGORIES)


def _in_categories(
    env_id: str, candidates: tuple[LiberoTask, ...], categories: set[str]
) -> tuple[LiberoTask, ...]:
    selected = tuple(task for task in candidates if task.category in categories)
    if not selected:
        raise ValueError(
            f"No selected task of {env_id} has the category {sorted(categories)}. "
            f"Their categories are {sorted({task.category for task in candidates})}."
        )
    return selected


def _at_levels(
    env_id: str, candidates: tuple[LiberoTask, ...], levels: list[int]
) -> tuple[LiberoTask, ...]:
    if not set(levels) <= set(range(6)):
        raise ValueError(f"Unknown difficulty {levels}. Choose from 1-5, or 0 for unrated tasks.")
    if LIBERO_IDS[env_id].perturbed and not difficulty_is_known():
        raise DataError(
            f"Filtering by difficulty needs upstream's {DIFFICULTY_FILE}, which has no mirror. "
            f"Allow 'official' in MANIPGYM_SOURCES, or save {DIFFICULTY_URL} in a folder and list "
            "that folder in MANIPGYM_DATA."
        )
    selected = tuple(task for task in candidates if task.difficulty in levels)
    if not selected:
        raise ValueError(
            f"No selected task of {env_id} has the difficulty {levels}. "
            f"Their levels are {choices.spans({task.difficulty for task in candidates})}."
        )
    return selected
