"""Merging runs, comparing them, and writing their summary and page."""

import dataclasses
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from manipgym._util.files import write_atomically
from manipgym.evaluation import folder
from manipgym.evaluation.comparison import comparison, comparison_table
from manipgym.evaluation.explanation import explanation_tables, strength_table
from manipgym.evaluation.fidelity import model_tables
from manipgym.evaluation.folder import Run
from manipgym.evaluation.page import page_of
from manipgym.evaluation.plan import Job
from manipgym.evaluation.settings import SELECTION, Settings
from manipgym.evaluation.several import report_on_several, tables_of_several
from manipgym.evaluation.summary import published_tables, result_tables, summary_of
from manipgym.reports.tables import Table, write_tables

Folder = str | os.PathLike[str]


def report(
    folders: Folder | Iterable[Folder], out: Folder | None = None, *, against: Folder | None = None
) -> dict[str, Any]:
    """Merge evaluations, name the episodes that they lack, and write their report.

    Three or more runs that are not parts of one, as of different policies, are ranked.

    Args:
        folders: One that `evaluate` wrote, several that hold parts of one run, or runs to rank.
        out: Where `summary.json` and `report.html` go. Without it, one run is reported in its own
            folder, and for several nothing is written.
        against: Another run, to compare with episode by episode.

    Returns:
        The content of `summary.json`.
    """
    listed = [folders] if isinstance(folders, str | os.PathLike) else folders
    sources = list(dict.fromkeys(Path(each).expanduser().resolve() for each in listed))
    if not sources:
        raise ValueError("Name a folder that `manipgym evaluate` wrote.")
    stored = {source: folder.read_run(source) for source in sources}
    parts = _parts_by_run(stored)
    if len(parts) > (1 if all(run.settings.world_model for run in stored.values()) else 2):
        if against is not None:
            raise ValueError("These runs are all compared with each other. Drop against.")
        return report_on_several({name: _merged(each) for name, each in parts.items()}, out)
    run = _merged(stored)
    other = None if against is None else folder.read_run(Path(against).expanduser())
    if out is None and sources[1:]:
        return _summary(run, other)
    root = Path(out).expanduser().resolve() if out else sources[0]
    if [root] == sources:  # it may still be running, so its records are left alone
        return write_report(root, run, sources, other)
    with folder.held(root):
        earlier = folder.earlier_run(root)
        if earlier and _has_more(earlier, run):
            raise ValueError(f"{root} holds episodes of another run. Use another folder for --out.")
        folder.write_run(root, run)
        for source in sources:
            if source != root and (source / "failures").is_dir():
                shutil.copytree(source / "failures", root / "failures", dirs_exist_ok=True)
        return write_report(root, run, [root], other)


def write_report(
    root: Path, run: Run, sources: list[Path], other: Run | None = None
) -> dict[str, Any]:
    summary = _summary(run, other)
    write_atomically(root / "summary.json", json.dumps(summary, indent=1).encode())
    write_atomically(root / "report.html", page_of(summary, run, sources).encode())
    write_tables(root / "tables", [*tables_of(summary), *published_tables(summary)])
    write_tables(root / "tables", strength_table(summary["explanation"] or {"strengths": {}}))
    return summary


def tables_of(summary: dict[str, Any]) -> Iterator[Table]:
    """Those that the terminal shows too."""
    if "runs" in summary:
        yield from tables_of_several(summary)
        return
    yield from result_tables(summary)
    yield from model_tables(summary)
    if summary["explanation"]:
        yield from explanation_tables(summary["explanation"])
    if "comparison" in summary:
        yield comparison_table(summary["comparison"])


def _parts_by_run(stored: dict[Path, Run]) -> dict[str, dict[Path, Run]]:
    """Each run is named after its policy and, where that is not enough, after its folder."""
    firsts: dict[Path, dict[Path, Run]] = {}
    for path, run in stored.items():
        alike = (
            p for p in firsts if not folder.differences(stored[p].settings, run.settings, SELECTION)
        )
        firsts.setdefault(next(alike, path), {})[path] = run
    policies, above = [_title(stored[path].settings) for path in firsts], os.path.commonpath(stored)
    return {
        policy + f" ({path.relative_to(above)})" * (policies.count(policy) > 1): parts
        for policy, (path, parts) in zip(policies, firsts.items(), strict=True)
    }


def _title(settings: Settings) -> str:
    return settings.policy + (f" under {settings.world_model}" if settings.world_model else "")


def _summary(run: Run, other: Run | None) -> dict[str, Any]:
    return summary_of(run) | ({"comparison": comparison(run, other)} if other else {})


def _has_more(earlier: Run, run: Run) -> bool:
    return any(not r["error"] and run.records.get(key) != r for key, r in earlier.records.items())


def _merged(runs: dict[Path, Run]) -> Run:
    (first_path, first), *others = runs.items()
    if not others:
        return first
    if stopped := [str(path) for path, run in runs.items() if run.settings.precision]:
        raise ValueError(f"{stopped[0]} stopped at a precision. Report it by itself.")
    known = first.settings
    for path, run in others:
        if edited := folder.edited_problems(known, run.settings):
            raise ValueError(f"{path} is of another version of {edited}. Report it by itself.")
        problems = (known.problems or {}) | (run.settings.problems or {})
        known = dataclasses.replace(known, problems=problems or None)
        if found := folder.differences(first.settings, run.settings, SELECTION):
            text = folder.differences_text(found, f"in {first_path}", f"in {path}")
            raise ValueError(f"These are not parts of one run: {text}. To compare, use --against.")
    differing = {
        n for _, run in others for n, *_ in folder.differences(first.settings, run.settings)
    }
    ids = sorted({i for run in runs.values() for i in run.settings.ids})
    shared = {n: v for n, v in first.settings.stored().items() if n not in (*differing, "shard")}
    settings = Settings.read({"ids": ids} | shared | {"problems": known.problems})
    planned = {job.key: job for run in runs.values() for job in run.planned}
    merged = Run(settings, list(planned.values()), seconds=sum(r.seconds for r in runs.values()))
    for path, run in runs.items():
        for key, record in run.records.items():
            kept = merged.records.get(key)
            if not kept or kept["error"]:
                merged.records[key] = record
            elif not record["error"] and record["final_state"] != kept["final_state"]:
                raise ValueError(
                    f"{Job.of(record)} has one result in {path} and another in an earlier folder. "
                    "Leave one of them out, or compare them with --against."
                )
    return merged
