"""Scripted policies. They read the simulator's state, but act only through `step`."""

import gymnasium as gym

from manipgym._util.imports import load
from manipgym.envs.base import base_of
from manipgym.experts.scripted import Expert


def expert(env: gym.Env) -> Expert:
    """Make a scripted policy for the episode that `env` has just been reset to.

    Call the result, with no arguments, for each next action. Its actions are the unwrapped env's,
    in its `control_mode`. When it has done what it can, it holds still and sets `is_done`.
    """
    base = base_of(env, "manipgym.expert")
    if base.benchmark.expert is None:
        raise ValueError(f"{base.benchmark.title} has no expert. Name another policy.")
    return load(base.benchmark.expert)(base)
