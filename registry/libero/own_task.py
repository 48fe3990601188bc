"""A user's own BDDL problem, as a task."""

import contextlib
import dataclasses
import inspect
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from manipgym._util import choices
from manipgym.assets.blob import sha256
from manipgym.registry.libero.arenas import ARENAS
from manipgym.registry.libero.outline import outline_of
from manipgym.registry.libero.own_kinds import identity_of
from manipgym.registry.libero.pro_kinds import PRO_KINDS
from manipgym.registry.libero.problem import Lines, Problem, parse_with_lines
from manipgym.registry.libero.runnable import runnable
from manipgym.registry.libero.syntax import MAX_PROBLEM_CHARACTERS, fault
from manipgym.registry.libero.tasks import LiberoTask

_ROBOT_STATE_SIZE, _FREE_STATE_SIZE = 18, 13


@dataclass(frozen=True)
class OwnTask(LiberoTask):
    """It holds all that was read, so a worker needs no file. `base_name` is its file's name."""

    source: str = field(default="", compare=False, repr=False)
    runnable: Problem = field(kw_only=True, compare=False, repr=False)
    stored_states: bytes = field(default=b"", repr=False)

    def problem(self) -> Problem:
        """Its BDDL, less what LIBERO passes over."""
        kinds = {**PRO_KINDS, **self.runnable.extra_kinds}
        return dataclasses.replace(self.runnable, extra_kinds=kinds)

    def start_states(self) -> np.ndarray:
        """Those of its start-state file, as read-only rows of time, positions and velocities."""
        if not self.stored_states:
            return np.zeros((0, 0))
        return np.frombuffer(self.stored_states).reshape(-1, self.state_size())

    def state_size(self) -> int:
        """How many numbers a start state has."""
        problem = self.problem()
        things = [*problem.objects, *ARENAS[self.arena].fixtures_among(problem.fixtures)]
        joints = sum(outline_of(problem.kind(name)).state_size for name in things)
        return 1 + _ROBOT_STATE_SIZE + _FREE_STATE_SIZE * len(problem.objects) + joints

    def fingerprint(self) -> str:
        """Unlike `name`, it also changes with the start states and with a predicate's source."""
        sources = [_source_of(test) for test in self.runnable.extra_predicates.values()]
        return sha256(repr((self.name, sources)).encode() + self.stored_states)[:12]

    def __deepcopy__(self, memo: Any) -> "OwnTask":
        return self  # `gym.make` copies its keywords


def read_bddl(path: str | os.PathLike[str]) -> str:
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as file:
            return file.read(MAX_PROBLEM_CHARACTERS + 1)
    except UnicodeDecodeError as error:
        raise ValueError(f"Cannot read the problem {path}: {error}. Save it as UTF-8.") from error


def own_task(text: str, source: str) -> OwnTask:
    """Named after its content, so that a snapshot of another problem is refused."""
    problem, lines = parse_with_lines(text, source)
    try:
        arena = _arena(problem, lines)
        reduced = runnable(problem, ARENAS[arena], lines, source)
    except ValueError as error:
        raise ValueError(f"Cannot use the problem {source}: {error}") from error
    name = name_of(dataclasses.replace(problem, extra_kinds=reduced.extra_kinds))
    return OwnTask(0, name, "own", name, arena, own_text=text, source=source, runnable=reduced)


def name_of(problem: Problem) -> str:
    models = "".join(map(identity_of, problem.extra_kinds.values()))
    return f"own_{sha256((repr(problem) + models).encode())[:12]}"


def _arena(problem: Problem, lines: Lines) -> str:
    arenas = {arena.problem: key for key, arena in ARENAS.items()}
    try:
        return arenas[choices.choose("problem", problem.name, arenas)]
    except ValueError as error:
        raise fault(lines[problem.name], str(error)) from error


def _source_of(test: Any) -> str:
    with contextlib.suppress(OSError, TypeError):  # one that was typed at a prompt has none
        return inspect.getsource(test if inspect.isroutine(test) else type(test))
    return ""
