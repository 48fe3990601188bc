"""The ids of LIBERO and LIBERO-plus."""

from dataclasses import dataclass

from manipgym.registry.benchmark import IdEntry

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
SUITES = (
    ("Spatial", "libero_spatial", 280),
    ("Object", "libero_object", 280),
    ("Goal", "libero_goal", 300),
    ("Long", "libero_10", 520),
)


@dataclass(frozen=True)
class LiberoId(IdEntry):
    perturbed: bool = False
    category: str | None = None


def _libero_ids() -> dict[str, LiberoId]:
    ids = {}
    for label, suite, steps in SUITES:
        ids[whole := f"LiberoPlus-{label}-v0"] = LiberoId(suite, steps, perturbed=True)
        for name in CATEGORIES:
            ids[f"LiberoPlus-{label}-{name.title()}-v0"] = LiberoId(suite, steps, whole, True, name)
    ids |= {f"Libero-{label}-v0": LiberoId(suite, steps) for label, suite, steps in SUITES}
    return ids | {"LiberoPlus-90-v0": LiberoId("libero_90", 400)}


LIBERO_IDS = _libero_ids()
VARIANT_IDS = {e.suite: i for i, e in LIBERO_IDS.items() if e.perturbed and not e.part_of}
BASE_IDS = {e.suite: i for i, e in LIBERO_IDS.items() if not e.perturbed}
"""Both are by upstream's name of the suite."""
