"""Actions to the last bit. A dataset's own column is float32, and cannot hold EBench's commands."""

import numpy as np

from manipgym.envs.ebench.control import Command

_WIDTH = 41
"""That of the longest: a command with two poses."""


def packed(action: np.ndarray | Command) -> dict[str, np.ndarray]:
    values = np.concatenate(action, axis=None) if isinstance(action, Command) else action
    return {
        "action": np.pad(values, (0, _WIDTH - len(values))),
        "action_size": np.array(len(values)),
        "is_command": np.array(isinstance(action, Command)),
    }


def unpacked(step: dict[str, np.ndarray]) -> np.ndarray | Command:
    values = np.array(step["action"][: step["action_size"]])
    if not step["is_command"]:
        return values
    arms, fingers, base, flags = np.split(values, [-9, -5, -2])
    shape = (2, 6) if len(arms) == 12 else (2, 4, 4)
    return Command(arms.reshape(shape), fingers.reshape(2, 2), base, *map(bool, flags))
