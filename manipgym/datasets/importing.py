"""From LIBERO's demonstration files to an env's steps: their task, fixtures and timing."""

import dataclasses
import difflib
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from manipgym._util import choices
from manipgym.datasets.columns import Row
from manipgym.datasets.libero_files import Demo, DemoFile, naming
from manipgym.datasets.states import stored_step
from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.envs.hooks import digest
from manipgym.envs.libero import model_xml
from manipgym.envs.libero.episode import LiberoEpisode
from manipgym.envs.libero.placement import PlacementStream
from manipgym.envs.sim.arm_loop import GRIPPER_TRAVEL_PER_STEP
from manipgym.envs.snapshot import Snapshot
from manipgym.registry.libero.ids import BASE_IDS, VARIANT_IDS
from manipgym.registry.libero.pro_ids import SUITE_IDS as PRO_SUITE_IDS
from manipgym.registry.libero.problem import parse_problem
from manipgym.registry.selection import benchmark_tasks

_IDLE_BELOW = 1e-4
_MAX_RESETS_FOLLOWED = 1000


class Problem(NamedTuple):
    env_id: str = BASE_IDS["libero_goal"]
    task_id: int = 0
    bddl_text: str | None = None

    def make(self, **keywords: Any) -> ManipulationEnv:
        """Demonstrations go on past their success."""
        keywords |= {"task_ids": self.task_id, "bddl_text": self.bddl_text}
        if self.env_id == BASE_IDS["libero_90"]:  # its only id is LIBERO-plus's
            keywords["original_camera"] = True
        return base_of(gym.make(self.env_id, terminate_on_success=False, **keywords), "The import")


class Checked(NamedTuple):
    """A demonstration that is known to be sound, without its arrays."""

    path: Path
    number: int
    problem: Problem
    fixtures: Row
    """Their poses, as in a snapshot."""
    digest: int

    def read(self) -> Demo:
        with naming(self.path), DemoFile(self.path) as file:
            return file.demo(self.number)


def checked_demos(
    path: Path, numbers: Sequence[int] | None, bddl_text: str | None
) -> list[Checked]:
    """Those of the file that have one of these numbers."""
    found, are_guessed = [], False
    with naming(path):
        file = DemoFile(path)
    with file:
        with naming(path):
            if not (present := file.numbers()):
                warnings.warn(f"{path} holds no demonstration.", stacklevel=1)
            problem = Problem(bddl_text=bddl_text) if bddl_text else _problem_of(path, file)
            env = problem.make(obs_type="state")
            env.reset(seed=0)
        episode = env.episode
        assert isinstance(episode, LiberoEpisode)
        guesses, guessed = _regenerated_fixtures(episode), list[Row]()
        for number in sorted(set(present).intersection(present if numbers is None else numbers)):
            with naming(f"demo_{number} of {path}"):
                demo = file.demo(number)
                episode.set_state(demo.states[0])
                if demo.model_file:
                    model_xml.take_poses(episode, demo.model_file)
                    fixtures = _fixtures(episode)
                else:
                    while len(guessed) <= number % _MAX_RESETS_FOLLOWED:
                        guessed.append(next(guesses))
                    fixtures, are_guessed = guessed[number % _MAX_RESETS_FOLLOWED], True
            name = np.frombuffer(f"{episode.task.suite}/{episode.task.name}/{number}".encode(), "B")
            content = digest(name, demo.states, demo.actions)
            found.append(Checked(path, number, problem, fixtures, content))
    if are_guessed:
        warnings.warn(
            f"{path} has no model_file, so any fixtures, such as a cabinet or stove, are placed "
            "only approximately, and may be 2 cm off. The official files have their poses.",
            stacklevel=1,
        )
    return found


def _problem_of(path: Path, file: DemoFile) -> Problem:
    """The file's own name comes first, since the official files' BDDL paths are stale."""
    stated, text = PurePosixPath(file.text("bddl_file_name")), file.text("bddl_file_content")
    names = [re.sub(r"(?i)_demo$", "", path.stem), stated.stem]
    # LIBERO-PRO's tasks have their base tasks' names.
    ids = [PRO_SUITE_IDS[s] for s in (stated.parent.name, path.parent.name) if s in PRO_SUITE_IDS]
    known = _tasks_by_name(ids[:1] or BASE_IDS.values())
    if not ids and any(n.startswith(f"{base}_") for n in names if n not in known for base in known):
        known |= _tasks_by_name(VARIANT_IDS.values())
    plain = {choices.plain(name): found for name, found in known.items()}
    env_id, task = next(filter(None, (plain.get(choices.plain(n)) for n in names)), ("", None))
    # LIBERO's script for teleoperation stores a Python file's repr there.
    if "(define" in text.lower() and not (
        task and repr(task.problem()) == repr(parse_problem(text, "in its bddl_file_content"))
    ):
        return Problem(bddl_text=text)
    if not task:
        nearest = difflib.get_close_matches(names[0], known, n=1, cutoff=0)[0]
        raise ValueError(
            f"{names[0]!r} is an unknown task; the nearest is {nearest!r}. Name the file "
            "TASK_demo.hdf5, or give its problem as bddl_file."
        )
    return Problem(env_id, task.task_id)


def _tasks_by_name(env_ids: Iterable[str]) -> dict[str, tuple[str, Any]]:
    return {task.name: (each, task) for each in env_ids for task in benchmark_tasks(each, None)}


def _fixtures(episode: LiberoEpisode) -> Row:
    return {key: poses for key, poses in episode.save().items() if key.startswith("fixture_")}


def _regenerated_fixtures(episode: LiberoEpisode) -> Iterator[Row]:
    """OpenVLA's script seeds an env with 0, and resets it once for each demonstration."""
    stream, model, unplaced = PlacementStream(0), episode.sim.model, episode.scene.physics_model()
    while True:
        model.body_pos, model.body_quat = unplaced.body_pos, unplaced.body_quat
        episode.arrange(0, stream)
        yield _fixtures(episode)


class Playback(NamedTuple):
    start: Snapshot
    actions: np.ndarray
    steps: list[Row]
    """For `StoredSteps`."""
    ends_in_success: bool


def playback_of(env: ManipulationEnv, checked: Checked, drop_idle: bool) -> Playback | None:
    """None if no action is left. No state follows the last action, so that one is simulated."""
    states, actions, _ = checked.read()
    if not (kept := busy_steps(actions) if drop_idle else list(range(len(actions)))):
        return None
    commands = _gripper_commands(actions)
    moments = [{"state": s, "gripper_command": c} for s, c in zip(states, commands, strict=False)]
    with env.unobserved():
        env.reset(seed=checked.number, options={"state": states[0]})
    placed = env.snapshot()
    placed = dataclasses.replace(placed, arrays=placed.arrays | checked.fixtures)

    def at(step: int) -> Snapshot:
        env.restore(placed)
        env.episode.jump(moments[step])
        return env.snapshot()

    at(-1)
    env.episode.advance(actions[-1], "relative")
    moments.append({"state": env.get_sim_state(), "gripper_command": commands[-1]})
    steps = [
        stored_step(step, digest(states[row, 1:]), actions[row], moments[following])
        for step, (row, following) in enumerate(zip(kept, [*kept[1:], -1], strict=True))
    ]
    return Playback(at(kept[0]), actions[kept], steps, bool(at(-1).info["is_success"]))


def busy_steps(actions: np.ndarray) -> list[int]:
    """OpenVLA's rule: those that move the arm, or change the last kept one's gripper."""
    kept: list[int] = []
    for step, action in enumerate(actions):
        if np.linalg.norm(action[:6]) >= _IDLE_BELOW or (
            kept and action[6] != actions[kept[-1], 6]
        ):
            kept.append(step)
    return kept


def _gripper_commands(actions: np.ndarray) -> np.ndarray:
    """Before each action, and after the last. Files start once the first has been fully obeyed."""
    commands = [np.sign(actions[0, 6])]
    for direction in np.sign(actions[:, 6]):
        commands.append(min(max(commands[-1] + GRIPPER_TRAVEL_PER_STEP * direction, -1), 1))
    return np.array(commands, float)[:, None]
