"""The suites, as upstream lists them."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from manipgym._util import choices
from manipgym.assets.task_data import problem_path, task_data
from manipgym.integrations.libero.files import benchmark_root
from manipgym.integrations.libero.unoffered import Partial
from manipgym.registry.libero.ids import BASE_IDS, VARIANT_IDS
from manipgym.registry.libero.own_task import own_task, read_bddl
from manipgym.registry.libero.problem import parse_problem
from manipgym.registry.libero.tasks import LiberoTask, tasks_of

_FOLDERS = {"benchmark_root": "", "bddl_files": "bddl_files", "init_states": "init_files"}
_FOLDERS |= {"assets": "assets", "datasets": "datasets"}


def get_libero_path(query_key: str, *, perturbed: bool = True) -> str:
    """A folder in the cache. Those of "assets" and "datasets" are only names."""
    folder = _FOLDERS[choices.choose("key", query_key, _FOLDERS)]
    return str(benchmark_root(perturbed=perturbed) / folder)


def task_at(bddl_file: Path) -> LiberoTask:
    """What the file holds. If there is none, its folder and name stand for one of LIBERO's."""
    stock = _stock_task(bddl_file.parent.name, bddl_file.stem)
    if stock and not bddl_file.is_file():  # upstream too opens it without the camera's part
        bddl_file = bddl_file.with_name(Path(problem_path(stock.suite, stock.name)).name)
    if not bddl_file.is_file():
        if stock:
            return stock
        raise ValueError(
            f"{bddl_file} is no file, and is none of LIBERO's tasks. Give a problem's file, or a "
            "path that ends in a task's problem_folder and bddl_file."
        )
    text, source = read_bddl(bddl_file), str(bddl_file)
    if not stock:
        return own_task(text, source)
    usual = task_data().problem_text(stock.suite, stock.name)
    if text == usual or parse_problem(text, source) == parse_problem(usual, source):
        return stock
    in_name = {"camera": stock.camera, "robot": stock.robot, "noise": stock.noise}
    return dataclasses.replace(own_task(text, source), **in_name)  # type: ignore[arg-type]


def _stock_task(suite: str, name: str) -> LiberoTask | None:
    for env_id in filter(None, (BASE_IDS.get(suite), VARIANT_IDS.get(suite))):
        for task in tasks_of(env_id):
            if name == task.name or (task.language and name == task.name.partition("_view_")[0]):
                return task
    return None


class Task(NamedTuple):
    name: str
    language: str
    problem: str
    problem_folder: str
    bddl_file: str
    init_states_file: str


@functools.cache
def listed(env_id: str) -> tuple[Task, ...]:
    return tuple(
        Task(n, t.upstream_instruction, "Libero", t.suite, f"{n}.bddl", f"{n}.pruned_init")
        for t in tasks_of(env_id)
        for n in [t.name]
    )


def suite_ids(*, perturbed: bool) -> dict[str, str]:
    return BASE_IDS | VARIANT_IDS if perturbed else BASE_IDS  # libero_90 has no variants


class Benchmark(Partial):
    """One suite's tasks, in upstream's order. `i` is always our `task_id`."""

    _upstream_name = "Benchmark"

    def __init__(self, name: str, task_order_index: int = 0, *, perturbed: bool = True) -> None:
        if task_order_index != 0:
            raise ValueError(
                "Upstream's other task orders are not offered. Use task_order_index=0."
            )
        self.name, self.task_order_index, self._is_perturbed = name, 0, perturbed
        self.tasks = list(listed(suite_ids(perturbed=perturbed)[name])) if name else []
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
        folder, task = get_libero_path("bddl_files", perturbed=self._is_perturbed), self.tasks[i]
        return str(Path(folder, task.problem_folder, task.bddl_file))

    def get_task_demonstration(self, i: int) -> str:
        """Where a task's demonstrations lie within LIBERO's datasets, which we do not fetch."""
        return f"{self.tasks[i].problem_folder}/{self.tasks[i].name}_demo.hdf5"

    def get_task_init_states(self, i: int) -> np.ndarray:
        """A task's stored starts, as rows for `set_init_state`."""
        return task_data().start_states(self.tasks[i].problem_folder, self.tasks[i].name)


def get_benchmark_dict(*, perturbed: bool = True) -> dict[str, Callable[..., Benchmark]]:
    """LIBERO-plus's suites or, unperturbed, LIBERO's own."""
    return {name: functools.partial(Benchmark, name, perturbed=perturbed) for name in BASE_IDS}


def get_benchmark(benchmark_name: str) -> Callable[..., Benchmark]:
    """What makes the `Benchmark` of a suite such as "libero_goal", when it is called."""
    return get_benchmark_dict()[choices.choose("suite", benchmark_name, BASE_IDS)]
