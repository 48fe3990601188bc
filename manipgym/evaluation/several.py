"""The report on several runs that are not parts of one."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from manipgym._util.files import write_atomically
from manipgym.evaluation import folder
from manipgym.evaluation.fidelity import fidelity_by_model, fidelity_tables
from manipgym.evaluation.folder import FORMAT_VERSION, Run
from manipgym.evaluation.ranking import ranking, ranking_tables
from manipgym.evaluation.summary import summary_of
from manipgym.reports.pages import render
from manipgym.reports.tables import Table, write_tables

MAX_RUNS = 100


def report_on_several(
    runs: Mapping[str, Run], out: str | os.PathLike[str] | None
) -> dict[str, Any]:
    if len(runs) > MAX_RUNS:
        raise ValueError(f"A report takes up to {MAX_RUNS} runs, not {len(runs):,}. Name fewer.")
    found = ranking(runs)
    cautions = [text for run in runs.values() for text in summary_of(run)["cautions"]]
    if found["other_settings"]:
        cautions.insert(0, f"The runs also differ in {', '.join(found['other_settings'])}.")
    summary = {
        "format_version": FORMAT_VERSION,
        "cautions": list(dict.fromkeys(cautions)),
        "runs": {name: run.settings.stored() for name, run in runs.items()},
        "ranking": found,
        "world_models": fidelity_by_model(runs),
    }
    if out is not None:
        root, tables = Path(out).expanduser(), list(tables_of_several(summary))
        if folder.earlier_run(root):
            raise ValueError(f"{root} holds a run and its report. Use another folder for --out.")
        write_atomically(root / "summary.json", json.dumps(summary, indent=1).encode())
        page = render("ranking.html", summary=summary, tables=tables)
        write_atomically(root / "report.html", page.encode())
        write_tables(root / "tables", tables)
    return summary


def tables_of_several(summary: dict[str, Any]) -> Iterator[Table]:
    yield from fidelity_tables(summary["world_models"])
    yield from ranking_tables(summary["ranking"])
