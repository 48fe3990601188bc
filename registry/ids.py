"""The Gymnasium ids. Importing this module touches no data."""

from dataclasses import dataclass

import gymnasium as gym

from manipgym._util.choices import choose

CATEGORIES = {
    "camera": "Camera Viewpoints",
    "robot": "Robot Initial States",
    "language": "Language Instructions",
    "light": "Light Conditions",
    "background": "Background Textures",
    "noise": "Sensor Noise",
    "layout": "Objects Layout",
}
"""The seven dimensions of LIBERO-plus: our name, and upstream's."""

UNPERTURBED = "none"

# The name in our ids, upstream's name, and LeRobot's step limit.
_SUITES = (
    ("Spatial", "libero_spatial", 280),
    ("Object", "libero_object", 280),
    ("Goal", "libero_goal", 300),
    ("Long", "libero_10", 520),
)


@dataclass(frozen=True)
class LiberoId:
    suite: str
    max_episode_steps: int
    perturbed: bool
    category: str | None = None


def _libero_ids() -> dict[str, LiberoId]:
    ids = {}
    for label, suite, steps in _SUITES:
        ids[f"LiberoPlus-{label}-v0"] = LiberoId(suite, steps, True)
        for category in CATEGORIES:
            ids[f"LiberoPlus-{label}-{category.title()}-v0"] = LiberoId(
                suite, steps, True, category
            )
    ids |= {f"Libero-{label}-v0": LiberoId(suite, steps, False) for label, suite, steps in _SUITES}
    return ids | {"LiberoPlus-90-v0": LiberoId("libero_90", 400, False)}


LIBERO_IDS = _libero_ids()

_MOBILE_TASKS = (
    "bottle",
    "detergent",
    "dish",
    "dishwasher",
    "fruit",
    "make_sandwich",
    "microwave",
    "pen",
    "shop",
    "apple_from_shelf",
    "apple_to_fruit_bowl",
    "bookmark_on_book",
    "bowl_to_plate",
    "perfume_to_cosmetics_rack",
    "remote_to_holder",
    "salt_to_spice_rack",
    "soap_to_dish",
    "teacup_to_saucer_teapot_to_tray",
    "utensils_to_holder",
)
_TABLE_TOP_TASKS = (
    "collect_coffee_beans",
    "flip_cup_collect_cookies",
    "frame_against_pen_holder",
    "install_gear",
    "peg_in_hole",
    "put_glass_in_glassbox",
    "tighten_nut",
)
EBENCH_TASK_NAMES = _MOBILE_TASKS + _TABLE_TOP_TASKS
"""In order of `task_id`."""
EBENCH_IDS: dict[str, tuple[str, ...]] = {
    "EBench-MobileManip-v0": _MOBILE_TASKS,
    "EBench-TableTopManip-v0": _TABLE_TOP_TASKS,
    "EBench-Generalist-v0": EBENCH_TASK_NAMES,
    **{f"EBench-{name.title().replace('_', '')}-v0": (name,) for name in EBENCH_TASK_NAMES},
}
"""The names of each id's tasks."""


def canonical_id(env_id: str) -> str:
    """The registered spelling of an id, which may come with `manipgym:` or without `-v0`."""
    name = str(env_id).strip().removeprefix("manipgym:")
    return choose(
        "id", name if name.lower().endswith("v0") else f"{name}-v0", [*LIBERO_IDS, *EBENCH_IDS]
    )


def register_ids() -> None:
    for env_id, entry in LIBERO_IDS.items():
        _register(env_id, "manipgym.envs.libero.env:LiberoEnv", entry.max_episode_steps)
    for env_id in EBENCH_IDS:  # each task has a budget of its own, which the env counts
        _register(env_id, "manipgym.envs.ebench.env:EBenchEnv", None)


def _register(env_id: str, entry_point: str, max_episode_steps: int | None) -> None:
    if env_id not in gym.registry:
        gym.register(
            env_id,
            entry_point,
            max_episode_steps=max_episode_steps,
            kwargs={"env_id": env_id},
            # The passive checker of Gymnasium 1.4 breaks for good if the first reset raises.
            disable_env_checker=True,
        )
