"""The suites, as upstream lists them."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from manipgym._util import choices
from manipgym.assets.settings import cache_folder
from manipgym.registry.libero.ids import BASE_IDS, VARIANT_IDS
from manipgym.registry.libero.tasks import LiberoTask, tasks_of

_FOLDERS = {"benchmark_root": "", "bddl_files": "bddl_files", "init_states": "init_files"}
_FOLDERS |= {"assets": "assets", "datasets": "datasets"}


def get_libero_path(query_key: str) -> str:
    """A path that only names things. `OffScreenRenderEnv` needs no file there."""
    return str(cache_folder() / "libero" / _FOLDERS[choices.choose("key", query_key, _FOLDERS)])


def task_at(bddl_file: Path) -> LiberoTask:
    suite = bddl_file.parent.name
    for env_id in filter(None, (VARIANT_IDS.get(suite), BASE_IDS.get(suite))):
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
    """One suite's tasks, in upstream's order. `i` is always our `task_id`."""

    def __init__(self, name: str, task_order_index: int = 0, *, perturbed: bool = True) -> None:
        if task_order_index != 0:
            raise ValueError("Upstream's other task orders are unseeded. Use task_order_index=0.")
        ids = BASE_IDS | VARIANT_IDS if perturbed else BASE_IDS  # libero_90 has no variants
        self.name, self._tasks = name, tasks_of(ids[name])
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
        """How many tasks the suite has."""
        return self.n_tasks

    def get_task(self, i: int) -> Task:
        """A task's name, prompt and file names."""
        return self.tasks[i]

    def get_task_names(self) -> list[str]:
        """Each task's name."""
        return [task.name for task in self.tasks]

    def get_task_problems(self) -> list[str]:
        """ "Libero" for each task, as upstream has it."""
        return [task.problem for task in self.tasks]

    def get_task_bddl_files(self) -> list[str]:
        """The name of each task's problem file."""
        return [task.bddl_file for task in self.tasks]

    def get_task_bddl_file_path(self, i: int) -> str:
        """What to give `OffScreenRenderEnv` for a task."""
        return str(Path(get_libero_path("bddl_files"), self.name, self.tasks[i].bddl_file))

    def get_task_init_states(self, i: int) -> np.ndarray:
        """A task's stored starts, as rows for `set_init_state`."""
        return self._tasks[i].start_states().copy()


def get_benchmark_dict(*, perturbed: bool = True) -> dict[str, Callable[..., Benchmark]]:
    """LIBERO-plus's suites or, unperturbed, LIBERO's own."""
    return {name: functools.partial(Benchmark, name, perturbed=perturbed) for name in BASE_IDS}


def get_benchmark(benchmark_name: str) -> Callable[..., Benchmark]:
    """What makes the `Benchmark` of a suite such as "libero_goal", when it is called."""
    return get_benchmark_dict()[choices.choose("suite", benchmark_name, BASE_IDS)]
