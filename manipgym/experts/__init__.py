"""Scripted policies. They read the simulator's state, but act only through `step`."""

from typing import Any

import gymnasium as gym

from manipgym.envs.base import base_of
from manipgym.envs.ebench.env import EBenchEnv
from manipgym.envs.libero.env import LiberoEnv
from manipgym.experts.lift2.expert import Lift2Expert
from manipgym.experts.panda.expert import PandaExpert
from manipgym.experts.scripted import Expert


def expert(env: gym.Env[Any, Any]) -> Expert:
    """A policy for the episode that has just been reset. Call it for each next action.

    Its actions are the unwrapped env's, in its `control_mode`. When it has done what it can, it
    holds still and sets `is_done`.
    """
    base = base_of(env, "manipgym.expert")
    if isinstance(base, EBenchEnv):
        return Lift2Expert(base)
    assert isinstance(base, LiberoEnv)
    return PandaExpert(base)
