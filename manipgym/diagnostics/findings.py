"""What the report says beyond each model's own metrics."""

from typing import Any

import numpy as np

from manipgym._util.statistics import Bootstrap
from manipgym.diagnostics.metrics import METRICS
from manipgym.diagnostics.tally import Tally, summary_of
from manipgym.envs import mujoco
from manipgym.envs.sim import releases

ENOUGH_ROLLOUTS = 32
_LEAST_FOR_A_WINNER = 4  # rollouts in which the metric has a value


def comparison(first: Tally, second: Tally, bootstrap: Bootstrap) -> dict[str, Any]:
    """The first less the second, rollout by rollout. `better` is None where they may tie."""
    curves = {tally.predictor.name: tally.curves() for tally in (first, second)}
    return {
        metric: paired(
            metric, {n: summary_of(each[metric]) for n, each in curves.items()}, bootstrap
        )
        for metric in METRICS
        if all(metric in each for each in curves.values())
    }


def paired(
    metric: str, values: dict[str, np.ndarray], bootstrap: Bootstrap, error_rate: float = 0.05
) -> dict[str, Any]:
    """`values` has two models' value in each rollout."""
    (first, ours), (second, theirs) = values.items()
    difference = bootstrap.estimate(ours - theirs, error_rate)
    low, high = difference["low"] or 0, difference["high"] or 0
    is_clear = low * high > 0 and (~np.isnan(ours - theirs)).sum() >= _LEAST_FOR_A_WINNER
    winner = first if (low > 0) == METRICS[metric].higher_is_better else second
    return difference | {"better": winner if is_clear else None}


def by_dimension(tally: Tally, facts: list[dict[str, Any]], seed: int) -> dict[str, Any]:
    results, summaries = {}, {name: summary_of(curves) for name, curves in tally.curves().items()}
    for dimension in sorted({each["dimension"] for each in facts}):
        rows = np.flatnonzero([each["dimension"] == dimension for each in facts])
        bootstrap = Bootstrap([facts[row]["task"] for row in rows], seed)
        metrics = {name: bootstrap.estimate(values[rows]) for name, values in summaries.items()}
        results[dimension] = {"rollouts": len(rows), "metrics": metrics}
    return results


def cautions(facts: list[dict[str, Any]], is_simulated: bool) -> list[str]:
    stand_ins = sum(not each["info"].get("exact_assets", True) for each in facts)
    applying = {
        f"{len(facts)} rollouts are few: the intervals are unreliable. Use 64.": len(facts)
        < ENOUGH_ROLLOUTS,
        f"{stand_ins} of the rollouts use stand-ins for LIBERO-plus's asset pack.": stand_ins > 0,
        "The dataset cannot be simulated, so there are no masks of robot and objects and no "
        "branches, and its codec's noise may count as motion.": not is_simulated,
        releases.caveat(mujoco.__version__): is_simulated and not releases.IS_COMPARABLE,
    }
    return [text for text, applies in applying.items() if applies]
