"""A run's results as one HTML file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from manipgym.envs.events.failures import FAILURES, STAGES
from manipgym.evaluation import failures
from manipgym.evaluation.comparison import comparison_table
from manipgym.evaluation.explanation import explanation_tables, main_failure_text
from manipgym.evaluation.fidelity import model_tables
from manipgym.evaluation.folder import Run, differences_text
from manipgym.evaluation.plan import Job
from manipgym.evaluation.results import Cell, results_named
from manipgym.evaluation.summary import gap_text, published_tables, result_tables
from manipgym.reports.pages import render
from manipgym.reports.pictures import COLOURS, data_uri, figure_uri
from manipgym.reports.plots import draw_points, in_percent, panels

_MAX_BARS, _MAX_LISTED, _MAX_SHOWN_VIDEOS = 40, 200, 24


def page_of(summary: dict[str, Any], run: Run, folders: list[Path]) -> str:
    comparison, explanation = summary.get("comparison"), summary["explanation"]
    return render(
        "evaluation.html",
        summary=summary,
        tables=[*result_tables(summary), *model_tables(summary)],
        published=list(published_tables(summary)),
        main_failure=main_failure_text(explanation) if explanation else "",
        explained=list(explanation_tables(explanation)) if explanation else [],
        explaining_plots=dict(_explaining_plots(explanation)) if explanation else {},
        strength_plot=explanation and explanation["strengths"] and _strength_plot(explanation),
        meanings=FAILURES,
        moment_s=failures.moment_s,
        comparison=comparison,
        comparison_table=comparison and comparison_table(comparison),
        other_settings=comparison
        and differences_text(comparison["other_settings"], "here", "there"),
        plots=dict(_plots(summary)),
        videos=list(_videos(run, folders)),
        gaps=[gap_text(gap) for gap in summary["missing"]],
        job_of=Job.of,
        max_listed=_MAX_LISTED,
    )


def _videos(run: Run, folders: list[Path]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each shard has filmed failures of its own, so any that has a video is taken."""
    filmed = {path.name: path for folder in folders for path in folder.glob("failures/*.mp4")}
    paths = {
        key: filmed.get(failures.file_of(folders[0], r, ".mp4").name)
        for key, r in run.records.items()
    }
    varied = [Job.of(record).key for record in failures.examples(run)]
    shown = [key for key in dict.fromkeys([*varied, *sorted(paths)]) if paths[key]]
    for key in sorted(
        shown[:_MAX_SHOWN_VIDEOS], key=lambda key: (run.records[key].get("failure", ""), key)
    ):
        yield run.records[key], data_uri("video/mp4", paths[key].read_bytes())  # type: ignore[union-attr]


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
    (value, whiskers), places = in_percent(list(cells.values())), np.arange(len(cells))
    axes.barh(places, value, xerr=whiskers, color=COLOURS[0], alpha=0.8, capsize=2)
    labels = [name if len(name) < 36 else f"…{name[-34:]}" for name in cells]
    axes.set_yticks(places, labels, parse_math=False)
    axes.set(title=title, xlabel="Success, %", xlim=(0, 101), ylim=(len(cells) - 0.4, -0.6))
    axes.grid(axis="x", alpha=0.25)
    return figure


def _explaining_plots(explanation: dict[str, Any]) -> Iterator[tuple[str, str]]:
    groups = explanation["dimensions"]
    funnel, kinds = (Figure((5.4, 3.2), layout="constrained") for _ in range(2))
    axes = funnel.subplots()
    for name, group in groups.items():
        counts = np.array(list(group["funnel"].values()))
        style: dict[str, Any] = {"color": "black", "lw": 2.5} if name == "all" else {"lw": 1.2}
        axes.plot(STAGES, 100 * counts / counts[0], marker=".", label=name, **style)
    axes.set(ylabel="Episodes that got this far, %", ylim=(-3, 103))
    axes.tick_params(axis="x", labelsize=8)
    axes.grid(alpha=0.25)
    funnel.legend(loc="outside right upper", fontsize=8, frameon=False)
    yield "From reach to goal", figure_uri(funnel)

    axes, left = kinds.subplots(), np.zeros(len(groups))
    for number, kind in enumerate(FAILURES):
        shares = [
            100 * g["failures"].get(kind, 0) / g["funnel"]["started"] for g in groups.values()
        ]
        if any(shares):
            axes.barh(list(groups), shares, left=left, color=f"C{number}", label=kind)
            left += shares
    if left.any():
        axes.set(xlabel="Failures, % of episodes", ylim=(max(len(groups), 3) - 0.4, -0.6))
        kinds.legend(loc="outside right upper", fontsize=8, frameon=False)
        yield "Kinds of failure", figure_uri(kinds)


def _strength_plot(explanation: dict[str, Any]) -> str:
    figure, found = panels(len(explanation["strengths"]))
    for axes, (name, points) in zip(found, explanation["strengths"].items(), strict=True):
        draw_points(axes, points)
        axes.set_xlabel(name, parse_math=False)
    return figure_uri(figure)
