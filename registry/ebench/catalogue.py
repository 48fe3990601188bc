"""All the tasks in each version, and those of each id."""

from dataclasses import replace

from manipgym.registry.ebench import dexterous, long_horizon, pick_and_place
from manipgym.registry.ebench.ids import ids_of
from manipgym.registry.ebench.task import EBenchTask
from manipgym.registry.ebench.versions import VERSIONS, Version


def _in_version(task: EBenchTask, version: Version) -> EBenchTask:
    changes = version.item_changes.get(task.name, {})
    items = tuple(
        replace(item, **changes.get(item.name or index, {}))
        for index, item in enumerate(task.items)
    )
    return replace(task, version=version, items=items)


_TASKS = {
    (task.name, version.number): _in_version(task, version)
    for version in VERSIONS
    for task in long_horizon.TASKS + pick_and_place.TASKS + dexterous.TASKS
}
_BY_ID = {
    env_id: tuple(_TASKS[name, version.number] for name in names)
    for version in VERSIONS
    for env_id, names in ids_of(version.number).items()
}


def task_named(name: str, version: int = 0) -> EBenchTask:
    return _TASKS[name, version]


def tasks_of(env_id: str) -> tuple[EBenchTask, ...]:
    return _BY_ID[env_id]
