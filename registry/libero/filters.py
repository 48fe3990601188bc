"""Choosing among LIBERO-plus's variants."""

from collections.abc import Iterable

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym.assets.file_set import DIFFICULTY_FILE, DIFFICULTY_URL
from manipgym.assets.settings import DataError
from manipgym.registry.libero.ids import CATEGORIES, UNPERTURBED
from manipgym.registry.libero.tasks import LiberoTask, difficulty_is_known

Tasks = tuple[LiberoTask, ...]


def category_named(given: str) -> str:
    ours = {choices.plain(theirs): name for name, theirs in CATEGORIES.items()}
    return ours.get(choices.plain(str(given))) or choices.choose("category", given, CATEGORIES)


def in_categories(env_id: str, candidates: Tasks, given: str | Iterable[str]) -> Tasks:
    categories = set(map(category_named, choices.names(given)))
    selected = tuple(task for task in candidates if task.category in categories)
    if not selected:
        raise ValueError(
            f"No selected task of {env_id} has the category {sorted(categories)}. "
            f"Their categories are {sorted({task.category for task in candidates})}."
        )
    return selected


def at_levels(env_id: str, candidates: Tasks, given: Numbers) -> Tasks:
    levels = choices.integers("difficulty", given)
    if not set(levels) <= set(range(6)):
        raise ValueError(f"Unknown difficulty {levels}. Choose from 1-5, or 0 for unrated tasks.")
    if candidates[0].category != UNPERTURBED and not difficulty_is_known():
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
