"""Models in order, as far as the usable window and the intervals allow."""

import itertools
from typing import Any

import numpy as np

from manipgym._util.statistics import Bootstrap, mean_of_present, rank_ranges
from manipgym.diagnostics.findings import paired
from manipgym.diagnostics.metrics import METRICS
from manipgym.diagnostics.tally import Tally

_ERROR_RATE = 0.05


def rankings(tallies: list[Tally], window: dict[str, Any], bootstrap: Bootstrap) -> dict[str, Any]:
    """By metric. None without a window. After it there are differences, but no ranks."""
    if not window["first"] or len(tallies) < 2:
        return {}
    curves = {tally.predictor.name: tally.curves() for tally in tallies}
    inside, after = slice(window["first"] - 1, window["last"]), slice(window["last"], None)
    return {
        metric: _ranking(metric, having, inside, after, bootstrap)
        for metric in METRICS
        if len(having := {name: each[metric] for name, each in curves.items() if metric in each})
        > 1
    }


def _ranking(
    metric: str, curves: dict[str, np.ndarray], inside: slice, after: slice, bootstrap: Bootstrap
) -> dict[str, Any]:
    means = {
        span: {name: mean_of_present(each[:, steps], axis=1) for name, each in curves.items()}
        for span, steps in (("inside", inside), ("after", after))
    }
    couples = list(itertools.combinations(curves, 2))
    error_rate = _ERROR_RATE / len(couples)  # Bonferroni's, so that all the pairs hold at once
    pairs: list[dict[str, Any]] = [
        {"first": first, "second": second}
        | {
            span: paired(
                metric, {name: values[name] for name in (first, second)}, bootstrap, error_rate
            )
            for span, values in means.items()
        }
        for first, second in couples
    ]
    wins = [
        (better, pair["second" if better == pair["first"] else "first"])
        for pair in pairs
        if (better := pair["inside"]["better"])
    ]
    models = {
        name: ranks | {span: bootstrap.estimate(values[name]) for span, values in means.items()}
        for name, ranks in rank_ranges(list(curves), wins).items()
    }
    return {"models": models, "pairs": pairs}
