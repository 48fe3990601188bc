"""Checking what users type against the valid choices."""

import contextlib
import difflib
import itertools
import operator
import re
from collections.abc import Collection, Iterable
from typing import Any, TypeVar

T = TypeVar("T", bound=str)
Numbers = int | str | Iterable[int]
"""One number, several, or text such as `"0-99,250"`."""

_MAX_LISTED = 12
_MAX_INTEGERS = 1_000_000


def choose(what: str, given: object, choices: Collection[T]) -> T:
    """The choice that `given` names, whatever its letter case and separators."""
    for choice in choices:
        if isinstance(given, str) and plain(given) == plain(choice):
            return choice
    listed = list(choices)
    if len(listed) > _MAX_LISTED:
        listed = difflib.get_close_matches(str(given), listed, n=5, cutoff=0)  # type: ignore[assignment]
        raise ValueError(f"Unknown {what} {given!r}. The nearest are {_quoted(listed)}.")
    raise ValueError(f"Unknown {what} {given!r}. Choose from {_quoted(listed)}.")


def plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).lower()


def names(given: str | Iterable[str]) -> list[str]:
    """One name, several in a string with commas, or a collection of them."""
    if isinstance(given, str):
        return [name.strip() for name in re.split("[,;]", given) if name.strip()]
    return list(given) if isinstance(given, Iterable) else [given]


def flag(what: str, given: object) -> bool:
    if given not in (True, False):
        raise ValueError(f"{what} must be True or False, not {given!r}.")
    return bool(given)


def integer(what: str, given: Any) -> int:
    if not isinstance(given, bool):
        with contextlib.suppress(TypeError):
            return operator.index(given)
    raise ValueError(f"{what} must be a whole number, not {given!r}.")


def at_least(lowest: int, what: str, given: object) -> int:
    number = integer(what, given)
    if number < lowest:
        raise ValueError(f"{what} must be {lowest} or more, not {number}.")
    return number


def between(lowest: int, highest: int, what: str, given: object) -> int:
    if at_least(lowest, what, given) > highest:
        raise ValueError(f"{what} must be at most {highest:,}, not {given}.")
    return integer(what, given)


def integers(what: str, given: Any) -> list[int]:
    """One number, a collection, or text such as `0,1,2`, `[0, 1, 2]` or `0-99`; sorted."""
    if isinstance(given, str):
        given = _integers_in_text(what, given)
    elif not isinstance(given, Iterable):
        given = [given]
    numbers = [integer(what, number) for number in itertools.islice(given, _MAX_INTEGERS + 1)]
    if len(numbers) > _MAX_INTEGERS:
        raise ValueError(f"{what} may list at most {_MAX_INTEGERS:,} numbers.")
    return sorted(set(numbers))


def _integers_in_text(what: str, text: str) -> Iterable[int]:
    for item in re.findall(r"[^\s,;\[\]()]+", re.sub(r"\s*[-\N{EN DASH}]\s*", "-", text)):
        span = re.fullmatch(r"(\d+)(?:-(\d+))?", item)
        if not span or int(span[2] or span[1]) < int(span[1]):
            raise ValueError(f"Cannot read {item!r} in {what}. Write numbers like 0,1,2 or 0-99.")
        yield from range(int(span[1]), int(span[2] or span[1]) + 1)


def spans(numbers: Iterable[int]) -> str:
    """Numbers as people write them: `0-2, 7`."""
    runs = itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    groups = [[number for _, number in run] for _, run in runs]
    texts = [f"{group[0]}-{group[-1]}" if group[1:] else str(group[0]) for group in groups]
    return ", ".join(texts[:_MAX_LISTED]) + (", ..." if texts[_MAX_LISTED:] else "")


def _quoted(choices: Iterable[str]) -> str:
    return ", ".join(map(repr, choices))
