"""The episodes that LIBERO and LIBERO-plus are evaluated on."""

from collections.abc import Sequence
from typing import Any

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

    def labels(self, task: LiberoTask) -> dict[str, Any]:
        strength = _strength_of(task)
        return {"base_task": task.base_name} | ({"strength": list(strength)} if strength else {})


def _strength_of(task: LiberoTask) -> tuple[str, float] | None:
    """A variant's axis, with its unit, and its place on it. Fine axes are cut into bands."""
    camera, layout = task.camera, task.layout
    if camera and camera.distance_percent != 100:
        return "camera distance, %", _band(camera.distance_percent, 20)
    if camera and (camera.yaw_deg or camera.pitch_deg):
        return "camera turn, degrees", max(map(_off_deg, (camera.yaw_deg, camera.pitch_deg)))
    if camera:
        return "camera azimuth, degrees", _band(_off_deg(camera.azimuth_deg), 15)
    if task.robot:
        return "robot start, rad", round(task.robot.joint_distance_rad, 1)
    if task.noise:
        return f"{task.noise.family.replace('_', ' ')}, severity", _band(task.noise.severity, 2)
    if layout and layout.level:
        return "layout shift, level", layout.level
    return ("distractors", len(layout.distractors)) if layout and layout.distractors else None


def _off_deg(angle_deg: int) -> int:
    return min(angle_deg % 360, -angle_deg % 360)


def _band(value: int, width: int) -> int:
    """Its upper end."""
    return -(-value // width) * width
