"""A run's results as one HTML file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from manipgym.evaluation import failures
from manipgym.evaluation.comparison import comparison_table
from manipgym.evaluation.folder import Run, differences_text
from manipgym.evaluation.plan import Job
from manipgym.evaluation.results import Cell, results_named
from manipgym.evaluation.summary import gap_text, result_tables
from manipgym.reports.pages import render
from manipgym.reports.pictures import COLOURS, data_uri, figure_uri

_MAX_BARS, _MAX_LISTED, _MAX_SHOWN_VIDEOS = 40, 200, 24


def page_of(summary: dict[str, Any], run: Run, folders: list[Path]) -> str:
    comparison = summary.get("comparison")
    return render(
        "evaluation.html",
        summary=summary,
        tables=list(result_tables(summary)),
        published=[t for name in summary["benchmarks"] if (t := results_named(name).published)],
        comparison=comparison,
        comparison_table=comparison and comparison_table(comparison),
        other_settings=comparison
        and differences_text(comparison["other_settings"], "here", "there"),
        plots=dict(_plots(summary)),
        videos=list(_videos(run, folders))[:_MAX_SHOWN_VIDEOS],
        gaps=[gap_text(gap) for gap in summary["missing"]],
        job_of=Job.of,
        max_listed=_MAX_LISTED,
    )


def _videos(run: Run, folders: list[Path]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each shard has filmed failures of its own, so any that has a video is taken."""
    filmed = {path.name: path for folder in folders for path in folder.glob("failures/*.mp4")}
    for record in run.ordered_records():
        if path := filmed.get(failures.file_of(folders[0], record, ".mp4").name):
            yield record, data_uri("video/mp4", path.read_bytes())


def _plots(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for benchmark, figures in summary["benchmarks"].items():
        results = results_named(benchmark)
        for key in (key for key in figures if key.startswith("by_")):
            cells = {name: cell.get("total", cell) for name, cell in figures[key].items()}
            if key == results.main_plot or 1 < len(cells) <= _MAX_BARS:
                title = f"{results.title} {key.replace('_', ' ')}"
                yield title, figure_uri(_bars(title, cells))


def _bars(title: str, cells: dict[str, Cell]) -> Figure:
    figure = Figure((5.4, max(1.1 + 0.22 * len(cells), 2.6)), layout="constrained")
    axes = figure.subplots()
    value, low, high = (
        np.array([100 * cell["success_rate"][key] for cell in cells.values()])
        for key in ("value", "low", "high")
    )
    places = np.arange(len(cells))
    axes.barh(
        places, value, xerr=[value - low, high - value], color=COLOURS[0], alpha=0.8, capsize=2
    )
    labels = [name if len(name) < 36 else f"…{name[-34:]}" for name in cells]
    axes.set_yticks(places, labels, parse_math=False)
    axes.set(title=title, xlabel="Success, %", xlim=(0, 101), ylim=(len(cells) - 0.4, -0.6))
    axes.grid(axis="x", alpha=0.25)
    return figure
