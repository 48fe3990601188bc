"""LIBERO-PRO's tasks."""

import dataclasses
import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from manipgym.assets.pro_files import PRO_ASSETS
from manipgym.assets.task_data import TaskData
from manipgym.registry.libero.ids import BASE_IDS
from manipgym.registry.libero.pro_data import OFFSET_TASKS, PRO_TASKS
from manipgym.registry.libero.pro_ids import ENTRIES, PRO_IDS, SUITE_IDS
from manipgym.registry.libero.pro_kinds import PRO_KINDS
from manipgym.registry.libero.problem import Problem, parse_problem
from manipgym.registry.libero.tasks import LiberoTask, tasks_of


@dataclass(frozen=True)
class ProTask(LiberoTask):
    """It has its base task's name and number, so it takes `suite` or `category` to identify it."""

    @property
    def category(self) -> str:
        """What is changed: "language", "object", "position", "task", or an offset, as "x0.1"."""
        return ENTRIES[SUITE_IDS[self.suite]].category

    @property
    def base_suite(self) -> str:
        return ENTRIES[SUITE_IDS[self.suite]].base_suite

    def _sentence_for(self, name: str) -> str:
        """The file's name still says what the base task asks for."""
        return self.language.text if self.language else self.problem().language

    def problem(self) -> Problem:
        """Its parsed BDDL: the objects, where they start, and the goal."""
        return _problem(self.suite, self.name)

    def start_states(self) -> np.ndarray:
        """Upstream's stored starts, as read-only rows of time, positions and velocities."""
        return _start_states(self.suite, self.name)


@functools.cache
def pro_tasks_of(env_id: str) -> tuple[ProTask, ...]:
    entry = ENTRIES[env_id]
    bases = tasks_of(BASE_IDS[entry.base_suite])
    return tuple(ProTask(b.task_id, b.name, entry.suite, b.name, b.arena) for b in bases)


def fetch_pro_files(tasks: Iterable[LiberoTask]) -> None:
    """Fetch or repair what those that are LIBERO-PRO's need of its data."""
    problems = [task.problem() for task in tasks if isinstance(task, ProTask)]
    PRO_ASSETS.prefetch({kind for p in problems for kind in {**p.objects, **p.fixtures}.values()})


def pro_data_of(suite: str) -> TaskData:
    return (PRO_TASKS if SUITE_IDS[suite] in PRO_IDS else OFFSET_TASKS).load()


@functools.cache
def _problem(suite: str, name: str) -> Problem:
    problem = parse_problem(pro_data_of(suite).problem_text(suite, name), f"{suite}/{name}")
    return dataclasses.replace(problem, extra_kinds=PRO_KINDS)


@functools.cache
def _start_states(suite: str, name: str) -> np.ndarray:
    rows = pro_data_of(suite).start_states(suite, name)
    rows.flags.writeable = False
    return rows
