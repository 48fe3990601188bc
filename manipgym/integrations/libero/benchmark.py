"""The suites, as upstream lists them."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from manipgym._util import choices
from manipgym.assets.task_data import problem_path
from manipgym.integrations.libero import generated
from manipgym.integrations.libero.files import benchmark_root, data_of, suite_ids, suite_tasks
from manipgym.integrations.libero.unoffered import Partial
from manipgym.registry.libero.ids import BASE_IDS, VARIANT_IDS
from manipgym.registry.libero.own_task import own_task, read_bddl
from manipgym.registry.libero.pro_ids import SUITE_IDS
from manipgym.registry.libero.problem import parse_problem
from manipgym.registry.libero.tasks import LiberoTask, tasks_of

_FOLDERS = {"benchmark_root": "", "bddl_files": "bddl_files", "init_states": "init_files"}
_FOLDERS |= {"assets": "assets", "datasets": "datasets"}


def get_libero_path(query_key: str, *, perturbed: bool = True) -> str:
    """A folder in the cache. Those of "assets" and "datasets" are only names."""
    return path_in("libero-plus" if perturbed else "libero", query_key)


def path_in(flavour: str, query_key: str) -> str:
    return str(benchmark_root(flavour) / _FOLDERS[choices.choose("key", query_key, _FOLDERS)])


def paths_in(flavour: str) -> dict[str, str]:
    return {key: path_in(flavour, key) for key in _FOLDERS}


def task_at(bddl_file: Path) -> LiberoTask:
    """What the file holds. If there is none, its folder and name stand for one of LIBERO's."""
    stock = _stock_task(suite := bddl_file.parent.name, bddl_file.stem)
    if suite in generated.BASES and not bddl_file.is_file():
        bddl_file = generated.problem_file(suite, bddl_file.stem)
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
    usual = data_of(suite).problem_text(stock.suite, stock.name)
    if text == usual or parse_problem(text, source) == parse_problem(usual, source):
        return stock
    in_name = {"camera": stock.camera, "robot": stock.robot, "noise": stock.noise}
    return dataclasses.replace(own_task(text, source), **in_name)  # type: ignore[arg-type]


def _stock_task(suite: str, name: str) -> LiberoTask | None:
    for env_id in filter(None, (ids.get(suite) for ids in (BASE_IDS, VARIANT_IDS, SUITE_IDS))):
        for task in suite_tasks(env_id):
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


def listed(flavour: str, suite: str) -> list[Task]:
    if suite not in generated.BASES:
        return list(_released(suite_ids(flavour)[suite]))
    names = [task.name for task in tasks_of(BASE_IDS[generated.BASES[suite]])]
    return [_entry(suite, n, task_at(generated.problem_file(suite, n))) for n in names]


@functools.cache
def _released(env_id: str) -> tuple[Task, ...]:
    return tuple(_entry(task.suite, task.name, task) for task in suite_tasks(env_id))


def _entry(suite: str, name: str, task: LiberoTask) -> Task:
    prompt = task.upstream_instruction
    return Task(name, prompt, "Libero", suite, f"{name}.bddl", f"{name}.pruned_init")


class Benchmark(Partial):
    """One suite's tasks, in upstream's order. `i` is always our `task_id`."""

    _upstream_name = "Benchmark"

    def __init__(self, name: str, task_order_index: int = 0, *, perturbed: bool = True) -> None:
        self._open(name, task_order_index, "libero-plus" if perturbed else "libero")

    def _open(self, name: str, task_order_index: int, flavour: str) -> None:
        if task_order_index != 0 and name in BASE_IDS:  # LIBERO-PRO's suites have one order
            raise ValueError(
                "Upstream's other task orders are not offered. Use task_order_index=0."
            )
        self.name, self.task_order_index, self._flavour = name, task_order_index, flavour
        self.tasks = listed(flavour, name) if name else []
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
        folder, task = path_in(self._flavour, "bddl_files"), self.tasks[i]
        if task.problem_folder in generated.BASES:
            return str(generated.problem_file(task.problem_folder, task.name))
        return str(Path(folder, task.problem_folder, task.bddl_file))

    def get_task_demonstration(self, i: int) -> str:
        """Where a task's demonstrations lie within LIBERO's datasets, which we do not fetch."""
        return f"{self.tasks[i].problem_folder}/{self.tasks[i].name}_demo.hdf5"

    def get_task_init_states(self, i: int) -> np.ndarray:
        """A task's stored starts, as rows for `set_init_state`."""
        suite, name = self.tasks[i].problem_folder, self.tasks[i].name
        return (generated if suite in generated.BASES else data_of(suite)).start_states(suite, name)


def get_benchmark_dict(*, perturbed: bool = True) -> dict[str, Callable[..., Benchmark]]:
    """LIBERO-plus's suites or, unperturbed, LIBERO's own."""
    return {name: functools.partial(Benchmark, name, perturbed=perturbed) for name in BASE_IDS}


def get_benchmark(benchmark_name: str) -> Callable[..., Benchmark]:
    """What makes the `Benchmark` of a suite such as "libero_goal", when it is called."""
    return get_benchmark_dict()[choices.choose("suite", benchmark_name, BASE_IDS)]
