"""How the versions of the proxy differ. A task carries its version, and all else asks that."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Version:
    """The defaults are version 0's, which never changes."""

    number: int = 0
    is_solid: bool = False
    """Whether the robot's body and the furniture collide, and IK keeps an arm off itself."""
    has_shapes: bool = False
    """Whether an object's instances differ in shape, beside size and colour."""
    has_two_handed_experts: bool = False
    dimensions: tuple[str, ...] = ()
    """Those of LIBERO-plus's seven that it has beside the four visual ones."""
    camera_keys: str = "ebench"
    """What a recording's videos are named after, unless the user says."""
    item_changes: Mapping[str, Mapping[str | int, Mapping[str, Any]]] = field(default_factory=dict)
    """By task, then by an item's name or scenery's index: fields that differ from the task's."""

    @property
    def mark(self) -> dict[str, int]:
        """For `info` and all that is stored. What has no mark is of version 0."""
        return {"version": self.number} if self.number else {}


# These tables reached into the robot's shoulders, which end at x = 0.27 m.
_CLEAR_OF_THE_ROBOT: dict[str, dict[str | int, dict[str, Any]]] = {
    "bottle": {0: {"xy_m": (0.83, 0.1)}, "basket": {"xy_m": (0.39, 0.56)}},
    "dish": {0: {"xy_m": (0.78, 0.17)}, "small_basket": {"xy_m": (0.48, -0.23)}},
    "put_glass_in_glassbox": {0: {"xy_m": (0.835, 0.1)}},
    "tighten_nut": {0: {"xy_m": (0.61, -0.02)}},
}

VERSIONS = (
    Version(),
    Version(
        1,
        is_solid=True,
        has_shapes=True,
        has_two_handed_experts=True,
        dimensions=("robot", "language", "layout"),
        camera_keys="lerobot",
        item_changes=_CLEAR_OF_THE_ROBOT,
    ),
)
"""By number."""
