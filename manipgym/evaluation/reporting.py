"""Merging runs, comparing them, and writing their summary and page."""

import dataclasses
import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from manipgym._util.files import write_atomically
from manipgym.evaluation import folder
from manipgym.evaluation.comparison import comparison
from manipgym.evaluation.folder import Run
from manipgym.evaluation.page import page_of
from manipgym.evaluation.plan import Job
from manipgym.evaluation.settings import SELECTION, Settings
from manipgym.evaluation.summary import summary_of

Folder = str | os.PathLike[str]


def report(
    folders: Folder | Iterable[Folder], out: Folder | None = None, *, against: Folder | None = None
) -> dict[str, Any]:
    """Merge evaluations, name the episodes that they lack, and write their report.

    Args:
        folders: One that `evaluate` wrote, or several that hold parts of one run.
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
    run = _merged({source: folder.read_run(source) for source in sources})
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
    return summary


def _summary(run: Run, other: Run | None) -> dict[str, Any]:
    return summary_of(run) | ({"comparison": comparison(run, other)} if other else {})


def _has_more(earlier: Run, run: Run) -> bool:
    return any(not r["error"] and run.records.get(key) != r for key, r in earlier.records.items())


def _merged(runs: dict[Path, Run]) -> Run:
    (first_path, first), *others = runs.items()
    if not others:
        return first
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
