"""The env behind every LIBERO and LIBERO-plus id."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.episode import Episode
from manipgym.envs.libero import panda, state
from manipgym.envs.libero.episode import GIVEN, SAMPLED, LiberoEpisode
from manipgym.envs.libero.pack_policy import PackPolicy
from manipgym.envs.libero.perturbing import composed, siblings
from manipgym.envs.options import CommonOptions, named_options
from manipgym.envs.perturb.perturbations import DIMENSIONS, Perturbations
from manipgym.envs.snapshot import Snapshot
from manipgym.envs.starts import Draws, Start
from manipgym.registry import selection
from manipgym.registry.libero.misread import check_not_misread
from manipgym.registry.libero.own_files import Paths, own_tasks
from manipgym.registry.libero.own_task import OwnTask, own_task
from manipgym.registry.libero.tasks import LiberoTask

_USUAL_START_STATES = 50


class LiberoEnv(ManipulationEnv):
    """A Panda arm in LIBERO's scenes. Make it with `gym.make`, as in docs/environments.md.

    Besides the keywords of `ManipulationEnv`, it takes these.

    Args:
        env_id: The id whose tasks it has, such as "LiberoPlus-Goal-v0". LIBERO-plus's ids round
            the main camera's pose as it does, and the others have the original LIBERO's.
        task_ids, category, difficulty: Filters on those, as for `manipgym.tasks`.
        pack: "official" insists on LIBERO-plus's asset pack, and "stand-in" never uses it.
            "auto" warns and uses stand-ins if the pack cannot be had.
        init_states: The stored start states to draw from, or False to sample placements.
        original_camera: Do not round the main camera's pose, even on LIBERO-plus's ids.
        instruction: "clean", or "upstream" for prompts that end in the variant's file name.
        image_orientation: "dataset" (as in the public datasets), "upright" or "raw".
        bddl_file, bddl_text: Your own problems, in place of the id's tasks: files and folders, or
            the text of one. See docs/own_problems.md.
    """

    metadata = ManipulationEnv.metadata | {"render_fps": panda.SPEC.control_hz}
    arena_cameras = panda.ARENA_CAMERAS
    dimensions = DIMENSIONS

    @named_options(ManipulationEnv.__init__)
    def __init__(
        self,
        env_id: str,
        *,
        task_ids: Numbers | None = None,
        category: str | Iterable[str] | None = None,
        difficulty: Numbers | None = None,
        pack: str = "auto",
        init_states: Numbers | bool | None = None,
        original_camera: bool = False,
        instruction: str = "clean",
        image_orientation: str = "dataset",
        bddl_file: Paths | None = None,
        bddl_text: str | None = None,
        **shared_keywords: Unpack[CommonOptions],
    ) -> None:
        self._original_camera = choices.flag("original_camera", original_camera)
        super().__init__(env_id, panda.SPEC, state.SPEC, image_orientation, **shared_keywords)
        self._pack = PackPolicy(pack)
        self._instruction = choices.choose("instruction", instruction, ("clean", "upstream"))
        self._has_fetched_all = False
        self._bddl_text, stored = bddl_text, _USUAL_START_STATES
        if bddl_file is None and bddl_text is None:
            self.tasks: tuple[LiberoTask, ...] = selection.benchmark_tasks(
                env_id, task_ids, category=category, difficulty=difficulty
            )
        elif sum(given is not None for given in (bddl_file, bddl_text, category, difficulty)) > 1:
            raise ValueError("Give one of bddl_file and bddl_text, and no filter but task_ids.")
        else:
            with_states = _reads_start_states(bddl_file, init_states)
            self.tasks = _own_tasks(bddl_file, bddl_text, task_ids, with_states)
            stored = max(stored, *(len(task.start_states()) for task in self.tasks))
            if not self.tasks[1:]:  # some faults show only in the built scene
                self._start(Start(self.tasks[0], SAMPLED, 0, Perturbations())).progress()
        self._init_states = _allowed_start_states(init_states, range(stored))

    def _choose_task(self, options: Mapping[str, Any], fraction: float) -> LiberoTask:
        if "state" in options and "task_id" not in options and self.tasks[1:]:
            raise ValueError("A state does not say which task it is of. Give task_id beside it.")
        if "task_id" not in options and not self._has_fetched_all:
            self.prefetch(self.tasks)
            self._has_fetched_all = True
        return super()._choose_task(options, fraction)

    def numbered_start(self, task: LiberoTask, number: int) -> dict[str, Any]:
        """The published scripts take the stored start states in turn."""
        rows = [row for row in self._init_states if row < len(task.start_states())]
        has_borrowed_layout = "layout" in self._perturb and not task.layout
        return {"init_state": rows[number % len(rows)]} if rows and not has_borrowed_layout else {}

    def asset_keywords(self, tasks: Iterable[LiberoTask]) -> dict[str, Any]:
        """`pack`, which is never "auto": a score on stand-ins is not the benchmark's."""
        needy = {task for task in tasks if task.needs_pack or "layout" in self._perturb}
        return {"pack": self._pack.without_fallback(len(needy))}

    def prefetch(self, tasks: Iterable[LiberoTask]) -> None:
        """Fetch what these tasks, and the layouts that they may borrow, need from the pack."""
        tasks = list(tasks)
        bases = {task.base_name: task for task in tasks if "layout" in self._perturb}
        borrowed = (variant for task in bases.values() for variant in siblings(task, "layout"))
        self._pack.prefetch([*tasks, *borrowed])

    def _start(self, start: Start) -> Episode:
        try:
            episode = self._new_episode(start.task, start.perturbations)
            episode.start(start.episode_seed, start.number)
        except ValueError as error:
            if not isinstance(start.task, OwnTask):
                raise
            raise ValueError(f"Cannot use the problem {start.task.source}: {error}") from error
        return episode

    def _start_from_state(self, start: Start, state: object) -> Episode:
        if start.perturbations.displace:
            raise ValueError("A state says where the objects are. Leave displace out of perturb.")
        episode = self._start(start)
        assert isinstance(episode, LiberoEpisode)
        episode.set_state(state)
        return episode

    def _resume(self, snapshot: Snapshot, running: Episode | None) -> Episode:
        name, perturbations = str(snapshot.info["task"]), Perturbations.from_info(snapshot.info)
        wanted = name, snapshot.info["category"], snapshot.info["task_id"]
        episode, is_exact = running, snapshot.info["exact_assets"]
        if not (
            isinstance(episode, LiberoEpisode)
            and (_identity(episode.task), episode.perturbations) == (wanted, perturbations)
            and episode.exact_assets == is_exact
        ):
            check_not_misread(self.tasks[0], name)
            # Equal problems have one name, and so has each of LIBERO-PRO's with its base task.
            exact = tuple(task for task in self.tasks if _identity(task) == wanted)
            task = selection.snapshot_task(exact or self.tasks, name)
            if task.category != snapshot.info["category"]:
                raise ValueError(
                    f"The snapshot is of {name} in the category {snapshot.info['category']!r}, "
                    f"and this env has it in {task.category!r}. Use the id that it was taken in."
                )
            episode = self._new_episode(task, perturbations, had_stand_ins=not is_exact)
        if episode.exact_assets != is_exact:
            needed = "official" if is_exact else "stand-in"
            raise ValueError(f"The snapshot was taken with other assets. Use pack={needed!r}.")
        episode.load(snapshot)
        return episode

    @property
    def episode(self) -> LiberoEpisode:
        """The running episode, for wrappers and experts."""
        episode = super().episode
        assert isinstance(episode, LiberoEpisode)
        return episode

    def keywords(self) -> dict[str, Any]:
        """Plain data for `gym.make(env_id)`, with which a snapshot has the same future."""
        own: dict[str, Any] = {
            **({"original_camera": True} if self._original_camera else {}),
            "instruction": self._instruction,
            "image_orientation": self.rig.orientation,
        }
        text = self._running.task.own_text if self._running else self._bddl_text
        if text:  # so that a recording needs no file
            own |= {"bddl_text": text, "bddl_file": None}
        return super().keywords() | own

    def _new_episode(
        self, task: LiberoTask, perturbations: Perturbations, had_stand_ins: bool = False
    ) -> LiberoEpisode:
        return LiberoEpisode(
            task,
            perturbations,
            self._pack,
            upstream_instruction=self._instruction == "upstream",
            rounded_camera="liberoplus" in self.env_id.lower() and not self._original_camera,
            rebuild=self._hard_reset,
            had_stand_ins=had_stand_ins,
        )

    def _choose_number(
        self,
        task: LiberoTask,
        options: Mapping[str, Any],
        draws: Draws,
        perturbations: Perturbations,
    ) -> int:
        given, task = options.get("init_state"), composed(task, perturbations)
        if "state" in options:
            if given is not None and choices.integer("init_state", given) != GIVEN:
                raise ValueError("The options have both a state and an init_state. Give one.")
            return GIVEN
        stored = range(len(task.start_states()))
        drawable = [row for row in self._init_states if row in stored] or [SAMPLED]
        if perturbations.layout and not task.layout:  # upstream has no layouts of this task
            drawable = [SAMPLED]
        if given is None:
            return drawable[int(draws.start_fraction * len(drawable))]
        row = choices.integer("init_state", given)
        if row == GIVEN:
            raise ValueError(f"init_state {GIVEN} stands for the option state. Give that too.")
        if row not in stored and row not in drawable:
            raise ValueError(
                f"Task {task.task_id} has no init_state {row}. Choose from {choices.spans(stored)}."
            )
        return row


def _identity(task: LiberoTask) -> tuple[str, str, int]:
    return task.name, task.category, task.task_id


def _reads_start_states(files: Paths | None, init_states: Numbers | bool | None) -> bool:
    """One file by itself samples its starts, whatever lies beside it, unless it is told not to."""
    if init_states is None and isinstance(files, str | os.PathLike):
        return Path(files).expanduser().is_dir()
    return init_states is not False


def _own_tasks(
    files: Paths | None, text: str | None, task_ids: Numbers | None, with_states: bool
) -> tuple[OwnTask, ...]:
    numbers = None if task_ids is None else choices.integers("task_ids", task_ids)
    if files is not None:
        tasks = own_tasks(files, with_states=with_states)
        return tasks if numbers is None else selection.with_task_ids("bddl_file", tasks, numbers)
    if numbers is not None and len(numbers) != 1:
        raise ValueError("bddl_text is one task, and task_ids can only be its number.")
    # A recording of a folder's problem makes it again under the number that it had there.
    return (dataclasses.replace(own_task(str(text), "in bddl_text"), task_id=(numbers or [0])[0]),)


def _allowed_start_states(given: Numbers | bool | None, stored: range) -> list[int]:
    if given is None or isinstance(given, bool):
        return [] if given is False else list(stored)
    rows = choices.integers("init_states", given)
    if not rows or not set(rows) <= set(stored):
        raise ValueError(
            f"init_states is {given!r}. Choose from {choices.spans(stored)}, "
            "or pass False to sample placements."
        )
    return rows
