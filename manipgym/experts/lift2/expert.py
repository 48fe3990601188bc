"""Running a task's plan, and putting its drive targets in the env's control mode."""

import contextlib
from collections.abc import Iterator

import numpy as np

from manipgym.envs import rotations
from manipgym.envs.ebench import kinematics
from manipgym.envs.ebench.control import BASE_STEP, BASE_UNITS, FINGER_SPEED_M_PER_S
from manipgym.envs.ebench.env import EBenchEnv
from manipgym.envs.ebench.robot import ARMS, BASE, FINGERS, SIDES
from manipgym.envs.spec import MAX_STEP_M, MAX_TURN_RAD
from manipgym.experts.lift2.plans import PLANS
from manipgym.experts.lift2.search import NoWayError
from manipgym.experts.lift2.skills import Skills


class Lift2Expert:
    def __init__(self, env: EBenchEnv) -> None:
        self._env, self._episode = env, env.episode
        self._space = env.action_spec.space()
        self._skills = Skills(self._episode)
        self._targets = self._follow_plan()
        self.is_done = False
        """Whether its plan has ended, or has met something that it cannot do."""

    def __call__(self) -> np.ndarray:
        if self._env.episode is not self._episode:
            raise ValueError(
                "The env has been reset. Call manipgym.expert(env) for the new episode."
            )
        action = self._action_towards(next(self._targets))
        return action.clip(self._space.low, self._space.high).astype(np.float32)

    def _follow_plan(self) -> Iterator[np.ndarray]:
        with contextlib.suppress(NoWayError):
            yield from PLANS[self._episode.task.name](self._skills)
            yield from self._skills.rest()
        self.is_done = True
        while True:
            yield self._skills.motion.targets

    def _action_towards(self, wanted: np.ndarray) -> np.ndarray:
        present, mode = self._episode.controller.targets, self._env.control_mode
        base_step = (wanted - present)[BASE] / BASE_UNITS
        if mode == "joint":
            return np.concatenate([wanted[BASE.stop :], base_step])
        parts = []
        for side in SIDES:
            pose = kinematics.forward(wanted[ARMS[side]])
            if mode == "absolute":
                parts += [pose[:3, 3], rotations.axis_angle_of(pose[:3, :3])]
            else:
                start = kinematics.forward(present[ARMS[side]])
                turn = rotations.axis_angle_of(pose[:3, :3] @ start[:3, :3].T)
                parts += [(pose - start)[:3, 3] / MAX_STEP_M, turn / MAX_TURN_RAD]
            closing_m = (present - wanted)[FINGERS[side]][:1]
            parts.append(closing_m * self._episode.task.control_hz / FINGER_SPEED_M_PER_S)
        return np.concatenate(
            [*parts, wanted[BASE] / BASE_UNITS if mode == "absolute" else base_step / BASE_STEP]
        )
