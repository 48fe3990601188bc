"""Moving the drive targets smoothly, one control step at a time."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from manipgym.envs.ebench.control import FINGER_SPEED_M_PER_S
from manipgym.envs.ebench.robot import ARMS, BASE, DRIVE_COUNT, FINGER_INDICES
from manipgym.experts.lift2.configurations import Configuration, hand_pose, reaching, with_opening
from manipgym.experts.poses import shifted

Steps = Iterator[Configuration]
"""The targets for each control step of a motion."""

# Mean speeds, in m/s and rad/s. A motion peaks at one and a half times these.
_SPEEDS = np.zeros(DRIVE_COUNT)
_SPEEDS[BASE], _SPEEDS[FINGER_INDICES] = 0.29, FINGER_SPEED_M_PER_S / 1.5
for _arm in ARMS.values():
    _SPEEDS[_arm] = (1.2, 1.2, 1.2, 1.6, 1.6, 2.2)
_SHORTEST_S = 0.2


class Motion:
    def __init__(self, targets: Configuration, control_hz: int) -> None:
        self.targets, self._control_hz = targets.copy(), control_hz

    def wait(self, seconds: float) -> Steps:
        yield from [self.targets] * round(seconds * self._control_hz)

    def follow(self, path: Callable[[float], Configuration | None], seconds: float) -> Steps:
        """`path` takes the share of the way. Where it gives nothing, the robot waits."""
        count = math.ceil(max(seconds, _SHORTEST_S) * self._control_hz)
        for share in np.linspace(0, 1, count + 1)[1:]:
            if (config := path(share * share * (3 - 2 * share))) is not None:
                self.targets = config
            yield self.targets

    def trace(self, side: str, path: Callable[[float], np.ndarray], seconds: float) -> Steps:
        """As `follow`, for a path of one hand's poses."""
        return self.follow(lambda share: reaching(self.targets, side, path(share)), seconds)

    def go(self, goal: Configuration) -> Steps:
        """Straight in the space of joints."""
        start = self.targets
        if (seconds := (np.abs(goal - start) / _SPEEDS).max()) > 1e-4:
            yield from self.follow(lambda share: start + share * (goal - start), seconds)

    def slide(self, side: str, offset: np.ndarray, speed_m_per_s: float = 0.15) -> Steps:
        """Straight in the world, without turning the hand."""
        start = hand_pose(self.targets, side)
        seconds = float(np.linalg.norm(offset)) / speed_m_per_s
        yield from self.trace(side, lambda share: shifted(start, share * offset), seconds)

    def slide_to(self, side: str, goal: Configuration, speed_m_per_s: float = 0.15) -> Steps:
        offset = (hand_pose(goal, side) - hand_pose(self.targets, side))[:3, 3]
        yield from self.slide(side, offset, speed_m_per_s)

    def set_opening(self, side: str, opening_m: float) -> Steps:
        return self.go(with_opening(self.targets, side, opening_m))
