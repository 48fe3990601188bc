"""Where rollouts come from: the experts, our recordings, or any LeRobot dataset."""

import functools
import itertools
import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym.datasets.episodes import RecordedEpisode, recorded_in
from manipgym.diagnostics.lerobot_rollouts import LeRobotRollouts
from manipgym.diagnostics.rollouts import Cut, EnvRecipe, Rollout, Trajectory
from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.experts import expert
from manipgym.registry.held_out import evenly_shuffled
from manipgym.registry.ids import RegisteredId, find_id

_DEFAULT_SIDE = 128
_LEAST_SIDE = 16


def rollouts_of(
    source: str | os.PathLike[str], cut: Cut, keywords: dict[str, Any]
) -> Callable[[int], Rollout]:
    """A function from a rollout's number to the rollout, which worker processes can be given."""
    folder = Path(source).expanduser()
    recorded = recorded_in(folder)
    if not recorded and not (folder / "meta/info.json").exists():
        if isinstance(source, os.PathLike) or (os.sep in source and source not in gym.registry):
            raise ValueError(f"{source} is no LeRobot dataset: it has no meta/info.json.")
        return _ExpertRollouts(find_id(str(source)), cut, keywords)
    if unknown := sorted(set(keywords) - {"image_size", "renderer"}):
        raise ValueError(f"A dataset's episodes are as they were recorded. Leave out {unknown}.")
    if not recorded:
        return LeRobotRollouts(folder, cut, keywords.get("image_size"))
    long_enough = [episode for episode in recorded if len(episode) >= cut.steps]
    if not long_enough:
        raise ValueError(f"No episode in {source} has {cut.steps} steps. Use a shorter horizon.")
    if any(episode.summary["is_edited"] for episode in long_enough):
        warnings.warn(f"{source} has edited episodes. They are run without edits.", stacklevel=1)
    order = np.random.default_rng(cut.seed).permutation(len(long_enough))
    return functools.partial(
        _recorded_rollout, [long_enough[index] for index in order], cut, keywords
    )


class _ExpertRollouts:
    def __init__(self, found: RegisteredId, cut: Cut, keywords: dict[str, Any]) -> None:
        self.cut, self.step_limit = cut, found.step_limit
        found.check_unwrapped("diagnose")
        keywords = {"image_size": found.keywords.get("image_size", _DEFAULT_SIDE)} | keywords
        with found.make(**keywords) as env:
            base = _checked(env, cut)
            self.recipe = EnvRecipe.of(found.name, base, keywords)
            self.task_ids = [t.task_id for t in evenly_shuffled(found.name, base.tasks, cut.seed)]

    def __call__(self, number: int) -> Rollout:
        env, cut = self.recipe(), self.cut
        seed = int(np.random.SeedSequence([cut.seed, number]).generate_state(1)[0])
        env.reset(seed=seed, options={"task_id": self.task_ids[number % len(self.task_ids)]})
        run, next_action = Trajectory(self.recipe), expert(env)

        def while_busy() -> Iterator[np.ndarray]:
            while not (next_action.is_done or env.episode.is_out_of_time):
                yield next_action()

        run.extend(itertools.islice(while_busy(), self.step_limit))
        # A window that outlasts its episode ends at rest, and should not also begin at rest.
        first = round(cut.share(number) * max(len(run.actions) - cut.steps, len(run.actions) / 4))
        run.extend(next_action() for _ in range(first + cut.steps - len(run.actions)))
        return run.rollout(first, cut)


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
    if min(base.rig.size_of(base.rig.named(cut.camera))) < _LEAST_SIDE:
        raise ValueError(f"SSIM needs an image_size of {_LEAST_SIDE} or more.")
    return base
