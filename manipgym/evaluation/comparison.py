"""Two runs, set beside each other on the episodes that both have finished."""

from typing import Any

from manipgym._util.statistics import paired_difference
from manipgym.evaluation.folder import Record, Run, differences, edited_problems
from manipgym.evaluation.plan import Job
from manipgym.evaluation.results import grouped, percent
from manipgym.evaluation.settings import SELECTION
from manipgym.reports.tables import Table


def comparison(run: Run, other: Run) -> dict[str, Any]:
    if edited := edited_problems(run.settings, other.settings):
        raise ValueError(f"The two runs are of different versions of {edited}. Report each alone.")
    if run.settings.version != other.settings.version:
        raise ValueError("The two runs are of different versions of their ids. Report each alone.")
    pairs = [
        record | {"other_success": theirs["is_success"], "other_score": theirs["score"]}
        for record in run.ordered_records()
        if (theirs := other.records.get(Job.of(record).key))
        and not (record["error"] or theirs["error"])
    ]
    if not pairs:
        raise ValueError("The two runs have no finished episode in common. Select the same ones.")
    groups = grouped(pairs, lambda pair: pair.get("track") or pair.get("category", "none"))
    shown = (*Job._fields, "instruction", "is_success", "other_success", "score", "other_score")
    return {
        "other_policy": other.settings.policy,
        "other_settings": differences(run.settings, other.settings, ("policy", *SELECTION)),
        "total": _paired(pairs),
        "by_group": {name: _paired(group) for name, group in groups.items()},
        "changed": [
            {name: pair[name] for name in shown}
            for pair in pairs
            if (pair["is_success"], pair["score"]) != (pair["other_success"], pair["other_score"])
        ],
    }


def _paired(pairs: list[Record]) -> dict[str, Any]:
    changes = [pair["is_success"] - pair["other_success"] for pair in pairs]
    wins, losses = changes.count(1), changes.count(-1)
    difference, p_value = paired_difference(wins, losses, len(pairs))
    counts = {"episodes": len(pairs), "only_this": wins, "only_other": losses}
    return counts | {"difference": difference, "p_value": p_value}


def comparison_table(comparison: dict[str, Any]) -> Table:
    heading = ["", "Difference in success, points", "Only this run", "Only the other", "Episodes"]
    rows = [
        [
            name,
            percent(pair["difference"]),
            *(f"{pair[key]:,}" for key in ("only_this", "only_other", "episodes")),
            f"{pair['p_value']:.2g}",
        ]
        for name, pair in ({"all": comparison["total"]} | comparison["by_group"]).items()
    ]
    return Table(
        f"Against {comparison['other_policy']}, episode by episode", [[*heading, "p"], *rows]
    )
