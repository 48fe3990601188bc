"""Problems as release 0.2 read them, for the recordings and snapshots that it made.

It passed over parts of a problem, and named the task after the rest.
"""

import contextlib
import itertools
from collections.abc import Iterable
from typing import Any

from manipgym.registry.libero.own_task import name_of
from manipgym.registry.libero.problem import parse_problem
from manipgym.registry.libero.syntax import Group, read_groups
from manipgym.registry.libero.tasks import LiberoTask


def text_as_recorded(text: str, task_name: str) -> str:
    """`text` itself if it gives that task, or else the part of it that does."""
    if _gives(text, task_name):
        return text
    with contextlib.suppress(IndexError, KeyError, TypeError, ValueError):
        if _gives(kept := _kept(text), task_name):
            return kept
    return text


def check_not_misread(task: LiberoTask, name_in_snapshot: str) -> None:
    """To go on from such a snapshot would change its goal or its regions."""
    text = task.own_text
    if not text or task.name == name_in_snapshot:
        return
    if (kept := text_as_recorded(text, name_in_snapshot)) != text:
        raise ValueError(
            "The snapshot is from manipgym 0.2, which read only a part of this problem. "
            f"To restore it, make the env with that part: bddl_text={kept!r}"
        )


def _gives(text: str, task_name: str) -> bool:
    try:
        return name_of(parse_problem(text, "")) == task_name
    except ValueError:
        return False


def _kept(text: str) -> str:
    """Of two sections, attributes or names the last counted, and of two values the first."""
    sections = {section[0]: section[1:] for section in read_groups(text)[0][1:]}
    kept = {
        "problem": sections["problem"][:1],
        ":language": sections[":language"],
        ":regions": dict(map(_region, sections[":regions"])).values(),
        ":fixtures": _typed_names(sections[":fixtures"]),
        ":objects": _typed_names(sections[":objects"]),
        ":obj_of_interest": sections.get(":obj_of_interest", ()),
        ":init": sections[":init"],
        ":goal": sections[":goal"][:1],
    }
    return _written("define", [_written(head, items) for head, items in kept.items()])


def _region(group: Group) -> tuple[str, str]:
    values = {attribute[0]: attribute[1] for attribute in group[1:]}
    yaw = values.get(":yaw_rotation", ["(0 0)"])[-1]
    owner, ranges = values[":target"], values.get(":ranges", "()")
    text = f"({group[0]} (:target {owner}) (:ranges {ranges}) (:yaw_rotation ({yaw})))"
    return f"{owner}_{group[0]}", text


def _typed_names(words: list[str]) -> list[str]:
    kinds: dict[str, str] = {}
    remaining = iter(words)
    while names := list(itertools.takewhile(lambda word: word != "-", remaining)):
        kinds |= dict.fromkeys(names, next(remaining, ""))
    return [f"{name} - {kind}" for name, kind in kinds.items()]


def _written(head: str, items: Iterable[Any]) -> str:
    return f"({' '.join(map(str, [head, *items]))})"
