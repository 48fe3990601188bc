"""A task as a record. The world's frame is the robot's at the start: x forward, y left, z up."""

import functools
from dataclasses import dataclass, field
from typing import Any, Literal

from manipgym.assets.models.prop import SURFACE, Paint, Prop
from manipgym.registry.ebench.goals import Range, Stage
from manipgym.registry.ebench.ids import EBENCH_TASK_NAMES
from manipgym.registry.ebench.versions import VERSIONS, Version

Subset = Literal["long_horizon", "simple_pnp", "teleop_tasks"]
Role = Literal["object", "fixture", "appliance", "scenery"]


@dataclass(frozen=True)
class Item:
    """A prop in a task.

    Only objects are free to move. Objects and fixtures come in several instances. Scenery has no
    segmentation label, and no part in the goal.
    """

    name: str
    prop: Prop
    xy_m: tuple[float, float]
    spread_m: tuple[float, float] = (0, 0)
    """How far from `xy_m` it may be drawn, either way."""
    yaw_deg: Range = (0, 0)
    role: Role = "object"
    z_m: float | None = None
    """Of its underside, if that is not on the work surface."""
    on: str = ""
    """An earlier item, in whose frame `xy_m` and `z_m` are then given."""
    clearance_m: float = 0.01


def scenery(
    prop: Prop,
    x_m: float,
    y_m: float,
    yaw_deg: float = 0,
    *,
    spread_m: float = 0,
    z_m: float | None = None,
) -> Item:
    return Item("", prop, (x_m, y_m), (spread_m, spread_m), (yaw_deg, yaw_deg), "scenery", z_m)


on_floor = functools.partial(scenery, z_m=0)


@dataclass(frozen=True)
class Room:
    """The look of the training episodes."""

    surface: Paint
    floor: Paint
    wall_x_m: float = 2.4
    """Where the wall ahead stands."""


@dataclass(frozen=True, eq=False)
class EBenchTask:
    """One of EBench's 26 tasks, as `manipgym.tasks` lists them. `max_steps` is its budget."""

    name: str
    subset: Subset
    instructions: tuple[str, ...]
    """EBench's own, then our paraphrases."""
    max_steps: int
    surface_m: float = field(repr=False)
    room: Room = field(repr=False)
    items: tuple[Item, ...] = field(repr=False)
    stages: tuple[Stage, ...] = field(repr=False)
    rotating_places: tuple[str, ...] = field(default=(), repr=False)
    """Items that, in half of the episodes, each stand in the next one's place."""
    finger_friction: float = field(default=1.0, repr=False)
    version: Version = field(default=VERSIONS[0], repr=False)

    @property
    def task_id(self) -> int:
        """From 0 to 25, and the same in every id."""
        return EBENCH_TASK_NAMES.index(self.name)

    @property
    def instruction(self) -> str:
        """EBench's own wording."""
        return self.instructions[0]

    @property
    def is_mobile(self) -> bool:
        """Whether the robot has to drive."""
        return self.subset != "teleop_tasks"

    @property
    def track(self) -> str:
        """ "mobile_manip" or "table_top_manip"."""
        return "mobile_manip" if self.is_mobile else "table_top_manip"

    @property
    def control_hz(self) -> int:
        """Control steps a second."""
        return 30 if self.is_mobile else 60

    def __reduce__(self) -> tuple[Any, ...]:
        """By name, so that a copied env shares its scenes with the original."""
        from manipgym.registry.ebench.catalogue import task_named

        return task_named, (self.name, self.version.number)


class TaskList(list[EBenchTask]):
    """The tasks of one subset. `defaults` are the fields that most of them share."""

    def __init__(self, subset: Subset, **defaults: Any) -> None:
        self._subset, self._defaults = subset, defaults

    def add(self, name: str, *instructions: str, **fields: Any) -> None:
        """The first item is the furniture, whose lowest top is the work surface."""
        tops = (part for part in fields["items"][0].prop.parts if part.paint == SURFACE)
        fields["surface_m"] = round(float(min(top.vertices()[:, 2].max() for top in tops)), 6)
        self.append(EBenchTask(name, self._subset, instructions, **self._defaults | fields))
