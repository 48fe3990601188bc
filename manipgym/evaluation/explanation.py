"""Where a run's episodes went wrong. Rows from before events were stored are left out."""

import collections
import itertools
from collections.abc import Iterator
from statistics import median
from typing import Any

from manipgym.envs.events.failures import FAILURES, STAGES
from manipgym.evaluation.folder import Record
from manipgym.evaluation.results import cell_of, grouped, percent
from manipgym.reports.tables import Table

MEASURES = {
    "time_s": "Time, s",
    "path_length_m": "Path, m",
    "rms_jerk_m_per_s3": "Jerk, m/s³",
    "disturbance_m": "Other things moved, m",
}
_WEAKEST = 10


def explanation_of(records: list[Record]) -> dict[str, Any] | None:
    if not (records := [record for record in records if record.get("stage") in STAGES]):
        return None
    dimensions = grouped(records, lambda r: r.get("category") or r.get("axis", "none"))
    groups = {"all": records} | (dimensions if len(dimensions) > 1 else {})
    endings = grouped(records, lambda record: "successes" if record["is_success"] else "failures")
    return {
        "dimensions": {name: _breakdown(group) for name, group in groups.items()},
        "median_measures": {
            name: {key: median(record[key] for record in group) for key in MEASURES}
            for name, group in sorted(endings.items(), reverse=True)
        },
        "weakest_tasks": _weakest(records),
        "strengths": _by_strength(records),
    }


def _breakdown(records: list[Record]) -> dict[str, Any]:
    furthest = [STAGES.index(record["stage"]) for record in records]
    kinds = collections.Counter(record["failure"] for record in records)
    return {
        "funnel": {name: sum(at >= n for at in furthest) for n, name in enumerate(STAGES)},
        "failures": {kind: kinds[kind] for kind in FAILURES if kinds[kind]},
    }


def _weakest(records: list[Record]) -> list[dict[str, Any]]:
    """By the top of their intervals, so that one unlucky episode does not head the list."""
    rows: list[dict[str, Any]] = []
    for name, group in grouped(records, lambda r: r.get("base_task") or r["task"]).items():
        if kinds := collections.Counter(r["failure"] for r in group if r["failure"]):
            commonest = max(kinds, key=kinds.__getitem__)
            rows.append({"task": name, "commonest_failure": commonest} | cell_of(group))
    return sorted(rows, key=lambda row: row["success_rate"]["high"])[:_WEAKEST]


def _by_strength(records: list[Record]) -> dict[str, list[dict[str, Any]]]:
    rated = sorted((r for r in records if r.get("strength")), key=lambda r: list(r["strength"]))
    return {
        name: [
            {"strength": strength} | cell_of(list(alike))
            for strength, alike in itertools.groupby(group, lambda record: record["strength"][1])
        ]
        for name, group in grouped(rated, lambda record: record["strength"][0]).items()
    }


def main_failure_text(explanation: dict[str, Any]) -> str:
    if not (kinds := explanation["dimensions"]["all"]["failures"]):
        return ""
    kind = max(kinds, key=kinds.__getitem__)
    counts = f"{kinds[kind]:,} of its {sum(kinds.values()):,} failures"
    return f"In {counts}, the policy {FAILURES[kind]}."


def explanation_tables(explanation: dict[str, Any]) -> Iterator[Table]:
    funnels = [["", *(name.title() for name in STAGES[1:]), "Episodes"]]
    kinds = list(explanation["dimensions"]["all"]["failures"])
    failures = [["", *kinds, "Failures"]]
    for name, each in explanation["dimensions"].items():
        count, *passed = each["funnel"].values()
        funnels.append([name, *(f"{100 * n / count:.1f}" for n in passed), f"{count:,}"])
        counts = [each["failures"].get(kind, 0) for kind in kinds]
        failures.append([name, *(f"{n:,}" for n in (*counts, sum(counts)))])
    yield Table("From reach to goal, in % of episodes", funnels)
    if kinds:
        yield Table("Kinds of failure", failures)
        rows = [
            [
                row["task"],
                percent(row["success_rate"]),
                f"{row['episodes']:,}",
                row["commonest_failure"],
            ]
            for row in explanation["weakest_tasks"]
        ]
        yield Table(
            "The weakest tasks", [["", "Success, %", "Episodes", "Commonest failure"], *rows]
        )
    rows = [
        [name, *(f"{value:.3g}" for value in measures.values())]
        for name, measures in explanation["median_measures"].items()
    ]
    yield Table("How episodes went, as medians", [["", *MEASURES.values()], *rows])


def strength_table(explanation: dict[str, Any]) -> Iterator[Table]:
    rows = [
        [name, f"{point['strength']:g}", percent(point["success_rate"]), f"{point['episodes']:,}"]
        for name, points in explanation["strengths"].items()
        for point in points
    ]
    if rows:
        yield Table("Success against strength", [["", "Strength", "Success, %", "Episodes"], *rows])
