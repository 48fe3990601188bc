"""The ids of LIBERO-PRO's 16 suites, and of its series of position offsets."""

from dataclasses import dataclass

from manipgym.registry.benchmark import IdEntry
from manipgym.registry.libero.ids import SUITES

CHANGES = {"object": "object", "position": "swap", "language": "lan", "task": "task"}
"""In the leaderboard's order: our name, and the suffix of upstream's suites."""
OFFSETS = tuple(f"{axis}0.{tenths}" for axis in "xy" for tenths in range(1, 6))
OFFSET_CM_PER_LABEL = 70


@dataclass(frozen=True)
class ProId(IdEntry):
    base_suite: str = ""
    category: str = ""
    """One of `CHANGES` or of `OFFSETS`."""


PRO_IDS = {
    f"LiberoPro-{label}-{change.title()}-v0": ProId(
        f"{suite}_{CHANGES[change]}", steps, base_suite=suite, category=change
    )
    for label, suite, steps in SUITES
    for change in sorted(CHANGES)
}
OFFSET_IDS = {
    f"LiberoProOffset-{offset.upper()}-v0": ProId(
        f"{suite}_temp_{offset}", steps, base_suite=suite, category=offset
    )
    for _, suite, steps in SUITES
    for offset in OFFSETS
    if suite == "libero_object"
}
ENTRIES = PRO_IDS | OFFSET_IDS
SUITE_IDS = {entry.suite: env_id for env_id, entry in ENTRIES.items()}
"""By upstream's name of the suite or folder."""
