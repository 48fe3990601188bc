"""Several runs in order, on the episodes that all of them have finished."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from manipgym._util.statistics import (
    bounded_mean,
    holm_adjusted,
    paired_difference,
    rank_ranges,
    rank_text,
)
from manipgym.evaluation.folder import Run, differences, edited_problems
from manipgym.evaluation.plan import Job
from manipgym.evaluation.results import percent
from manipgym.evaluation.settings import SELECTION
from manipgym.reports.tables import Table

_ERROR_RATE = 0.05


def shared_jobs(runs: Mapping[str, Run]) -> list[Job]:
    for first, second in itertools.combinations(runs.values(), 2):
        if edited := edited_problems(first.settings, second.settings):
            raise ValueError(f"The runs are of different versions of {edited}. Report each alone.")
    finished = ({k for k, r in run.records.items() if not r["error"]} for run in runs.values())
    if not (jobs := sorted(set.intersection(*finished))):
        raise ValueError("The runs have no finished episode in common. Select the same ones.")
    return jobs


def ranking(runs: Mapping[str, Run]) -> dict[str, Any]:
    jobs, (first, *others) = shared_jobs(runs), runs.values()
    verdicts = {n: [run.records[job]["is_success"] for job in jobs] for n, run in runs.items()}
    ignored = ("policy", "world_model", *SELECTION)
    found = (each for run in others for each in differences(first.settings, run.settings, ignored))
    return ranked(verdicts) | {"other_settings": sorted({name for name, *_ in found})}


def ranked(verdicts: Mapping[str, Any]) -> dict[str, Any]:
    """With a chance of 95 %, no pair at all is put in a wrong order: McNemar's test, and Holm's."""
    won = {name: np.asarray(each, bool) for name, each in verdicts.items()}
    names, pairs = sorted(won, key=lambda name: -won[name].sum()), list[dict[str, Any]]()
    for better, worse in itertools.combinations(names, 2):
        wins, losses = (
            int(np.sum(won[a] & ~won[b])) for a, b in ((better, worse), (worse, better))
        )
        difference, p_value = paired_difference(wins, losses, len(won[better]))
        pairs.append(
            {"better": better, "worse": worse, "difference": difference, "p_value": p_value}
        )
    for pair, adjusted in zip(pairs, holm_adjusted([p["p_value"] for p in pairs]), strict=True):
        pair |= {"adjusted_p_value": adjusted, "is_clear": adjusted <= _ERROR_RATE}
    clear = [(pair["better"], pair["worse"]) for pair in pairs if pair["is_clear"]]
    rows = [
        {"name": name, "success_rate": bounded_mean(won[name].tolist())} | ranks
        for name, ranks in rank_ranges(names, clear).items()
    ]
    return {"episodes": len(won[names[0]]), "runs": rows, "pairs": pairs}


def ranking_tables(found: dict[str, Any]) -> Iterator[Table]:
    rows = [["", "Success", "Rank", "Cannot be told apart from"]]
    unclear = [(pair["better"], pair["worse"]) for pair in found["pairs"] if not pair["is_clear"]]
    for run in found["runs"]:
        alike = [b if a == run["name"] else a for a, b in unclear if run["name"] in (a, b)]
        rows.append(
            [run["name"], percent(run["success_rate"]), rank_text(run), "; ".join(alike) or "-"]
        )
    yield Table(f"Ranking: success in %, on {found['episodes']:,} shared episodes", rows)
    rows = [["", "Against", "Difference in points", "Adjusted p"]]
    rows += [
        [
            pair["better"],
            pair["worse"],
            percent(pair["difference"]),
            f"{pair['adjusted_p_value']:.2g}",
        ]
        for pair in found["pairs"]
    ]
    yield Table("Each pair of runs", rows)
