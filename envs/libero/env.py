"""The env behind every LIBERO and LIBERO-plus id."""

from collections.abc import Iterable, Mapping
from typing import Any

from manipgym.assets.task_data import task_data
from manipgym.envs.base import Draws, ManipulationEnv
from manipgym.envs.episode import Episode
from manipgym.envs.libero import panda, state
from manipgym.envs.libero.episode import SAMPLED, LiberoEpisode
from manipgym.envs.libero.pack_policy import PackPolicy
from manipgym.envs.libero.scenes import scene_for
from manipgym.envs.snapshot import Snapshot
from manipgym.registry import choices, selection
from manipgym.registry.libero_tasks import LiberoTask
from manipgym.registry.selection import Numbers

_STORED_START_STATES = range(50)


class LiberoEnv(ManipulationEnv):
    """docs/environments.md describes the keywords, observations and actions."""

    metadata = ManipulationEnv.metadata | {"render_fps": panda.SPEC.control_hz}

    def __init__(
        self,
        env_id: str,
        *,
        task_ids: Numbers | None = None,
        category: str | Iterable[str] | None = None,
        difficulty: Numbers | None = None,
        pack: str = "auto",
        init_states: Numbers | bool | None = None,
        instruction: str = "clean",
        image_orientation: str = "dataset",
        **shared_keywords: Any,
    ) -> None:
        super().__init__(panda.SPEC, state.SPEC, image_orientation, **shared_keywords)
        self._env_id = env_id
        self._pack = PackPolicy(pack)
        self._init_states = _allowed_start_states(init_states)
        self._instruction = choices.choose("instruction", instruction, ("clean", "upstream"))
        self.tasks: tuple[LiberoTask, ...] = selection.tasks(
            env_id, task_ids=task_ids, category=category, difficulty=difficulty
        )
        self._has_fetched_all = False

    def _start(self, options: Mapping[str, Any], draws: Draws) -> Episode:
        if "task_id" in options:
            task = selection.task_with_id(self._env_id, self.tasks, options["task_id"])
        else:
            if not self._has_fetched_all:  # so that training never meets the network hours in
                self._pack.prefetch(self.tasks)
                self._has_fetched_all = True
            task = self.tasks[int(draws.task_fraction * len(self.tasks))]
        init_state = self._init_state(task, options.get("init_state"), draws.start_fraction)
        episode = self._new_episode(task)
        episode.start(draws.episode_seed, init_state)
        return episode

    def _resume(self, snapshot: Snapshot, running: Episode | None) -> Episode:
        name = str(snapshot.info["task"])
        if isinstance(running, LiberoEpisode) and running.task.name == name:
            episode = running
        else:
            episode = self._new_episode(selection.snapshot_task(self.tasks, name))
        if episode.exact_assets != snapshot.info["exact_assets"]:
            needed = "official" if snapshot.info["exact_assets"] else "stand-in"
            raise ValueError(f"The snapshot was taken with other assets. Use pack={needed!r}.")
        episode.load(snapshot)
        return episode

    def _new_episode(self, task: LiberoTask) -> LiberoEpisode:
        pack = self._pack.pack_for(task)
        scene = scene_for(task, pack, rebuild=self._hard_reset)
        instruction = (
            task.instruction if self._instruction == "clean" else task.upstream_instruction
        )
        return LiberoEpisode(task, scene, pack is not None or not task.needs_pack, instruction)

    def _init_state(self, task: LiberoTask, given: object, fraction: float) -> int:
        stored = range(len(task_data().start_states(task.suite, task.name)))
        drawable = [row for row in self._init_states if row in stored] or [SAMPLED]
        if given is None:
            return drawable[int(fraction * len(drawable))]
        row = choices.integer("init_state", given)
        if row not in stored and row not in drawable:
            raise ValueError(
                f"Task {task.task_id} has no init_state {row}. Choose from {choices.spans(stored)}."
            )
        return row


def _allowed_start_states(given: Numbers | bool | None) -> list[int]:
    if given is None or isinstance(given, bool):
        return [] if given is False else list(_STORED_START_STATES)
    rows = choices.integers("init_states", given)
    if not rows or not set(rows) <= set(_STORED_START_STATES):
        raise ValueError(
            f"init_states is {given!r}. Choose from {choices.spans(_STORED_START_STATES)}, "
            "or pass False to sample placements."
        )
    return rows
