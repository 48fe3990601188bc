"""LIBERO's tasks and LIBERO-plus's variants as typed records, in upstream's order."""

import dataclasses
import functools
import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from manipgym.assets import settings
from manipgym.assets.file_set import DIFFICULTY_FILE, DIFFICULTY_LEVELS
from manipgym.assets.retries import BusyError
from manipgym.assets.task_data import base_name, task_data
from manipgym.registry.libero.arenas import ARENAS
from manipgym.registry.libero.ids import CATEGORIES, LIBERO_IDS, UNPERTURBED
from manipgym.registry.libero.objects import OBJECT_KINDS
from manipgym.registry.libero.problem import Problem, parse_problem
from manipgym.registry.libero.variants import (
    Background,
    CameraShift,
    Layout,
    Lighting,
    Rewording,
    RobotStart,
    SensorNoise,
)

# LIBERO-plus does not list its base tasks. These are their alphabetical ranks in LIBERO's order.
_BASE_ORDER = {
    "libero_spatial": (0, 5, 1, 6, 2, 7, 3, 8, 4, 9),
    "libero_object": (0, 4, 8, 1, 5, 9, 2, 6, 3, 7),
    "libero_goal": (0, 4, 8, 1, 5, 2, 6, 9, 3, 7),
    "libero_10": (5, 6, 0, 1, 7, 9, 8, 4, 3, 2),
}


@dataclass(frozen=True)
class LiberoTask:
    """A base task and its perturbations. A variant of the benchmark has exactly one of them."""

    task_id: int
    name: str
    suite: str
    base_name: str
    arena: str
    difficulty: int = 0
    """1 to 5, or 0 if unknown."""
    camera: CameraShift | None = None
    robot: RobotStart | None = None
    language: Rewording | None = None
    light: Lighting | None = None
    background: Background | None = None
    noise: SensorNoise | None = None
    layout: Layout | None = None
    layout_of: str = ""
    """Another variant, if the layout is borrowed from it."""
    own_text: str = dataclasses.field(default="", repr=False)
    """The BDDL of a user's own problem."""

    @property
    def category(self) -> str:
        """The dimension that is perturbed, such as "camera", or "none"."""
        return next((name for name in CATEGORIES if getattr(self, name)), UNPERTURBED)

    @property
    def base_suite(self) -> str:
        """Upstream's name of the suite that holds its base task."""
        return self.suite

    @property
    def parameters(self) -> dict[str, Any]:
        """The fields that are set in the task's perturbations."""
        records = filter(None, (getattr(self, name) for name in CATEGORIES))
        fields = (item for record in records for item in dataclasses.asdict(record).items())
        return {name: value for name, value in fields if value not in (None, ())}

    @property
    def instruction(self) -> str:
        """The prompt, without the suffix that upstream's has."""
        return self._sentence_for(self.base_name)

    @property
    def upstream_instruction(self) -> str:
        """Upstream's prompt, which ends in the variant's file-name suffix."""
        return self._sentence_for(self.name)

    def _sentence_for(self, name: str) -> str:
        if self.language:
            return self.language.text
        return self.problem().language if self.own_text else _as_sentence(name)

    @property
    def needs_pack(self) -> bool:
        """Whether it uses files of LIBERO-plus's extended asset pack."""
        return bool(
            self.light
            or (self.background and self.background.needs_pack)
            or (self.layout and self.layout.distractors)
        )

    @property
    def problem_name(self) -> str:
        """The task whose problem and start states this one uses."""
        return self.layout_of or (self.name if self.layout else self.base_name)

    def problem(self) -> Problem:
        """Its parsed BDDL: the objects, where they start, and the goal."""
        return _problem(self.suite, self.problem_name)

    def start_states(self) -> np.ndarray:
        """Upstream's stored starts, as read-only rows of time, positions and velocities."""
        return _start_states(self.suite, self.layout_of or self.name)


def tasks_of(env_id: str) -> tuple[LiberoTask, ...]:
    entry = LIBERO_IDS[env_id]
    if not entry.perturbed:
        return _base_tasks(entry.suite)
    variants = _graded_variants(entry.suite, difficulty_is_known())
    return tuple(task for task in variants if entry.category in (None, task.category))


def difficulty_is_known() -> bool:
    """Whether upstream's table of difficulty levels can be had. A busy source is an error."""
    return _find_difficulty(
        settings.cache_folder(), *settings.data_folders(), *settings.allowed_sources()
    )


@functools.cache
def _find_difficulty(*data_settings: object) -> bool:
    """Cached by the settings, so that a host that cannot be reached is tried only once."""
    try:
        DIFFICULTY_LEVELS.read(DIFFICULTY_FILE)
    except BusyError as error:
        raise BusyError(f"{error} To go without levels, set MANIPGYM_SOURCES=mirror.") from error
    except settings.DataError:
        return False
    return True


@functools.cache
def _graded_variants(suite: str, graded: bool) -> tuple[LiberoTask, ...]:
    rows = json.loads(DIFFICULTY_LEVELS.read(DIFFICULTY_FILE))[suite] if graded else []
    levels = {row["name"]: row["difficulty_level"] or 0 for row in rows}
    names = task_data().names[suite]
    return tuple(_task(suite, i, name, levels.get(name, 0)) for i, name in enumerate(names))


@functools.cache
def _base_tasks(suite: str) -> tuple[LiberoTask, ...]:
    names = task_data().names[suite]
    if suite in _BASE_ORDER:
        alphabetical = sorted(set(map(base_name, names)))
        names = [alphabetical[rank] for rank in _BASE_ORDER[suite]]
    return tuple(_task(suite, task_id, name, 0) for task_id, name in enumerate(names))


@functools.lru_cache(maxsize=256)
def _problem(suite: str, name: str) -> Problem:
    return parse_problem(task_data().problem_text(suite, name), f"{suite}/{name}")


@functools.lru_cache(maxsize=256)
def _start_states(suite: str, name: str) -> np.ndarray:
    rows = task_data().start_states(suite, name)
    rows.flags.writeable = False
    return rows


def _task(suite: str, task_id: int, name: str, difficulty: int) -> LiberoTask:
    base = base_name(name)
    problem_name = _problem(suite, base).name
    arena = next(key for key, arena in ARENAS.items() if arena.problem == problem_name)
    perturbation = _perturbation(suite, name, suffix=name[len(base) :])
    return LiberoTask(task_id, name, suite, base, arena, difficulty, **perturbation)


def _perturbation(suite: str, name: str, suffix: str) -> dict[str, Any]:
    kind = re.sub(r"\d+", "N", suffix)
    numbers = [int(digits) for digits in re.findall(r"\d+", suffix)]
    if not suffix:
        return {}
    if kind.startswith("_language_"):
        return {"language": Rewording(_problem(suite, name).language)}
    if kind.endswith("_noise_N"):
        return {"noise": SensorNoise.from_level(numbers[-1])}
    if kind.startswith("_view_"):
        return (
            {"robot": RobotStart(numbers[-1])} if numbers[-1] else {"camera": _shift(*numbers[:5])}
        )
    if kind == "_light_N":
        return {"light": Lighting(int(_problem_tail(suite, name).rpartition("_")[2]))}
    if kind in ("_table_N", "_tb_N"):
        return {"background": _background(_problem_tail(suite, name))}
    if kind == "_add_N":
        kinds = _problem(suite, name).objects.values()
        return {"layout": Layout(tuple(kind for kind in kinds if OBJECT_KINDS[kind].in_pack))}
    return {"layout": Layout(level=numbers[0], sample=numbers[1])}


def _shift(
    azimuth: int, elevation: int, distance_percent: int, yaw: int, pitch: int
) -> CameraShift:
    def signed(degrees: int) -> int:
        return degrees - 360 if degrees > 180 else degrees

    return CameraShift(
        signed(azimuth), signed(elevation), distance_percent, signed(yaw), signed(pitch)
    )


def _problem_tail(suite: str, name: str) -> str:
    """What follows the arena in the problem's name, in its own case, since it names files."""
    (tail,) = re.findall(
        r"(?i)\(problem\s+\w+?_manipulation_(\S+?)\s*\)", task_data().problem_text(suite, name)
    )
    return tail


def _background(tail: str) -> Background:
    parts = re.fullmatch(
        r"(?:[a-z]+_table_(?P<table>.+?)|(?:Combined_)?Floor(?P<floor>.+?))"
        r"(?:_bg_(?P<backdrop>.+)|_Wall_?(?P<wall>[a-z_]+))?",
        tail,
    )
    if parts is None:
        raise ValueError(f"Cannot tell which textures the problem name {tail!r} stands for.")
    return Background(**parts.groupdict())


def _as_sentence(name: str) -> str:
    return re.sub(r"^[A-Z_]+SCENE\d+_", "", name).replace("_", " ")
