"""Groups of a vector env's members that start alike, as GRPO needs."""

from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from manipgym._util import choices


class RolloutGroups(VectorWrapper):
    """Each run of `group_size` members shares one seed, and so one start, bit for bit.

    What an env draws does not depend on its actions, so the members' n-th autoresets agree too.
    `groups` holds each member's group.
    """

    def __init__(self, env: VectorEnv, group_size: int) -> None:
        if not isinstance(env, VectorEnv):
            raise ValueError("RolloutGroups needs a vector env, such as gym.make_vec gives.")
        super().__init__(env)
        if env.num_envs % choices.at_least(1, "group_size", group_size):
            raise ValueError(
                f"{env.num_envs} envs make no whole groups of {group_size}. Change either number."
            )
        self.groups = np.arange(env.num_envs) // group_size
        self._generator = np.random.default_rng()

    def reset(  # type: ignore[override]
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Reset every member. Those of group g get `seed + g`, or a drawn seed plus g."""
        if seed is not None:
            self._generator = np.random.default_rng(choices.at_least(0, "seed", seed))
        elif "reset_mask" in (options or {}):  # these members go on to their group's next start
            return self.env.reset(options=options)
        else:
            seed = int(self._generator.integers(2**31))
        seeds: Any = [seed + group for group in self.groups.tolist()]
        return self.env.reset(seed=seeds, options=options)
