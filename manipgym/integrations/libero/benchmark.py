"""The suites, as upstream lists them."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from manipgym._util import choices
from manipgym.assets.settings import cache_folder
from manipgym.registry.ids import LIBERO_IDS
from manipgym.registry.libero.tasks import LiberoTask, tasks_of

_FOLDERS = {"benchmark_root": "", "bddl_files": "bddl_files", "init_states": "init_files"}
_FOLDERS |= {"assets": "assets", "datasets": "datasets"}
_SUITES = list(dict.fromkeys(entry.suite for entry in LIBERO_IDS.values()))


def get_libero_path(query_key: str) -> str:
    """A path that only names things. `OffScreenRenderEnv` needs no file there."""
    return str(cache_folder() / "libero" / _FOLDERS[choices.choose("key", query_key, _FOLDERS)])


def _ids_of(suite: str) -> dict[bool, str]:
    """By whether they are perturbed. libero_90 has no variants."""
    return {e.perturbed: i for i, e in LIBERO_IDS.items() if e.suite == suite and not e.category}


def task_at(bddl_file: Path) -> LiberoTask:
    suite = bddl_file.parent.name
    for env_id in _ids_of(suite).values():
        for task in tasks_of(env_id):
            if task.name == bddl_file.stem:
                return task
    raise ValueError(
        f"{bddl_file} is none of LIBERO's tasks. Give a path that ends in a task's problem_folder "
        "and bddl_file."
    )


class Task(NamedTuple):
    name: str
    language: str
    problem: str
    problem_folder: str
    bddl_file: str
    init_states_file: str


class Benchmark:
    def __init__(self, name: str, task_order_index: int = 0, *, perturbed: bool = True) -> None:
        if task_order_index != 0:
            raise ValueError("Upstream's other task orders are unseeded. Use task_order_index=0.")
        ids = _ids_of(name)
        self.name, self._tasks = name, tasks_of(ids.get(perturbed, ids[False]))
        self.tasks = [
            Task(
                t.name,
                t.upstream_instruction,
                "Libero",
                name,
                f"{t.name}.bddl",
                f"{t.name}.pruned_init",
            )
            for t in self._tasks
        ]
        self.n_tasks = len(self.tasks)

    def get_num_tasks(self) -> int:
        return self.n_tasks

    def get_task(self, i: int) -> Task:
        return self.tasks[i]

    def get_task_names(self) -> list[str]:
        return [task.name for task in self.tasks]

    def get_task_problems(self) -> list[str]:
        return [task.problem for task in self.tasks]

    def get_task_bddl_files(self) -> list[str]:
        return [task.bddl_file for task in self.tasks]

    def get_task_bddl_file_path(self, i: int) -> str:
        return str(Path(get_libero_path("bddl_files"), self.name, self.tasks[i].bddl_file))

    def get_task_init_states(self, i: int) -> np.ndarray:
        return self._tasks[i].start_states().copy()


def get_benchmark_dict(*, perturbed: bool = True) -> dict[str, Callable[..., Benchmark]]:
    """LIBERO-plus's suites or, unperturbed, LIBERO's own."""
    return {name: functools.partial(Benchmark, name, perturbed=perturbed) for name in _SUITES}


def get_benchmark(benchmark_name: str) -> Callable[..., Benchmark]:
    return get_benchmark_dict()[choices.choose("suite", benchmark_name, _SUITES)]
