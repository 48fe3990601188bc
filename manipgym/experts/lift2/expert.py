"""Running a task's plan, and putting its drive targets in the env's control mode."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from manipgym.envs.ebench.env import EBenchEnv
from manipgym.experts.lift2 import plans
from manipgym.experts.lift2.skills import Skills
from manipgym.experts.scripted import Expert


class Lift2Expert(Expert):
    def __init__(self, env: EBenchEnv) -> None:
        super().__init__(env)
        self._controller, self._skills = env.episode.controller, Skills(env.episode)

    def _plan(self) -> Iterator[np.ndarray]:
        plan = getattr(plans, self._episode.task.name)
        for part in (plan(self._skills), self._skills.rest()):
            yield from map(self._action_towards, part)

    def _hold_still(self) -> Iterator[np.ndarray]:
        return map(self._action_towards, repeat(self._skills.motion.targets))

    def _action_towards(self, wanted: np.ndarray) -> np.ndarray:
        return self._controller.action_between(self._controller.targets, wanted, self._control_mode)
