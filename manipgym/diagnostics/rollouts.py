"""Cutting a window, and a branch that goes wrong, out of a simulated episode."""

import functools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.envs.snapshot import Snapshot
from manipgym.policies.actors import following
from manipgym.runner.loop import Rules, play
from manipgym.world_models.context import Moment
from manipgym.world_models.motion import sabotaged
from manipgym.world_models.pixels import masked_mean, ssim_map
from manipgym.world_models.windows import Window, film_context, film_future

PHASES = ("reach", "grasp", "carry", "release")
_GOLDEN_SHARE = (math.sqrt(5) - 1) / 2
_SETBACK = 0.05
"""How much less progress makes a branch a failure."""


class Cut(NamedTuple):
    horizon: int
    stride: int
    context_frames: int
    camera: str | None
    seed: int
    joint_cameras: Sequence[str] | bool = ()
    """Those whose past a model wants too. True stands for all."""
    rollouts: int | None = None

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
        ends = [w.infos[-1]["progress"] for w in (self.window, self.branch) if w and w.infos]
        return len(ends) == 2 and ends[0] - ends[1] > _SETBACK

    @functools.cached_property
    def copy_curve(self) -> np.ndarray:
        """`ssim_moving` of copying the last frame, by which the usable window is measured."""
        window = self.window
        if not window.moving.size:  # it holds latents
            return np.full(len(window.frames), np.nan)
        maps = (ssim_map(window.context.frames[-1], true) for true in window.frames)
        return np.array([*map(masked_mean, maps, window.moving)])


@dataclass(frozen=True)
class EnvRecipe:
    """Gives each process its own env, and the same one every time."""

    env_id: str
    keywords: dict[str, Any] = field(compare=False)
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
    """An episode's actions and states."""

    def __init__(self, recipe: EnvRecipe) -> None:
        self._recipe, self._env = recipe, recipe()
        self.actions: list[np.ndarray] = []
        self._states = [self._env.snapshot()]
        self._holding = [self._env.episode.is_holding()]

    def extend(self, actions: Iterable[np.ndarray]) -> None:
        rules = Rules(stops_at_end=False, observes="never", on_step=self._note_step)
        self.actions += play(self._env, (None, {}), following(actions), rules).actions

    def _note_step(self, _: None) -> None:
        self._states.append(self._env.snapshot())
        self._holding.append(self._env.episode.is_holding())

    def rollout(self, first: int, cut: Cut) -> Rollout:
        env, (*states, present) = self._env, self._states[: first + 1]
        moment, past = Moment(self._recipe, present), self.actions[:first]
        camera = env.rig.named(cut.camera)
        context = film_context(
            camera, cut.context_frames, cut.stride, states, past, moment, cut.joint_cameras
        )
        actions = np.reshape(self.actions[first : first + cut.steps], (cut.horizon, cut.stride, -1))
        actions = actions.astype(np.float32)  # the truth is of the very actions that a model gets
        facts = _facts(env, present) | {"phases": self._phases(first, first + cut.steps)}
        window = film_future(context, actions)
        branch = film_future(context, sabotaged(env, actions).astype(np.float32))
        return Rollout(window, facts, env.metadata["render_fps"] / cut.stride, branch)

    def _phases(self, first: int, last: int) -> list[str]:
        holding = np.array(self._holding[first : last + 1], int)
        changes = np.diff(holding)
        occurs = (0 in holding, 1 in changes, 1 in holding, -1 in changes)
        return [phase for phase, is_there in zip(PHASES, occurs, strict=True) if is_there]


def unsimulated_facts(task: str, first_step: int, info: dict[str, Any]) -> dict[str, Any]:
    return {"task": task, "dimension": "none", "first_step": first_step, "info": info, "phases": []}


def _facts(env: ManipulationEnv, snapshot: Snapshot) -> dict[str, Any]:
    info, task = snapshot.info, env.episode.task
    own = str(info.get("category", info.get("axis", "none")))
    composed = list(env.episode.perturbations.active)
    return {
        "task": getattr(task, "base_name", task.name),
        "dimension": "+".join(dict.fromkeys([own] * (own != "none") + composed)) or "none",
        "first_step": snapshot.step,
        "info": info,
    }
