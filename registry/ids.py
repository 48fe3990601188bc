"""The Gymnasium ids. Importing this module touches no data."""

from dataclasses import dataclass

import gymnasium as gym

from manipgym.registry.choices import choose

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


def canonical_id(env_id: str) -> str:
    """The registered spelling of an id, which may come with `manipgym:` or without `-v0`."""
    name = str(env_id).strip().removeprefix("manipgym:")
    return choose("id", name if name.lower().endswith("v0") else f"{name}-v0", LIBERO_IDS)


def register_ids() -> None:
    for env_id, entry in LIBERO_IDS.items():
        if env_id not in gym.registry:
            gym.register(
                env_id,
                "manipgym.envs.libero.env:LiberoEnv",
                max_episode_steps=entry.max_episode_steps,
                kwargs={"env_id": env_id},
                # The passive checker of Gymnasium 1.4 breaks for good if the first reset raises.
                disable_env_checker=True,
            )
