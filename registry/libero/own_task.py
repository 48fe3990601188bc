"""A user's own BDDL problem, as a task."""

import os
from pathlib import Path

from manipgym._util import choices
from manipgym.assets.blob import sha256
from manipgym.registry.libero.arenas import ARENAS, Arena
from manipgym.registry.libero.objects import OBJECT_KINDS
from manipgym.registry.libero.problem import Lines, Problem, parse_with_lines
from manipgym.registry.libero.syntax import MAX_PROBLEM_CHARACTERS, fault
from manipgym.registry.libero.tasks import LiberoTask

MAX_THINGS, MAX_GOALS = 16, 3
"""As many as the `"state"` observation has slots for."""
_KINDS = [name for name, kind in OBJECT_KINDS.items() if not kind.in_pack]


def read_bddl(path: str | os.PathLike[str]) -> str:
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as file:
            return file.read(MAX_PROBLEM_CHARACTERS + 1)
    except UnicodeDecodeError as error:
        raise ValueError(f"Cannot read the problem {path}: {error}. Save it as UTF-8.") from error


def own_task(text: str, source: str) -> LiberoTask:
    """Named after its content, so that a snapshot of another problem is refused."""
    problem, lines = parse_with_lines(text, source)
    try:
        arena = _arena(problem, lines)
        _check_things(problem, ARENAS[arena], lines)
        _check_predicates(problem, ARENAS[arena], lines)
    except ValueError as error:
        raise ValueError(f"Cannot use the problem {source}: {error}") from error
    name = name_of(problem)
    return LiberoTask(0, name, "own", name, arena, own_text=text)


def name_of(problem: Problem) -> str:
    return f"own_{sha256(repr(problem).encode())[:12]}"


def _arena(problem: Problem, lines: Lines) -> str:
    arenas = {arena.problem: key for key, arena in ARENAS.items()}
    try:
        return arenas[choices.choose("problem", problem.name, arenas)]
    except ValueError as error:
        raise fault(lines[problem.name], str(error)) from error


def _things(problem: Problem, arena: Arena) -> dict[str, str]:
    named = {**problem.fixtures, **problem.objects}
    return {name: kind for name, kind in named.items() if name != arena.workspace}


def _check_things(problem: Problem, arena: Arena, lines: Lines) -> None:
    things = _things(problem, arena)
    if not 0 < len(things) <= MAX_THINGS:
        raise ValueError(f"It has {len(things)} objects and fixtures. Give 1 to {MAX_THINGS}.")
    for name, kind in things.items():
        if kind not in _KINDS:
            raise fault(lines[name], f"{name} is a {kind}. The kinds are {', '.join(_KINDS)}.")
        if sum(bool(p.target) and p.subject == name for p in problem.initial) != 1:
            raise fault(lines[name], f"{name} needs exactly one On or In in :init.")
    used = {name for predicate in problem.initial + problem.goal for name in predicate[1:]}
    for name, region in problem.regions.items():
        owners = [arena.workspace] if region.rectangles else list(things)
        if name in used and region.owner not in owners:
            raise fault(
                lines[name],
                f"The region {name} needs :ranges on {arena.workspace}, or an object or fixture "
                "as its :target and no :ranges.",
            )


def _check_predicates(problem: Problem, arena: Arena, lines: Lines) -> None:
    things = _things(problem, arena)
    if not 0 < len(problem.goal) <= MAX_GOALS:
        raise ValueError(f"Its goal has {len(problem.goal)} predicates. Give 1 to {MAX_GOALS}.")
    for predicate in problem.initial + problem.goal:
        line = lines[predicate]
        if predicate.target:
            if predicate.subject not in things or predicate.target == arena.workspace:
                raise fault(
                    line, f"{predicate} has to put an object at a region or another object."
                )
            continue
        region = problem.regions.get(predicate.subject)
        kind = things.get(region.owner if region else predicate.subject)
        if kind is None or predicate.name not in OBJECT_KINDS[kind].joint_states:
            raise fault(line, f"{predicate} needs a cabinet, microwave or stove that can do that.")
