"""What a task can ask for. Objects are named as in the task; their origin is their middle."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

Range = tuple[float, float]
ANYWHERE = (-math.inf, math.inf)


@dataclass(frozen=True)
class Condition:
    subject: str
    target: str = ""

    def describe(self) -> str:
        words = [*filter(None, (self.subject, self.target))]
        words += [f"{name} {a:.3g} to {b:.3g}" for name, (a, b) in self._spans()]
        return f"{type(self).__name__}({', '.join(words)})"

    def _spans(self) -> Iterable[tuple[str, Range]]:
        return ()


class In(Condition):
    """At least half of the subject's surface is inside the target's convex hull."""


class On(Condition):
    """In it, or over it. As in EBench, hovering up to 0.1 m above it counts."""


@dataclass(frozen=True)
class InBox(Condition):
    """The subject's origin, along the world's axes, from the target's origin if there is one."""

    x_m: Range = ANYWHERE
    y_m: Range = ANYWHERE
    z_m: Range = ANYWHERE

    def _spans(self) -> Iterable[tuple[str, Range]]:
        spans = zip("xyz", (self.x_m, self.y_m, self.z_m), strict=True)
        return [(axis, span) for axis, span in spans if span != ANYWHERE]


@dataclass(frozen=True)
class JointsIn(Condition):
    """By the name of the subject's link."""

    ranges: tuple[tuple[str, Range], ...] = ()

    def _spans(self) -> Iterable[tuple[str, Range]]:
        return self.ranges


@dataclass(frozen=True)
class Tilted(Condition):
    """The angle between the subject's z axis and the target's, or else the world's."""

    degrees: Range = (0, 180)


@dataclass(frozen=True)
class Lifted(Condition):
    """Above where the subject started."""

    by_m: float = 0.001


@dataclass(frozen=True)
class Touching(Condition):
    within_m: float = 0.003


@dataclass(frozen=True)
class Centred(Condition):
    """On the target's z axis, with the subject's top this far above the target's top."""

    within_m: float = 0.005
    top_above_m: Range = ANYWHERE


@dataclass(frozen=True)
class Inserted(Condition):
    """Upright in the target's middle, with this share of its length below the target's top."""

    share: Range = (0.3, 1.0)
    within_m: float = 0.005
    max_tilt_deg: float = 15


@dataclass(frozen=True)
class Between(Condition):
    """Seen from above, on the line from the target to `other`, and maybe level with the target."""

    other: str = ""
    within_m: float = 0.005
    level_within_m: float = math.inf


@dataclass(frozen=True)
class Not:
    condition: Condition

    def describe(self) -> str:
        return f"not {self.condition.describe()}"


@dataclass(frozen=True)
class SubGoal:
    """Its flag is up once all its conditions have held, when sampled, for over `hold_steps`."""

    conditions: tuple[Condition | Not, ...]
    weight: float = 1.0
    check_every: int = 10
    hold_steps: int = 50
    latched: bool = False
    """Then a false sample does not clear the count."""

    def describe(self) -> str:
        return " and ".join(condition.describe() for condition in self.conditions)


Alternative = tuple[SubGoal, ...]
Stage = tuple[Alternative, ...]


def all_of(*sub_goals: Condition | Not | SubGoal) -> Stage:
    """A stage with one alternative. Stages add up to one with several."""
    return (tuple(goal if isinstance(goal, SubGoal) else SubGoal((goal,)) for goal in sub_goals),)


def one_stage(*sub_goals: Condition | Not | SubGoal) -> tuple[Stage]:
    return (all_of(*sub_goals),)
