"""The folders of models and the predicates that users add for their own problems."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from manipgym._util import choices
from manipgym._util.imports import import_named

Test = Callable[..., object]
LIBEROS_PREDICATES = (
    *("on", "in", "open", "close", "turnon", "turnoff"),
    *("up", "true", "false", "printjointstate"),
)


@dataclass
class Extensions:
    folders: list[Path] = field(default_factory=list)
    predicates: dict[str, Test] = field(default_factory=dict)

    def update(self, other: "Extensions") -> None:
        self.folders[:] = dict.fromkeys([*other.folders, *self.folders])
        self.predicates |= other.predicates


REGISTERED = Extensions()


def register_objects(folder: str | os.PathLike[str]) -> None:
    """Let your own problems use the kinds of object in a folder, as in docs/own_problems.md.

    Args:
        folder: It holds a `KIND.xml` for each, at any depth, as a fork's `assets` does. Of two
            folders that have the same kind, the one that was registered later counts.
    """
    REGISTERED.update(Extensions(folders=[_existing(folder)]))


def register_predicate(name: str, function: Test) -> None:
    """Let the goals of your own problems use a predicate, as in docs/own_problems.md.

    Args:
        name: As in the problems. Letter case, hyphens and underscores make no difference.
        function: It is given the predicate's arguments, and says whether it holds. An object,
            fixture or region comes with the methods that LIBERO's predicates use, and a number
            as a float. A class is made once, without arguments.
    """
    REGISTERED.predicates.update([_checked(name, function)])


def register_named(objects: list[str], predicates: list[str]) -> None:
    """As they are typed on the command line."""
    for folder in objects:
        register_objects(folder)
    REGISTERED.predicates |= _imported(" ".join(predicates))


def object_folders() -> list[Path]:
    """The one that counts comes first."""
    entries = os.environ.get("MANIPGYM_OBJECTS", "").split(os.pathsep)
    return [*REGISTERED.folders, *(_existing(e.strip()) for e in entries if e.strip())]


def predicate_named(name: str) -> Test | None:
    known = _imported(os.environ.get("MANIPGYM_PREDICATES", "")) | REGISTERED.predicates
    return known.get(choices.plain(name))


def _existing(folder: str | os.PathLike[str]) -> Path:
    if not (path := Path(folder).expanduser()).is_dir():
        raise ValueError(f"{folder} is no folder. Name the one that holds your objects' models.")
    return path.resolve()


def _imported(text: str) -> dict[str, Test]:
    paths = text.replace(",", " ").replace(";", " ").split()
    return dict(_checked(p.rpartition(":")[2], import_named("predicate", p)) for p in paths)


def _checked(name: str, function: Test) -> tuple[str, Test]:
    if not (isinstance(name, str) and callable(function)):
        raise ValueError(
            f"A predicate is a name and a function, not {name!r} and {function!r}. On the command "
            "line, write module:function."
        )
    if choices.plain(name) in (*LIBEROS_PREDICATES, "and"):
        raise ValueError(f"{name} is one of LIBERO's predicates. Give yours another name.")
    return choices.plain(name), function() if isinstance(function, type) else function
