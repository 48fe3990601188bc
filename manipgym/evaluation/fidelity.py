"""Whether policies fare under a world model as they do in the simulator."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from manipgym._util.statistics import Bootstrap, bounded_mean, estimate_text
from manipgym.evaluation.folder import Record, Run
from manipgym.evaluation.ranking import shared_jobs
from manipgym.evaluation.results import grouped, percent
from manipgym.reports.tables import Table

_LEAST_FOR_CORRELATION = 3


def under_model(records: list[Record]) -> dict[str, Any]:
    """An episode whose actions never part counts with its whole length."""
    parted = [record["parting_step"] is not None for record in records]
    steps = np.array(
        [r["steps"] if r["parting_step"] is None else r["parting_step"] for r in records]
    )
    return {
        "episodes": len(records),
        "success_rate": bounded_mean([record["is_success"] for record in records]),
        "true_success_rate": bounded_mean([record["true_is_success"] for record in records]),
        "parted": bounded_mean(parted),
        "median_steps_before_parting": _bootstrap(records).estimate_with(
            lambda rows: np.median(steps[rows], axis=1)
        ),
    }


def fidelity_by_model(runs: Mapping[str, Run]) -> dict[str, Any]:
    named = [(name, run) for name, run in runs.items() if run.settings.world_model]
    groups = grouped(named, lambda pair: pair[1].settings.world_model)
    return {model: _fidelity(dict(group)) for model, group in groups.items()}


def _fidelity(runs: Mapping[str, Run]) -> dict[str, Any]:
    """The intervals are for these policies. They do not say how others would fare."""
    jobs = shared_jobs(runs)
    records = {name: [run.records[job] for job in jobs] for name, run in runs.items()}
    true, imagined = (
        np.array([[record[key] for record in each] for each in records.values()], float).T
        for key in ("true_is_success", "is_success")
    )
    bootstrap, found = _bootstrap(next(iter(records.values()))), dict[str, Any]()
    for key, statistic, least in (
        ("correlation", correlation, _LEAST_FOR_CORRELATION),
        ("mean_maximum_rank_violation", mean_maximum_rank_violation, 2),
    ):

        def of_rows(rows: np.ndarray, statistic: Any = statistic) -> np.ndarray:
            return statistic(true[rows].mean(axis=1), imagined[rows].mean(axis=1))

        found[key] = bootstrap.estimate_with(of_rows) if len(runs) >= least else None
    return found | {"policies": {name: under_model(each) for name, each in records.items()}}


def _bootstrap(records: list[Record]) -> Bootstrap:
    return Bootstrap([record.get("base_task") or record["task"] for record in records])


def correlation(true: np.ndarray, imagined: np.ndarray) -> np.ndarray:
    """Pearson's, over the last axis. NaN where all the policies fare alike."""
    a, b = (rates - rates.mean(axis=-1, keepdims=True) for rates in (true, imagined))
    spread = np.sqrt((a**2).sum(axis=-1) * (b**2).sum(axis=-1))
    return (a * b).sum(axis=-1) / np.where(spread > 1e-12, spread, np.nan)


def mean_maximum_rank_violation(true: np.ndarray, imagined: np.ndarray) -> np.ndarray:
    """Over policies, of the widest true gap to one that the model orders otherwise."""
    gaps, imagined_gaps = (rates[..., None] - rates[..., None, :] for rates in (true, imagined))
    return (np.abs(gaps) * ((gaps < 0) != (imagined_gaps < 0))).max(axis=-1).mean(axis=-1)


def model_tables(summary: dict[str, Any]) -> Iterator[Table]:
    """Of one run, if it had a world model."""
    if figures := summary.get("world_model"):
        settings = summary["settings"]
        yield _policies_table(settings["world_model"], {settings["policy"]: figures})


def fidelity_tables(by_model: Mapping[str, Any]) -> Iterator[Table]:
    rows = [
        [
            model,
            *(estimate_text(found[key]) for key in ("correlation", "mean_maximum_rank_violation")),
            str(len(found["policies"])),
        ]
        for model, found in by_model.items()
    ]
    if rows:
        heading = ["", "Correlation", "Mean maximum rank violation", "Policies"]
        yield Table("How well success under a world model tracks true success", [heading, *rows])
    for model, found in by_model.items():
        yield _policies_table(model, found["policies"])


def _policies_table(model: str, policies: Mapping[str, Any]) -> Table:
    heading = ["", "True success, %", "Under the model, %", "Actions part in, %", "After steps"]
    rows = [
        [
            name,
            *(percent(each[key]) for key in ("true_success_rate", "success_rate", "parted")),
            estimate_text(each["median_steps_before_parting"]),
        ]
        for name, each in policies.items()
    ]
    return Table(f"Under {model}", [heading, *rows])
