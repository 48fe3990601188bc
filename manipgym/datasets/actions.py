"""Actions to the last bit. A dataset's own column is float32, and cannot hold EBench's commands."""

import numpy as np

from manipgym.envs.ebench.control import Command
from manipgym.envs.ebench.perturbing import command_from, flattened

_WIDTH = 41
"""That of the longest: a command with two poses."""


def packed(action: np.ndarray | Command) -> dict[str, np.ndarray]:
    values = flattened(action)
    return {
        "action": np.pad(values, (0, _WIDTH - len(values))),
        "action_size": np.array(len(values)),
        "is_command": np.array(isinstance(action, Command)),
    }


def unpacked(step: dict[str, np.ndarray]) -> np.ndarray | Command:
    values = np.array(step["action"][: step["action_size"]])
    return command_from(values) if step["is_command"] else values
