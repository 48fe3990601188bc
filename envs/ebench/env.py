"""The env behind every EBench id."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.ebench import spec, state
from manipgym.envs.ebench.control import Command
from manipgym.envs.ebench.episode import EBenchEpisode
from manipgym.envs.ebench.viewpoints import ROOM_CAMERAS
from manipgym.envs.episode import Episode
from manipgym.envs.options import CommonOptions, named_options
from manipgym.envs.perturb.perturbations import RECORDS, VISUAL, Perturbations
from manipgym.envs.snapshot import Snapshot
from manipgym.envs.starts import Draws, Start
from manipgym.registry import selection
from manipgym.registry.ebench.splits import SPLITS, episode_count
from manipgym.registry.ebench.task import EBenchTask
from manipgym.registry.ebench.versions import Version


class EBenchEnv(ManipulationEnv):
    """The two-armed mobile robot lift2 in a proxy of EBench's tasks. See docs/ebench.md.

    Make it with `gym.make`. Besides the keywords of `ManipulationEnv`, it takes these.

    Args:
        env_id: The id whose tasks it has, such as "EBench-Generalist-v1".
        task_ids: Those of them to keep.
        split: "train", "val_train", "val_unseen", "test_mini" or "test".
    """

    metadata = ManipulationEnv.metadata | {"render_fps": spec.SPEC.control_hz}
    arena_cameras = ROOM_CAMERAS
    dimensions = (*VISUAL, *RECORDS)

    @named_options(ManipulationEnv.__init__)
    def __init__(
        self,
        env_id: str,
        *,
        task_ids: Numbers | None = None,
        split: str = "train",
        **shared_keywords: Unpack[CommonOptions],
    ) -> None:
        if "image_orientation" in shared_keywords:
            raise TypeError("EBench's images are always upright. Leave image_orientation out.")
        self.tasks = selection.benchmark_tasks(env_id, task_ids)
        self.dimensions = (*VISUAL, *self.version.dimensions, *RECORDS)
        super().__init__(env_id, spec.SPEC, state.SPEC, "upright", **shared_keywords)
        self.split = choices.choose("split", split, SPLITS)
        self.metadata["render_fps"] = self.tasks[0].control_hz

    @property
    def version(self) -> Version:
        """What this env's version of the proxy has."""
        return self.tasks[0].version

    def numbered_start(self, task: EBenchTask, number: int) -> dict[str, Any]:
        """The split's episode of that number. Training episodes differ by their seed alone."""
        return {} if self.split == "train" else {"episode": number}

    def _start(self, start: Start) -> Episode:
        episode = EBenchEpisode(
            start.task, self.split, start.number, start.perturbations, rebuild=self._hard_reset
        )
        episode.start(start.episode_seed)
        self.metadata["render_fps"] = start.task.control_hz
        return episode

    def _resume(self, snapshot: Snapshot, running: Episode | None) -> Episode:
        info = snapshot.info
        if (theirs := info.get("version", 0)) != self.version.number:
            raise ValueError(
                f"The snapshot is of version {theirs} of the EBench proxy, and {self.env_id} has "
                f"other physics. Restore it in an id that ends in -v{theirs}."
            )
        task = selection.snapshot_task(self.tasks, str(info["task"]))
        number = int(info.get("episode", info["episode_seed"]))
        identity = task, str(info["split"]), number, Perturbations.from_info(info)
        if (
            not isinstance(running, EBenchEpisode)
            or (running.task, running.split, running.number, running.perturbations) != identity
        ):
            running = EBenchEpisode(*identity, rebuild=self._hard_reset)
        running.load(snapshot)
        self.metadata["render_fps"] = task.control_hz
        return running

    def _choose_number(
        self,
        task: EBenchTask,
        options: Mapping[str, Any],
        draws: Draws,
        perturbations: Perturbations,
    ) -> int:
        given = options.get("episode")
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

    def _checked_action(self, action: object) -> Any:
        """A command comes from EBenchInterface, which has checked it."""
        return action if isinstance(action, Command) else super()._checked_action(action)

    def action_as_vector(self, action: Any) -> np.ndarray:
        """For one of EBench's commands, the action that would have set the same targets."""
        if not isinstance(action, Command):
            return action
        controller, earlier = self.episode.controller, self.episode.earlier_targets
        return controller.action_between(earlier, controller.targets, self.control_mode)

    @property
    def episode(self) -> EBenchEpisode:
        """The running episode, for wrappers and experts."""
        episode = super().episode
        assert isinstance(episode, EBenchEpisode)
        return episode

    @property
    def observed_episode(self) -> EBenchEpisode:
        """For wrappers: the episode as observations show it, under an `observation_delay` too."""
        episode = super().observed_episode
        assert isinstance(episode, EBenchEpisode)
        return episode
