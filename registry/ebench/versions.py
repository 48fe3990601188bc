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
    item_changes: Mapping[str, Mapping[str, Mapping[str, Any]]] = field(default_factory=dict)
    """By task and then by item: the fields of `Item` that are not as the task declares them."""

    @property
    def mark(self) -> dict[str, int]:
        """For `info` and all that is stored. What has no mark is of version 0."""
        return {"version": self.number} if self.number else {}


VERSIONS = (
    Version(),
    Version(
        1,
        is_solid=True,
        has_shapes=True,
        has_two_handed_experts=True,
        camera_keys="lerobot",
    ),
)
"""By number."""
