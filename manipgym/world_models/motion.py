"""Actions that ask for more, less or the opposite of some others, in any control mode."""

import numpy as np

from manipgym.envs.base import ManipulationEnv


def scaled_motion(env: ManipulationEnv, actions: np.ndarray, gain: float) -> np.ndarray:
    """Targets are scaled about the first. Grippers stay as they are, unless the gain is 0."""
    rows = actions.reshape(-1, actions.shape[-1]).astype(float)
    for name, where in env.action_spec.slices.items():
        is_change = env.control_mode == "relative" or (
            env.control_mode == "joint" and "base" in name
        )
        rest = 0 if is_change or "gripper" in name else rows[0, where].copy()
        if gain == 0 or not env.action_spec.is_grip[where.start]:
            rows[:, where] = rest + gain * (rows[:, where] - rest)
    return rows.reshape(actions.shape)


def sabotaged(env: ManipulationEnv, actions: np.ndarray) -> np.ndarray:
    """The opposite motion at the same height, with open hands."""
    result, highest = scaled_motion(env, actions, -1), env.action_spec.space().high
    for name, where in env.action_spec.slices.items():
        if env.action_spec.is_grip[where.start]:
            result[..., where] = -1 if "gripper" in name else highest[where]
        elif "axis_angle" in name:
            result[..., where] = actions[..., where]
        elif "position" in name:
            result[..., where.stop - 1] = actions[..., where.stop - 1]
    return result
