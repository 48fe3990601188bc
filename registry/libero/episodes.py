"""The episodes that LIBERO and LIBERO-plus are evaluated on."""

from collections.abc import Sequence

from manipgym.registry.benchmark import Episodes
from manipgym.registry.held_out import TaskSplit, split_tasks
from manipgym.registry.ids import whole_id
from manipgym.registry.libero.tasks import LiberoTask


class LiberoEpisodes(Episodes):
    splits = TaskSplit._fields

    def counts(
        self, env_id: str, tasks: Sequence[LiberoTask], splits: Sequence[str], wanted: int | None
    ) -> list[tuple[LiberoTask, str, int]]:
        if splits:
            sides = split_tasks(whole_id(env_id))
            kept = {task_id for name in splits for task_id in getattr(sides, name)}
            if not (tasks := [task for task in tasks if task.task_id in kept]):
                raise ValueError(
                    f"No selected task of {env_id} is in {splits[0]}. Widen the filters."
                )
        return super().counts(env_id, tasks, splits, wanted)

    def scene(self, task: LiberoTask) -> tuple[str, ...]:
        return task.base_name, task.category

    def stratum(self, task: LiberoTask) -> tuple[str, ...]:
        return task.category, task.suite, task.base_name

    def kind(self, task: LiberoTask) -> tuple[str, ...]:
        return task.category, task.base_name

    def labels(self, task: LiberoTask) -> dict[str, str]:
        return {"base_task": task.base_name}
