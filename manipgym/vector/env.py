"""A vector env on threads. Physics and drawing release the GIL, and scenes' assets are shared."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import create_empty_array, iterate
from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.arrays import as_array
from manipgym._util.cores import MAX_WORKERS, core_count
from manipgym.envs.base import base_of
from manipgym.envs.options import MakeOptions, named_options
from manipgym.envs.snapshot import Snapshot, checked
from manipgym.registry.ids import find_id
from manipgym.vector.batches import put_row, shrink_bounds
from manipgym.vector.threads import ParallelFor
from manipgym.wrappers.action_chunk import ActionChunk

Options = dict[str, Any]
Result = tuple[Any, list[dict[str, Any]]]
"""An env's observation, and its infos in the order of merging."""
Wrap = Callable[[gym.Env], gym.Env]


@named_options()
def make_vec(
    env_id: str,
    num_envs: int = 1,
    *,
    threads: int | None = None,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    chunk: int | None = None,
    wrappers: Sequence[Wrap] = (),
    copy: bool = True,
    **keywords: Unpack[MakeOptions],
) -> "ThreadVectorEnv":
    """Make a vector env that steps its envs on threads, with the same bits as `SyncVectorEnv`.

    Args:
        threads: How many. By default one for each core, and more if that evens out drawing.
        autoreset_mode: As in Gymnasium: "NextStep", "SameStep" or "Disabled".
        chunk: Put each env inside an `ActionChunk` of this size.
        wrappers: Functions that each wrap an env, innermost first.
        copy: If False, every call returns the same arrays of observations, filled anew.
        **keywords: For `gym.make`.
    """
    found, count = find_id(env_id), choices.between(1, MAX_WORKERS, "num_envs", num_envs)
    modes = {mode.value: mode for mode in AutoresetMode}
    named = getattr(autoreset_mode, "value", autoreset_mode)
    mode = modes[choices.choose("autoreset_mode", named, modes)]
    threads = None if threads is None else choices.at_least(1, "threads", threads)

    def make_one() -> gym.Env:
        env = functools.reduce(
            lambda env, wrap: wrap(env), wrappers, gym.make(found.name, **keywords)
        )
        return env if chunk is None else ActionChunk(env, chunk)

    return ThreadVectorEnv([make_one] * count, threads, copy, mode)


class ThreadVectorEnv(SyncVectorEnv):
    """What `make_vec` returns. When a call raises, even for Ctrl-C, no env is still moving."""

    def __init__(
        self, makers: list[Callable[[], Any]], threads: int | None, copy: bool, mode: AutoresetMode
    ) -> None:
        others = [functools.partial(_made_lean, maker) for maker in makers[1:]]
        super().__init__([*makers[:1], *others], copy=copy, autoreset_mode=mode)
        shrink_bounds(self.observation_space, batch_axes=1)
        self.env_fns = []  # closures, which cannot be pickled
        space = self.single_observation_space
        boxes = space.values() if isinstance(space, spaces.Dict) else [space]
        if any(box.shape is None for box in boxes):
            raise ValueError("make_vec needs arrays as observations. Use gym.make_vec for others.")
        draws = getattr(self.envs[0].unwrapped, "obs_type", "state") != "state"
        threads = threads or _thread_count(self.num_envs, draws)
        self._parallel = ParallelFor(self.num_envs, min(threads, self.num_envs))
        self._observations: Any = create_empty_array(space, self.num_envs)
        self._latest: list[Any] = [None] * self.num_envs
        self._has_ended = [False] * self.num_envs

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: Options | Sequence[Options | None] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Reset the envs, and return their observations and infos as batches.

        A number as `seed` gives env i that plus i. `seed` and `options` may also be lists with an
        entry for each env. The option `reset_mask` resets only the envs for which it is true.
        """
        if isinstance(seed, int | np.integer):
            seed = range(seed, seed + self.num_envs)
        seeds = self._for_each_env("seeds", [None] * self.num_envs if seed is None else seed)
        mask = np.ones(self.num_envs, bool)
        if options is None or isinstance(options, dict):
            if options and "reset_mask" in options:
                options = dict(options)
                mask = np.array(self._for_each_env("reset_mask", options.pop("reset_mask")), bool)
            options = [options] * self.num_envs
        each = self._for_each_env("options", options)
        if any(self._latest[i] is None for i in np.flatnonzero(~mask)):
            raise gym.error.ResetNeeded("Reset all the envs before using reset_mask.")

        def reset_one(i: int) -> Result:
            if not mask[i]:
                return self._latest[i], []
            observation, info = self.envs[i].reset(seed=seeds[i], options=each[i])
            self._has_ended[i] = False
            return observation, [info]

        return self._run(reset_one)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step every env with its row of `actions`. A bad action leaves all as they were."""
        each = self._checked_actions(actions)
        rewards = np.zeros(self.num_envs)
        terminated, truncated = np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool)

        def step_one(i: int) -> Result:
            env, infos = self.envs[i], []
            if not self._has_ended[i]:
                observation, rewards[i], is_terminated, is_truncated, info = env.step(each[i])
                if is_terminated or is_truncated:
                    terminated[i], truncated[i] = is_terminated, is_truncated
                    self._has_ended[i] = True
                if not (self._has_ended[i] and self.autoreset_mode == AutoresetMode.SAME_STEP):
                    return observation, [info]
                infos.append({"final_obs": observation, "final_info": info})
            observation, info = env.reset()
            self._has_ended[i] = False
            return observation, [*infos, info]

        batch, infos = self._run(step_one)
        return batch, rewards, terminated, truncated, infos

    def snapshot(self) -> list[Snapshot]:
        """Save each env's present moment, for `restore`."""
        return [base_of(env, "snapshot").snapshot() for env in self.envs]

    def restore(self, snapshots: Sequence[Snapshot]) -> None:
        """As each env's own, without drawing or telling wrappers. `reset` takes snapshots too."""
        each = [checked(snapshot) for snapshot in self._for_each_env("snapshots", snapshots)]
        for env, snapshot in zip(self.envs, each, strict=True):
            base_of(env, "restore").restore(snapshot)
        self._has_ended = [False] * self.num_envs

    def close_extras(self, **keywords: Any) -> None:
        """Close each env. Gymnasium's `close` calls this."""
        if hasattr(self, "envs"):  # also called on an env whose making has failed
            super().close_extras(**keywords)

    def _for_each_env(self, what: str, given: Any) -> list[Any]:
        if (count := len(given)) != self.num_envs:
            raise ValueError(f"Got {count} {what} for {self.num_envs} envs. Give one for each.")
        return list(given)

    def _checked_actions(self, actions: Any) -> Any:
        """All first, so that a bad one leaves every env as it was."""
        if any(self._has_ended) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise gym.error.ResetNeeded("An episode has ended. Reset it, with options' reset_mask.")
        if isinstance(self.action_space, spaces.Box):
            actions = as_array(actions)
            if not all(map(math.isfinite, actions.ravel().tolist())):
                raise ValueError(f"Actions are finite numbers of shape {self.action_space.shape}.")
        else:
            actions = list(iterate(self.action_space, actions))
        return self._for_each_env("actions", actions)

    def _run(self, work: Callable[[int], Result]) -> tuple[Any, dict[str, Any]]:
        """The thread that works on an env also writes its rows of the batch."""
        batch = self._observations
        if self.copy:
            batch = create_empty_array(self.single_observation_space, self.num_envs, np.empty)
        infos: list[list[Any]] = [[]] * self.num_envs

        def fill_row(i: int) -> None:
            self._latest[i], infos[i] = work(i)
            put_row(batch, i, self._latest[i])

        self._parallel.run(fill_row)
        merged: dict[str, Any] = {}
        for i, own in enumerate(infos):
            for info in own:
                merged = self._add_info(merged, info, i)
        return batch, merged


def _thread_count(count: int, draws: bool) -> int:
    """Steps that draw are long enough for the system to share the cores with the envs left over."""
    cores = core_count()
    return cores + count % cores if draws else cores


def _made_lean(maker: Callable[[], gym.Env]) -> gym.Env:
    env = maker()
    shrink_bounds(env.observation_space)
    if env.unwrapped.observation_space is not env.observation_space:
        shrink_bounds(env.unwrapped.observation_space)
    return env
