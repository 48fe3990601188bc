"""BDDL problems: what a scene holds, where things start, and the goal."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from bddl.parsing import scan_tokens

MAX_PROBLEM_CHARACTERS = 1 << 20
MAX_NESTING = 32
PREDICATES = {"on": 2, "in": 2, "open": 1, "close": 1, "turnon": 1, "turnoff": 1}
"""Each predicate's number of arguments."""


class Predicate(NamedTuple):
    name: str
    subject: str
    target: str = ""

    def __str__(self) -> str:
        return f"{self.name}({', '.join(filter(None, self[1:]))})"


class Rectangle(NamedTuple):
    """Metres, relative to the workspace's origin."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2


@dataclass(frozen=True)
class Region:
    """Rectangles on the workspace or, if there are none, a site of the owner's model."""

    owner: str
    rectangles: tuple[Rectangle, ...]
    yaw_range_rad: tuple[float, float]


@dataclass(frozen=True)
class Problem:
    """Everything is in lower case. `objects` and `fixtures` map names to kinds, in file order."""

    name: str
    language: str
    regions: Mapping[str, Region]
    fixtures: Mapping[str, str]
    objects: Mapping[str, str]
    initial: tuple[Predicate, ...]
    goal: tuple[Predicate, ...]
    of_interest: tuple[str, ...] = ()


def parse_problem(text: str, source: str) -> Problem:
    """Read a problem; `source` names it in errors."""
    try:
        sections = _sections(text)
        problem = Problem(
            name=sections["problem"][0],
            language=" ".join(sections[":language"]),
            of_interest=tuple(sections.get(":obj_of_interest", ())),
            regions=dict(map(_region, sections[":regions"])),
            fixtures=_typed_names(sections[":fixtures"]),
            objects=_typed_names(sections[":objects"]),
            initial=tuple(map(_predicate, sections[":init"])),
            goal=tuple(map(_predicate, _conjuncts(sections[":goal"][0]))),
        )
        _check_names(problem)
    except KeyError as error:
        raise ValueError(f"Cannot read the problem {source}: it lacks {error}.") from error
    except (IndexError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot read the problem {source}: {error}.") from error
    return problem


def _sections(text: str) -> dict[str, list[Any]]:
    if len(text) > MAX_PROBLEM_CHARACTERS:
        raise ValueError(f"it is over {MAX_PROBLEM_CHARACTERS:,} characters")
    try:
        tokens = scan_tokens(string=text)
    except Exception as error:  # bddl raises plain Exception
        raise ValueError(str(error).lower()) from error
    level = tokens
    for _ in range(MAX_NESTING):
        level = [item for group in level if isinstance(group, list) for item in group]
    if level:
        raise ValueError(f"it nests deeper than {MAX_NESTING} levels")
    if tokens[0] != "define":
        raise ValueError("it does not start with (define")
    return {section[0]: section[1:] for section in tokens[1:]}


def _region(tokens: list[Any]) -> tuple[str, Region]:
    attributes = {attribute[0]: attribute[1] for attribute in tokens[1:]}
    rectangles = tuple(Rectangle(*_numbers(row, 4)) for row in attributes.get(":ranges", ()))
    low, high = _numbers(attributes.get(":yaw_rotation", [["0", "0"]])[-1], 2)
    owner = attributes[":target"]
    return f"{owner}_{tokens[0]}", Region(owner, rectangles, (low, high))


def _numbers(tokens: list[str], count: int) -> list[float]:
    numbers = [float(token) for token in tokens]
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise ValueError(f"expected {count} finite numbers, not {tokens}")
    return numbers


def _typed_names(tokens: list[str]) -> dict[str, str]:
    """`a b - bowl c - plate` as {a: bowl, b: bowl, c: plate}."""
    kinds: dict[str, str] = {}
    remaining = iter(tokens)
    while names := list(itertools.takewhile(lambda token: token != "-", remaining)):
        kind = next(remaining, None)
        if kind is None:
            raise ValueError(f"{names} have no kind")
        kinds |= dict.fromkeys(names, kind)
    return kinds


def _conjuncts(goal: list[Any]) -> list[Any]:
    return goal[1:] if goal[0] == "and" else [goal]


def _predicate(tokens: list[str]) -> Predicate:
    if PREDICATES.get(tokens[0]) != len(tokens) - 1:
        known = ", ".join(f"{name} ({count})" for name, count in PREDICATES.items())
        raise ValueError(f"{tokens} is none of the predicates, with their arguments: {known}")
    return Predicate(*tokens)


def _check_names(problem: Problem) -> None:
    known = {"", *problem.regions, *problem.fixtures, *problem.objects}
    for predicate in problem.initial + problem.goal:
        for name in predicate[1:]:
            if name not in known:
                raise ValueError(f"{predicate} names {name}, which is not declared")
