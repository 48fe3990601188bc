"""The splits, and what is new in each of their episodes."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from manipgym.registry.benchmark import Episodes
from manipgym.registry.ebench.task import EBenchTask

SPLITS = ("train", "val_train", "val_unseen", "test_mini", "test")
TRAINING_INSTANCES, UNSEEN_INSTANCES = range(4), range(4, 8)
UNSEEN_BACKGROUNDS = range(1, 7)
"""Background 0 is the one of training."""

_TEST_BLOCK, _MINI_BLOCK = 15, 5
_AXES = {
    "long_horizon": ("instruction", "background", "object", "mix"),
    "simple_pnp": ("object", "instruction", "background", "mix"),
    "teleop_tasks": ("background", "object", "instruction", "mix"),
}
_WITHOUT_OBJECT_AXIS = ("make_sandwich", "microwave")
_VAL_UNSEEN_COUNTS = {
    "collect_coffee_beans": 8,
    **dict.fromkeys((*_WITHOUT_OBJECT_AXIS, "frame_against_pen_holder", "tighten_nut"), 5),
}


class Setting(NamedTuple):
    """All that decides an episode's start."""

    axis: str
    instance: int
    background: int
    instruction: str
    layout_seed: int


class EBenchEpisodes(Episodes):
    splits, default_splits = SPLITS, ("test_mini",)

    def counts(
        self, env_id: str, tasks: Sequence[EBenchTask], splits: Sequence[str], wanted: int | None
    ) -> list[tuple[EBenchTask, str, int]]:
        def count(task: EBenchTask, split: str) -> int:
            plain = split.partition("+")[0]  # without a dimension to perturb
            stored = (wanted or 1) if plain == "train" else episode_count(task, plain)
            return min(stored, wanted or stored)

        return [(task, split, count(task, split)) for task in tasks for split in splits]

    def kind(self, task: EBenchTask) -> tuple[str, ...]:
        return (task.subset,)

    def labels(self, task: EBenchTask) -> dict[str, str]:
        return {"track": task.track}


def episode_count(task: EBenchTask, split: str) -> int:
    """Of a split other than `train`, which has no end."""
    return {
        "val_train": 5,
        "val_unseen": _VAL_UNSEEN_COUNTS.get(task.name, 6),
        "test_mini": _MINI_BLOCK * len(_axes(task)),
        "test": _TEST_BLOCK * len(_axes(task)),
    }[split]


def setting_of(task: EBenchTask, split: str, number: int) -> Setting:
    """`number` is the episode's or, for `train`, its seed."""
    if split == "test_mini":
        block, index = divmod(number, _MINI_BLOCK)
        return setting_of(task, "test", block * _TEST_BLOCK + index)
    key = np.random.SeedSequence(number, spawn_key=(zlib.crc32(f"{task.name}/{split}".encode()),))
    layout_seed, draw = key.generate_state(2).tolist()
    axis = "object" if split == "val_unseen" else "none"
    if split == "test":
        axis = _axes(task)[number // _TEST_BLOCK]
    # Fixed episodes take their turns, so that a few of them cover all that there is.
    turn = draw if split == "train" else number
    instances = UNSEEN_INSTANCES if axis in ("object", "mix") else TRAINING_INSTANCES
    backgrounds = UNSEEN_BACKGROUNDS if axis in ("background", "mix") else range(1)
    texts = task.instructions[1:] if axis in ("instruction", "mix") else task.instructions[:1]
    return Setting(
        axis,
        instances[turn % len(instances)],
        backgrounds[turn % len(backgrounds)],
        texts[turn % len(texts)],
        layout_seed,
    )


def _axes(task: EBenchTask) -> tuple[str, ...]:
    skipped = "object" if task.name in _WITHOUT_OBJECT_AXIS else None
    return tuple(axis for axis in _AXES[task.subset] if axis != skipped)
