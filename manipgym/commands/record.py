"""Turning a policy's episodes into a dataset."""

import collections
import functools
import math
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm

from manipgym._util import choices
from manipgym.datasets.episode_buffer import has_several_rates
from manipgym.datasets.episodes import Folder, copy_episodes, recorded_in
from manipgym.datasets.staging import staging_folder
from manipgym.envs.base import base_of
from manipgym.policies.host import Policy, load_policy, play
from manipgym.registry.ids import canonical_id
from manipgym.registry.keywords import check_family_keywords
from manipgym.runner.workers import results_of
from manipgym.wrappers import RecordEpisodes

_ATTEMPTS_PER_SUCCESS = 20


@dataclass(frozen=True)
class Recording:
    root: Path
    episodes: int
    """How many were added. Fewer than asked for only if successes were too rare."""
    successes: int
    attempts: int
    frames: int


def record(
    env_id: str,
    out: Folder,
    *,
    episodes: int = 10,
    policy: str | Policy = "expert",
    seed: int | None = None,
    action_noise: float = 0.0,
    successes_only: bool = False,
    lossless: bool = False,
    workers: int = 1,
    **keywords: Any,
) -> Recording:
    """Add episodes to the dataset in `out`. The result does not depend on `workers`.

    Episodes take the seeds from `seed` up: by default, from after the highest that is there.
    `action_noise` is a standard deviation, added to all but the grippers. `keywords` go to
    `gym.make`.
    """
    env_id, root = canonical_id(env_id), Path(out).expanduser()
    episodes = choices.at_least(1, "episodes", episodes)
    check_family_keywords(env_id, keywords)
    with gym.make(env_id, **keywords) as env:
        base = base_of(env, "record")
        if not 0 <= action_noise < math.inf or (action_noise and base.control_mode != "relative"):
            raise ValueError("action_noise must be 0 or more, and needs control_mode='relative'.")
        by_rate, keywords = has_several_rates(base.tasks), keywords | base.keywords()
    if seed is None:
        seeds = (episode.summary["final_info"]["episode_seed"] for episode in recorded_in(root))
        seed = max(seeds, default=-1) + 1
    first = choices.at_least(0, "seed", seed)
    jobs = range(first, first + episodes * (_ATTEMPTS_PER_SUCCESS if successes_only else 1))
    options = {"successes_only": successes_only, "lossless": lossless}
    kept, attempts = [], 0
    with (
        staging_folder(root) as folder,
        results_of(
            _Player(env_id, keywords, policy, action_noise, folder, options),
            jobs,
            min(workers, episodes),
        ) as results,
        tqdm(total=episodes, unit="episode", disable=None) as bar,
    ):
        for staged in results:
            attempts += 1
            copy_episodes(found := recorded_in(staged), root, by_rate=by_rate)
            kept += [(episode.summary["is_success"], len(episode)) for episode in found]
            shutil.rmtree(staged)
            successes = sum(succeeded for succeeded, _ in kept)
            bar.set_postfix_str(f"{successes}/{attempts} succeeded")
            bar.update(len(found))
            if len(kept) == episodes:
                break
    return Recording(root, len(kept), successes, attempts, sum(length for _, length in kept))


@dataclass
class _Player:
    """Records one episode into a dataset of its own, to be added in its turn."""

    env_id: str
    keywords: dict[str, Any]
    policy: str | Policy
    action_noise: float
    folder: Path
    options: dict[str, bool]

    def __call__(self, seed: int) -> Path:
        staged, generator = self.folder / str(seed), np.random.default_rng([seed, 2])

        def disturb(action: np.ndarray) -> np.ndarray:
            if not self.action_noise or action.shape != self._noisy.shape:
                return action
            return (action + self._noisy * generator.normal(size=len(action))).clip(-1, 1)

        policy, env = self._policy, RecordEpisodes(self._env, staged, **self.options)
        try:
            collections.deque(play(policy, env, env.reset(seed=seed), disturb), maxlen=0)
        finally:
            env.end_episode()
        return staged

    @functools.cached_property
    def _policy(self) -> str | Policy:
        return load_policy(self.policy)

    @functools.cached_property
    def _env(self) -> gym.Env[Any, Any]:
        return gym.make(self.env_id, **self.keywords)

    @functools.cached_property
    def _noisy(self) -> np.ndarray:
        return self.action_noise * ~base_of(self._env, "record").action_spec.is_grip
