"""Where rollouts come from: a policy, our recordings, a LeRobot dataset or worldproof's."""

import contextlib
import functools
import itertools
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym.datasets.episodes import RecordedEpisode, recorded_in
from manipgym.datasets.layout import INFO_FILE
from manipgym.diagnostics.lerobot_rollouts import LeRobotRollouts
from manipgym.diagnostics.rollouts import Cut, EnvRecipe, Rollout, Trajectory
from manipgym.diagnostics.worldproof_rollouts import Shelf, WorldproofRollouts
from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.experts import expert
from manipgym.policies.actors import actor_of
from manipgym.policies.loading import Policy, built_in_named, env_keywords_for, load_policy
from manipgym.registry.held_out import evenly_shuffled
from manipgym.registry.ids import RegisteredId, find_id
from manipgym.runner.loop import Rules, play
from manipgym.world_models.motion import scaled_motion

_DEFAULT_SIDE = 128
LEAST_SIDE = 16
_Actions = tuple[Iterable[np.ndarray], Callable[[], np.ndarray]]
"""Those of an episode, and what gives further ones that hold still."""


def rollouts_of(
    source: str | os.PathLike[str],
    cut: Cut,
    keywords: dict[str, Any],
    policy: str | Policy = "expert",
    shelf: Shelf | None = None,
) -> Callable[[int], Rollout]:
    """A function from a rollout's number to the rollout, which worker processes can be given."""
    folder = Path(source).expanduser()
    recorded = recorded_in(folder)
    if not (recorded or shelf or (folder / INFO_FILE).exists()):
        return _PlayedRollouts(_id_named(source), cut, keywords, policy)
    allowed = () if shelf else ("image_size", "renderer")
    unknown = sorted(set(keywords) - set(allowed)) + ["policy"] * (
        built_in_named(policy) != "expert"
    )
    if unknown:
        raise ValueError(f"A dataset's episodes are as they were recorded. Leave out {unknown}.")
    if shelf:
        return WorldproofRollouts(shelf, cut)
    if not recorded:
        return LeRobotRollouts(folder, cut, keywords.get("image_size"))
    long_enough = [episode for episode in recorded if len(episode) >= cut.steps]
    if not long_enough:
        raise ValueError(f"No episode in {source} has {cut.steps} steps. Use a shorter horizon.")
    if any(episode.summary["is_edited"] for episode in long_enough):
        warnings.warn(f"{source} has edited episodes. They are run without edits.", stacklevel=1)
    order = np.random.default_rng(cut.seed).permutation(len(long_enough))
    return functools.partial(
        _recorded_rollout, [long_enough[index] for index in order[: cut.rollouts]], cut, keywords
    )


def _id_named(source: str | os.PathLike[str]) -> RegisteredId:
    path = Path(source).expanduser()
    if isinstance(source, str) and (
        source in gym.registry or not (os.sep in source or path.exists())
    ):
        return find_id(source)
    if path.suffix.lower() in (".hdf5", ".h5") or any(path.glob("*.hdf5")):
        raise ValueError(
            f"{source} is in HDF5. If that is LIBERO's, make a recording of it with "
            f"`manipgym import {source} --out ROOT`, and diagnose ROOT."
        )
    with contextlib.suppress(ValueError):
        return find_id(str(source))  # a folder that merely has an id's name
    cure = "Name an id, or a folder with one of those."
    if inner := next(path.glob(f"*/{INFO_FILE}"), None):
        cure = f"{inner.parents[1]} is one."
    lack = f"it has no {INFO_FILE}, nor worldproof's manifest.json"
    raise ValueError(
        f"{source} is no LeRobot dataset: {lack if path.exists() else 'it is not there'}. {cure}"
    )


class _PlayedRollouts:
    def __init__(
        self, found: RegisteredId, cut: Cut, keywords: dict[str, Any], policy: str | Policy
    ) -> None:
        self.cut, self._policy = cut, policy
        self.step_limit = max(keywords.get("max_episode_steps") or 0, 0) or found.step_limit
        found.check_unwrapped("diagnose")
        keywords = env_keywords_for(policy, found.benchmark.family, keywords)
        keywords = {"image_size": found.keywords.get("image_size", _DEFAULT_SIDE)} | keywords
        self._name, self._keywords = found.name, keywords
        with found.make(**keywords) as env:
            base = _checked(env, cut)
            self.recipe = EnvRecipe.of(found.name, base, keywords)
            self.task_ids = [t.task_id for t in evenly_shuffled(found.name, base.tasks, cut.seed)]

    def __call__(self, number: int) -> Rollout:
        env, cut = self.recipe(), self.cut
        seed = int(np.random.SeedSequence([cut.seed, number]).generate_state(1)[0])
        options = {"task_id": self.task_ids[number % len(self.task_ids)]}
        env.reset(seed=seed, options=options)
        run = Trajectory(self.recipe)
        is_expert = built_in_named(self._policy) == "expert"
        episode, resting = self._by_expert(env) if is_expert else self._by_policy(seed, options)
        run.extend(episode)
        # A window that outlasts its episode ends at rest, and should not also begin at rest.
        first = round(cut.share(number) * max(len(run.actions) - cut.steps, len(run.actions) / 4))
        run.extend(resting() for _ in range(first + cut.steps - len(run.actions)))
        return run.rollout(first, cut)

    def _by_expert(self, env: ManipulationEnv) -> _Actions:
        next_action = expert(env)

        def while_busy() -> Iterator[np.ndarray]:
            while not (next_action.is_done or env.episode.is_out_of_time):
                yield next_action()

        return itertools.islice(while_busy(), self.step_limit), next_action

    def _by_policy(self, seed: int, options: dict[str, Any]) -> _Actions:
        """It plays in an env of its own, which draws what it looks at."""
        env, policy = self._policy_env, self._loaded_policy
        first, is_blind = env.reset(seed=seed, options=options), isinstance(policy, str)
        rules = Rules(self.step_limit, observes="never" if is_blind else "every chunk")
        actions = play(env, first, actor_of(policy, env, seed), rules).actions
        return actions, lambda: scaled_motion(env, actions[-1], 0)

    @functools.cached_property
    def _policy_env(self) -> ManipulationEnv:
        return base_of(gym.make(self._name, **self._keywords), "diagnose")

    @functools.cached_property
    def _loaded_policy(self) -> str | Policy:
        return load_policy(self._policy)


def _recorded_rollout(
    episodes: list[RecordedEpisode], cut: Cut, keywords: dict[str, Any], number: int
) -> Rollout:
    """Simulated anew, which gives exact masks, branches, and frames without a codec's loss."""
    episode = episodes[number % len(episodes)]
    size = {} if episode.layout.video_keys else {"image_size": _DEFAULT_SIDE}
    with episode.make_env(**size | keywords) as made:
        recipe = EnvRecipe.of(
            find_id(episode.summary["env_id"]).name,
            _checked(made, cut),
            {"pack": made.spec.kwargs.get("pack")} if made.spec else {},
        )
    env, first = recipe(), round(cut.share(number) * (len(episode) - cut.steps))
    env.reset(options={"snapshot": episode.start()})
    run = Trajectory(recipe)
    run.extend(itertools.islice(_plain_actions(episode), first + cut.steps))
    return run.rollout(first, cut)


def _plain_actions(episode: RecordedEpisode) -> Iterator[np.ndarray]:
    """The dataset's own column stands in for EBench's commands."""
    pairs = zip(episode.actions(), episode["action"], strict=True)
    return (exact if isinstance(exact, np.ndarray) else nearest for exact, nearest in pairs)


def _checked(env: gym.Env, cut: Cut) -> ManipulationEnv:
    base = base_of(env, "diagnose")
    if min(base.rig.size_of(base.rig.named(cut.camera))) < LEAST_SIDE:
        raise ValueError(f"SSIM needs an image_size of {LEAST_SIDE} or more.")
    return base
