"""Running a task's plan, and putting its drive targets in the env's control mode."""

from collections.abc import Iterator

import numpy as np

from manipgym.envs.ebench.env import EBenchEnv
from manipgym.experts.lift2.plans import PLANS
from manipgym.experts.lift2.skills import Skills
from manipgym.experts.scripted import Expert


class Lift2Expert(Expert):
    def __init__(self, env: EBenchEnv) -> None:
        super().__init__(env)
        self._controller, self._plan_of_task = env.episode.controller, PLANS[env.episode.task.name]
        self._skills = Skills(env.episode)

    def _plan(self) -> Iterator[np.ndarray]:
        for part in (self._plan_of_task(self._skills), self._skills.rest()):
            yield from map(self._action_towards, part)

    def _holding_still(self) -> np.ndarray:
        return self._action_towards(self._skills.motion.targets)

    def _action_towards(self, wanted: np.ndarray) -> np.ndarray:
        return self._controller.action_between(self._controller.targets, wanted, self._control_mode)
