"""Each task's plan."""

from collections.abc import Callable

from manipgym.experts.lift2 import dexterous_plans, mobile_plans
from manipgym.experts.lift2.motion import Steps
from manipgym.experts.lift2.skills import Skills
from manipgym.registry.ebench.ids import EBENCH_IDS

PLANS: dict[str, Callable[[Skills], Steps]] = {
    name: getattr(module, name)
    for module, track in ((mobile_plans, "MobileManip"), (dexterous_plans, "TableTopManip"))
    for name in EBENCH_IDS[f"EBench-{track}-v0"]
}
