"""Running a task's plan, and putting its drive targets in the env's control mode."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from manipgym.envs.ebench.env import EBenchEnv
from manipgym.experts.lift2 import plans, plans_v1
from manipgym.experts.lift2.skills import Skills
from manipgym.experts.lift2.two_handed import TwoHandedSkills
from manipgym.experts.scripted import Expert


class Lift2Expert(Expert):
    def __init__(self, env: EBenchEnv) -> None:
        super().__init__(env)
        task, self._controller = env.episode.task, env.episode.controller
        self._task_plan, kind = getattr(plans, task.name), Skills
        if task.version.has_two_handed_experts and hasattr(plans_v1, task.name):
            self._task_plan, kind = getattr(plans_v1, task.name), TwoHandedSkills
        self._skills = kind(env.episode)

    def _plan(self) -> Iterator[np.ndarray]:
        for part in (self._task_plan(self._skills), self._skills.rest()):
            yield from map(self._action_towards, part)

    def _hold_still(self) -> Iterator[np.ndarray]:
        return map(self._action_towards, repeat(self._skills.motion.targets))

    def _action_towards(self, wanted: np.ndarray) -> np.ndarray:
        return self._controller.action_between(self._controller.targets, wanted, self._control_mode)
