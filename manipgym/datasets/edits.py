"""The edits that a user made during a recorded episode: noting them, and making them again."""

import warnings
from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from manipgym._util.files import check_format
from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.envs.sim.model_edits import NO_EDIT, Edits, changed, changes, check_edit, read

FORMAT_VERSION = 1
_STATE = "mujoco_state"
"""Among the model's fields, this stands for the rest of `data`, such as applied forces."""


class EditLog:
    """Edits to joints are not its job: those start a new episode."""

    def __init__(self, env: ManipulationEnv) -> None:
        self._env, self._state = env, env.episode.sim.state()
        self._in_model: Edits = {}
        self.by_step: dict[int, Edits] = {}
        """Those made before that step of the episode, each in place of its field's earlier ones."""

    def after_step(self) -> None:
        self._state = self._env.episode.sim.state()

    def before_step(self) -> bool:
        """Note what has been edited since the last step, and return whether anything has."""
        sim, earlier = self._env.episode.sim, self._in_model
        if not (sim.may_be_edited or earlier):
            return False
        self._in_model = sim.edits()
        new = {
            name: edit
            for name, edit in (dict.fromkeys(earlier, NO_EDIT) | self._in_model).items()
            if edit.tobytes() != earlier.get(name, NO_EDIT).tobytes()
        }
        for name, edit in new.items():
            try:
                check_edit(sim.model, name, edit)
            except ValueError as error:
                warnings.warn(
                    f"This episode is recorded, but will not replay: {error}", stacklevel=1
                )
        if len(edit := changes(self._state, sim.state())):
            new[_STATE] = edit
        if new:
            self.by_step[self._env.episode.step] = new
        return bool(new)

    def write(self, path: Path) -> None:
        arrays: dict[str, Any] = {
            f"{step}/{name}": edit
            for step, edits in self.by_step.items()
            for name, edit in edits.items()
        }
        np.savez_compressed(path, format_version=FORMAT_VERSION, **arrays)


def read_edits(path: Path) -> dict[int, Edits]:
    by_step: dict[int, Edits] = {}
    with np.load(path) as file:
        arrays = dict(file)
    check_format(path, int(arrays.pop("format_version")), FORMAT_VERSION)
    for key, edit in arrays.items():
        step, _, name = key.partition("/")
        by_step.setdefault(int(step), {})[name] = edit.astype(float).reshape(-1, 2)
    return by_step


class EditAgain(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Makes the edits in a recorded episode's file, each before the step that it came before."""

    def __init__(self, env: gym.Env, path: str) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, path=path)
        gym.Wrapper.__init__(self, env)
        self._base, self._by_step = base_of(env, "A replay"), read_edits(Path(path))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        now, due = self._base.episode.step, Edits()
        for step, edits in sorted(self._by_step.items()):
            if step <= now:  # a snapshot holds the earlier edits to `data`
                due |= {name: edit for name, edit in edits.items() if name != _STATE or step == now}
        return self._observe_with(due) if due else observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if due := self._by_step.get(self._base.episode.step):
            observation = self._observe_with(due)
        return observation, reward, terminated, truncated, info

    def _observe_with(self, edits: Edits) -> Any:
        sim = self._base.episode.sim
        sim.allow_edits()
        for name, edit in edits.items():
            if name != _STATE:
                check_edit(sim.model, name, edit)
            present = sim.state() if name == _STATE else read(sim.model, name)
            if not np.isin(edit[:, 0], np.arange(present.size)).all():
                raise ValueError(f"The recorded edits to {name} do not fit this scene.")
            if name == _STATE:
                sim.set_state(changed(present, edit))
            else:
                sim.edit({name: edit})
        sim.judge_again()
        return self._base.observe()
