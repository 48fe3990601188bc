"""What a family has to say of its robot and goals for their events to be found."""

from collections.abc import Sequence
from typing import NamedTuple


class Hand(NamedTuple):
    body: str
    grip_m: Sequence[float]
    """The point between the fingertips, in the body's frame."""
    fingers: tuple[str, str]
    """Bodies on slide joints, which are shut at 0."""


class GoalPart(NamedTuple):
    """One thing that has to be done, as it stands now."""

    key: object
    """The same at every step."""
    bodies: Sequence[int]
    """What the robot has to carry, or to work."""
    is_met: bool
    is_due: bool = True
    """False while an earlier stage is open."""
    remaining_m: float | None = None
    """From the body to its place, seen from above, if it has one."""
