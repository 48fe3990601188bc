"""Cutting a window, and a branch that goes wrong, out of a simulated episode."""

import dataclasses
import functools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.envs.snapshot import Snapshot
from manipgym.policies.actors import following
from manipgym.runner.loop import Rules, play
from manipgym.world_models.context import Moment
from manipgym.world_models.motion import sabotaged
from manipgym.world_models.scoring import copy_curve
from manipgym.world_models.windows import Window, film_context, film_future, past_of

PHASES = ("reach", "grasp", "carry", "release")
_CHECKPOINT_STEPS = 64
_GOLDEN_SHARE = (math.sqrt(5) - 1) / 2
_SETBACK = 0.05
"""How much less progress makes a branch a failure."""


class Cut(NamedTuple):
    horizon: int
    stride: int
    context_frames: int
    camera: str | None
    seed: int

    @property
    def steps(self) -> int:
        return self.horizon * self.stride

    def share(self, number: int) -> float:
        """How far through its episode a rollout lies. Any run of numbers spreads evenly."""
        return (np.random.default_rng(self.seed).random() + number * _GOLDEN_SHARE) % 1


@dataclass(frozen=True, eq=False)
class Rollout:
    window: Window
    facts: dict[str, Any]
    """With `task`, by which the bootstrap is stratified, and `dimension`."""
    fps: float
    branch: Window | None = None
    """From the same moment, under other actions."""

    @property
    def branch_fails(self) -> bool:
        """By the task's own goal."""
        ends = [
            window.infos[-1]["progress"]
            for window in (self.window, self.branch)
            if window and window.infos
        ]
        return len(ends) == 2 and ends[0] - ends[1] > _SETBACK

    @functools.cached_property
    def copy_curve(self) -> np.ndarray:
        return copy_curve(self.window)


@dataclass(frozen=True)
class EnvRecipe:
    """Gives each process its own env, and the same one every time."""

    env_id: str
    keywords: dict[str, Any] = dataclasses.field(compare=False)
    identity: str

    @classmethod
    def of(cls, env_id: str, env: ManipulationEnv, given: dict[str, Any]) -> "EnvRecipe":
        """With the env's cameras but the state as observation, so that a reset draws nothing."""
        keywords = {name: value for name, value in given.items() if value is not None}
        keywords |= env.keywords() | env.rig.keywords()
        keywords |= {"obs_type": "state", "depth": False, "segmentation": False}
        return cls(env_id, keywords, repr(keywords))

    def __call__(self) -> ManipulationEnv:
        return _env_of(self)


@functools.lru_cache(maxsize=2)
def _env_of(recipe: EnvRecipe) -> ManipulationEnv:
    return base_of(gym.make(recipe.env_id, **recipe.keywords), "diagnose")


class Trajectory:
    """An episode's actions, and enough of its states to get back to any step."""

    def __init__(self, recipe: EnvRecipe) -> None:
        self._recipe, self._env = recipe, recipe()
        self.actions: list[np.ndarray] = []
        self._checkpoints = [self._env.snapshot()]
        self._holding = [self._env.episode.is_holding()]

    def extend(self, actions: Iterable[np.ndarray]) -> None:
        rules = Rules(stops_at_end=False, observes="never", on_step=self._note_step)
        self.actions += play(self._env, (None, {}), following(actions), rules).actions

    def _note_step(self, _: None) -> None:
        if len(self._holding) % _CHECKPOINT_STEPS == 0:
            self._checkpoints.append(self._env.snapshot())
        self._holding.append(self._env.episode.is_holding())

    def rollout(self, first: int, cut: Cut) -> Rollout:
        env, earliest = self._env, max(first - (cut.context_frames - 1) * cut.stride, 0)
        states, size = self._states(earliest, first), len(self.actions[0])
        past = past_of(
            states, self.actions[earliest:], first - earliest, cut.context_frames, cut.stride, size
        )
        context = film_context(Moment(self._recipe, states[-1]), env.rig.named(cut.camera), *past)
        actions = np.reshape(
            self.actions[first : first + cut.steps], (cut.horizon, cut.stride, size)
        )
        facts = _facts(env, states[-1]) | {"phases": self._phases(first, first + cut.steps)}
        rollout = Rollout(
            film_future(context, actions), facts, env.metadata["render_fps"] / cut.stride
        )
        wrong = sabotaged(env, actions).astype(np.float32)
        return dataclasses.replace(rollout, branch=film_future(context, wrong))

    def _states(self, first: int, last: int) -> list[Snapshot]:
        checkpoint = first // _CHECKPOINT_STEPS
        moment = Moment(self._env, self._checkpoints[checkpoint])
        actions = np.array(self.actions[checkpoint * _CHECKPOINT_STEPS : last])
        run = moment.frames_along(moment.fork(), actions[:, None])
        return [moment.snapshot, *(episode.snapshot() for episode in run)][first - last - 1 :]

    def _phases(self, first: int, last: int) -> list[str]:
        holding = np.array(self._holding[first : last + 1], int)
        occurs = (
            not holding.all(),
            (np.diff(holding) > 0).any(),
            holding.any(),
            (np.diff(holding) < 0).any(),
        )
        return [phase for phase, is_there in zip(PHASES, occurs, strict=True) if is_there]


def _facts(env: ManipulationEnv, snapshot: Snapshot) -> dict[str, Any]:
    info, task = snapshot.info, env.episode.task
    own = str(info.get("category", info.get("axis", "none")))
    composed = [name for name, value in vars(env.episode.perturbations).items() if value]
    return {
        "task": getattr(task, "base_name", task.name),
        "dimension": "+".join(dict.fromkeys([own] * (own != "none") + composed)) or "none",
        "first_step": snapshot.step,
        "info": info,
    }
