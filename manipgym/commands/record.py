"""Turning a policy's episodes into a dataset."""

import argparse
import functools
import math
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm
from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.imports import refusing_quiet_exit
from manipgym.commands import terminal
from manipgym.datasets.episode_buffer import has_several_rates
from manipgym.datasets.episodes import Folder, copy_episodes, recorded_in
from manipgym.datasets.staging import reserve_seeds, staging_folder
from manipgym.envs.base import base_of
from manipgym.envs.options import MakeOptions, named_options
from manipgym.policies.actors import actor_of
from manipgym.policies.arguments import PolicyArgs
from manipgym.policies.loading import Policy, configured, env_keywords_for, load_policy
from manipgym.registry.ids import find_id
from manipgym.registry.libero.own_files import Paths
from manipgym.registry.libero.own_ids import id_for
from manipgym.runner.loop import Rules, play
from manipgym.runner.pool import results_of
from manipgym.wrappers import RecordEpisodes

_ATTEMPTS_PER_SUCCESS = 20


@dataclass(frozen=True)
class Recording:
    """What one call of `record` has added to a dataset."""

    root: Path
    episodes: int
    """How many were added. Fewer than asked for only if successes were too rare."""
    successes: int
    attempts: int
    frames: int


@named_options()
@refusing_quiet_exit("policy")
def record(
    env_id: Paths,
    out: Folder,
    *,
    episodes: int = 10,
    policy: str | Policy = "expert",
    policy_args: PolicyArgs | None = None,
    seed: int | None = None,
    action_noise: float = 0.0,
    successes_only: bool = False,
    lossless: bool = False,
    camera_keys: str | None = None,
    workers: int = 1,
    **keywords: Unpack[MakeOptions],
) -> Recording:
    """Play a policy's episodes, and add them to a LeRobot dataset, as in docs/datasets.md.

    Args:
        env_id: An id, or your own BDDL files or folders of them, as in docs/own_problems.md.
        out: The dataset's folder, which may be new.
        episodes: How many to add.
        policy: "expert", "random", "module:attr", "lerobot:PATH", "vla-eval://host:port" or
            "ws://host:port"; in Python, also the policy.
        policy_args: Keyword arguments for the policy's class or function, such as seed=3.
        seed: The first episode's; the others count up. By default after the highest in `out`.
        action_noise: The standard deviation of noise that is added to all but the grippers.
        successes_only: Keep only episodes that succeed, and go on until there are enough.
        lossless: Keep every bit of the frames.
        camera_keys: The names of lift2's videos: "lerobot", which LeRobot trains on (the default
            on -v1 ids), or "ebench", as in EBench's own dataset (the default on -v0 ids).
        workers: How many processes play. The dataset does not depend on it.
        **keywords: For `gym.make`.
    """
    registered = find_id(id_for(env_id, keywords.pop("bddl_file", None)))
    root = Path(out).expanduser()
    episodes, policy = choices.at_least(1, "episodes", episodes), configured(policy, policy_args)
    wanted = env_keywords_for(policy, registered.benchmark.family, keywords)
    with registered.make(**wanted) as env:
        base = base_of(env, "record")
        if not 0 <= action_noise < math.inf or (action_noise and base.control_mode != "relative"):
            raise ValueError("action_noise must be 0 or more, and needs control_mode='relative'.")
        by_rate, resolved = has_several_rates(base.tasks), wanted | base.keywords()
    seed = None if seed is None else choices.at_least(0, "seed", seed)
    count = episodes * (_ATTEMPTS_PER_SUCCESS if successes_only else 1)
    options = {"successes_only": successes_only, "lossless": lossless, "camera_keys": camera_keys}
    kept, attempts = [], 0
    with (
        staging_folder(root) as folder,
        results_of(
            _RecordingWork(registered.name, resolved, policy, action_noise, folder, options),
            reserve_seeds(folder, functools.partial(_seeds_for, root, seed, count)),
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


def _seeds_for(root: Path, first: int | None, count: int, reserved: list[range]) -> range:
    stored = [episode.summary["final_info"]["episode_seed"] for episode in recorded_in(root)]
    taken = reserved + [range(seed, seed + 1) for seed in stored]
    if first is None:
        first = max((seeds.stop for seeds in taken), default=0)
    elif any(seeds.start < first + count and first < seeds.stop for seeds in taken):
        warnings.warn(
            f"{root} has episodes with seeds from {first} on, or is being given some. With the "
            "same settings, these will be duplicates. Leave the seed out to get new ones.",
            stacklevel=2,
        )
    return range(first, first + count)


@dataclass
class _RecordingWork:
    """Records one episode into a dataset of its own, to be added in its turn."""

    env_id: str
    keywords: dict[str, Any]
    policy: str | Policy
    action_noise: float
    folder: Path
    options: dict[str, Any]

    def __call__(self, seed: int) -> Path:
        staged, generator = self.folder / str(seed), np.random.default_rng([seed, 2])

        def disturb(action: np.ndarray) -> np.ndarray:
            if not self.action_noise or action.shape != self._noisy.shape:
                return action
            return (action + self._noisy * generator.normal(size=len(action))).clip(-1, 1)

        policy, env = self._policy, RecordEpisodes(self._env, staged, **self.options)
        try:
            first = env.reset(seed=seed)
            play(env, first, actor_of(policy, env, seed), Rules(disturbed=disturb))
        finally:
            env.end_episode()
        return staged

    @functools.cached_property
    def _policy(self) -> str | Policy:
        return load_policy(self.policy)

    @functools.cached_property
    def _env(self) -> gym.Env:
        return find_id(self.env_id).make(**self.keywords)

    @functools.cached_property
    def _noisy(self) -> np.ndarray:
        return self.action_noise * ~base_of(self._env, "record").action_spec.is_grip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("env_id", metavar="ID", nargs="+", help=terminal.ID_OR_FILES)
    terminal.add_options(parser, record, "out episodes policy policy_args action_noise")
    terminal.add_options(parser, record, "successes_only seed camera_keys")
    parser.add_argument("--steps", dest="max_episode_steps", type=int, help="A limit on steps.")
    terminal.add_options(parser, record, f"{terminal.FILTERS} init_states split control_mode")
    terminal.add_options(parser, record, f"reward_type pack {terminal.PICTURES} lossless workers")
    terminal.add_extensions(parser)


def run(episodes: int = 10, **arguments: Any) -> None:
    result = record(episodes=episodes, **terminal.on_every_core(arguments))
    terminal.print_fields(vars(result))
    if result.episodes < episodes:
        raise ValueError(
            f"Only {result.episodes} of {result.attempts} attempts succeeded. Use less noise or "
            "another policy, or leave out --successes-only."
        )
