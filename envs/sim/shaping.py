"""How far a goal has come, from 0 to 1, in terms that all families share.

No stage reaches 1, which is left for a goal that holds.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import mujoco
import numpy as np

from manipgym.envs.scene.scene import Scene

_DISTANCE_SCALE_M = 0.25


class Progress(NamedTuple):
    lasting: float
    """What stays when the hand leaves."""
    by_hand: float = 0.0


HOLDS = Progress(1.0)


def carrying(reach_m: float, is_grasped: bool, remaining_m: float) -> Progress:
    """Reach, grasp and carry. Letting go loses nothing if the goal then holds."""
    by_hand = 0.45 if is_grasped else 0.25 * _closeness(reach_m)
    return Progress(0.45 * _closeness(remaining_m), by_hand)


def working(reach_m: float, remaining_share: float) -> Progress:
    """Reach a handle, and move its joint."""
    moved = 1 - min(max(remaining_share, 0), 1)
    return Progress(0.5 * moved, 0.4 * _closeness(reach_m))


def _closeness(distance_m: float) -> float:
    return math.exp(-distance_m / _DISTANCE_SCALE_M)


class Fingers:
    def __init__(self, model: mujoco.MjModel, hands: Sequence[tuple[str, str]]) -> None:
        """Each hand is the names of its two fingers' bodies."""
        owners = model.body_weldid[model.geom_bodyid]
        self._hands = [[owners == model.body(name).id for name in hand] for hand in hands]
        self._roots = model.body_rootid[model.geom_bodyid]

    def pinched(self, data: mujoco.MjData) -> set[int]:
        """The root bodies that both fingers of a hand touch."""
        pairs, pinched = data.contact.geom, set()
        for hand in self._hands:
            first, second = (self._touched(pairs, finger) for finger in hand)
            pinched |= first & second
        return pinched

    def hold_something(self, data: mujoco.MjData, scene: Scene) -> bool:
        labels = {scene.labels[scene.body_labels[root]] for root in self.pinched(data)}
        return bool(labels - {"background", "robot"})

    def _touched(self, pairs: np.ndarray, finger: np.ndarray) -> set[int]:
        return set(self._roots[pairs[:, ::-1][finger[pairs]]].tolist())
