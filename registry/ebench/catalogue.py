"""All the tasks, and those of each id."""

from manipgym.registry.ebench import dexterous, long_horizon, pick_and_place
from manipgym.registry.ebench.ids import EBENCH_IDS
from manipgym.registry.ebench.task import EBenchTask

_BY_NAME = {task.name: task for task in long_horizon.TASKS + pick_and_place.TASKS + dexterous.TASKS}


def task_named(name: str) -> EBenchTask:
    return _BY_NAME[name]


def tasks_of(env_id: str) -> tuple[EBenchTask, ...]:
    return tuple(map(task_named, EBENCH_IDS[env_id]))
