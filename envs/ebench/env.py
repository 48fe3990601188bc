"""The env behind every EBench id."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from manipgym.envs.base import Draws, ManipulationEnv
from manipgym.envs.ebench import spec, state
from manipgym.envs.ebench.control import Command
from manipgym.envs.ebench.episode import EBenchEpisode
from manipgym.envs.episode import Episode
from manipgym.envs.snapshot import Snapshot
from manipgym.registry import choices, selection
from manipgym.registry.ebench.splits import SPLITS, episode_count
from manipgym.registry.ebench.task import EBenchTask
from manipgym.registry.selection import Numbers


class EBenchEnv(ManipulationEnv):
    """docs/ebench.md describes the keywords, observations and actions."""

    metadata = ManipulationEnv.metadata | {"render_fps": spec.SPEC.control_hz}

    def __init__(
        self,
        env_id: str,
        *,
        task_ids: Numbers | None = None,
        split: str = "train",
        **shared_keywords: Any,
    ) -> None:
        super().__init__(spec.SPEC, state.SPEC, "upright", **shared_keywords)
        self._env_id = env_id
        self.split = choices.choose("split", split, SPLITS)
        self.tasks = selection.ebench_tasks(env_id, task_ids)
        self.metadata["render_fps"] = self.tasks[0].control_hz

    def _start(self, options: Mapping[str, Any], draws: Draws) -> Episode:
        if "task_id" in options:
            task = selection.task_with_id(self._env_id, self.tasks, options["task_id"])
        else:
            task = self.tasks[int(draws.task_fraction * len(self.tasks))]
        number = self._episode_number(task, options.get("episode"), draws)
        episode = EBenchEpisode(task, self.split, number, rebuild=self._hard_reset)
        episode.start(draws.episode_seed)
        self.metadata["render_fps"] = task.control_hz
        return episode

    def _resume(self, snapshot: Snapshot, running: Episode | None) -> Episode:
        info = snapshot.info
        task = selection.snapshot_task(self.tasks, str(info["task"]))
        identity = task, str(info["split"]), int(info.get("episode", info["episode_seed"]))
        if (
            not isinstance(running, EBenchEpisode)
            or (running.task, running.split, running.number) != identity
        ):
            running = EBenchEpisode(*identity, rebuild=self._hard_reset)
        running.load(snapshot)
        self.metadata["render_fps"] = task.control_hz
        return running

    def _episode_number(self, task: EBenchTask, given: object, draws: Draws) -> int:
        if self.split == "train":
            if given is not None:
                raise ValueError(
                    "The train split has no numbered episodes. Give a seed, or make the env with "
                    f"one of the splits {list(SPLITS[1:])}."
                )
            return draws.episode_seed
        count = episode_count(task, self.split)
        number = (
            int(draws.start_fraction * count)
            if given is None
            else choices.integer("episode", given)
        )
        if number not in range(count):
            raise ValueError(
                f"{task.name} has no {self.split} episode {number}. Choose from 0-{count - 1}."
            )
        return number

    def _advance(self, action: np.ndarray | Command) -> None:
        if isinstance(action, Command):  # from EBenchInterface, which has checked it
            self.episode.obey(action)
        else:
            super()._advance(action)

    @property
    def episode(self) -> EBenchEpisode:
        """For our own wrappers and experts."""
        assert isinstance(self._episode, EBenchEpisode)
        return self._episode
