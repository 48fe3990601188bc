"""Playing an evaluation's episode on a world model's frames."""

from typing import Any

import numpy as np
from gymnasium import spaces

from manipgym.envs.base import ManipulationEnv
from manipgym.envs.perturb.disturbances import FULL_STEP
from manipgym.world_models.predictor import STATE
from manipgym.wrappers import Imagine

_PARTING_SHARE = 0.1


def imagined(env: ManipulationEnv, model: Any) -> Imagine:
    """The robot's own readings stay true, unless the model predicts them."""
    space = env.observation_space
    keys: list[str] = list(space.spaces) if isinstance(space, spaces.Dict) else []
    if not keys or any(not key.startswith("image_") and key != STATE for key in keys):
        raise ValueError(
            "A world model predicts images, and the policy would see more of the true scene. Use "
            "obs_type pixels or pixels_agent_pos, without depth and segmentation."
        )
    is_true = STATE in keys and not getattr(model, "predicts_state", False)
    return Imagine(env, model, true_keys=[STATE] * is_true)


def parting_step(env: ManipulationEnv, actions: np.ndarray, others: np.ndarray) -> int | None:
    """How many steps pass before two episodes' actions are a tenth of a full step apart."""
    count, spec = min(len(actions), len(others)), env.action_spec
    full_step = np.where(spec.is_grip, spec.space().high, np.min(FULL_STEP[env.control_mode]))
    is_apart = (np.abs(actions[:count] - others[:count]) > _PARTING_SHARE * full_step).any(axis=1)
    return int(is_apart.argmax()) if is_apart.any() else None
