"""Scripted policies. They read the simulator's state, but act only through `step`."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym.envs.ebench.env import EBenchEnv
from manipgym.experts.lift2.expert import Lift2Expert


def expert(env: gym.Env[Any, Any]) -> Callable[[], np.ndarray]:
    """A policy for the episode that has just been reset. Call it for each next action.

    Its actions are in the env's `control_mode`. When it has done what it can, it holds still.
    """
    unwrapped = env.unwrapped
    if not isinstance(unwrapped, EBenchEnv):
        raise ValueError("Only the EBench ids have an expert. `manipgym list` shows them.")
    return Lift2Expert(unwrapped)
