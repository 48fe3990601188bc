"""How a benchmark's episodes become figures and tables. Each benchmark may refine it."""

import contextlib
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from manipgym._util.imports import load
from manipgym._util.statistics import Estimate, bounded_mean
from manipgym.evaluation.folder import Record
from manipgym.evaluation.plan import Job, plan_of
from manipgym.registry.ids import BENCHMARKS
from manipgym.registry.libero.own_ids import is_of_files
from manipgym.reports.tables import Table

Cell = dict[str, Any]
Figures = dict[str, Any]
"""`total`, and groups of cells under keys such as `by_task`."""


class Results:
    """As it stands, it also serves an id that no registered benchmark has."""

    caveat = ""
    """Why no run of it is comparable with published results."""
    main_plot = ""
    """The group of cells that is plotted however many it has."""
    published: Table | None = None

    def __init__(self, name: str) -> None:
        self.benchmark = BENCHMARKS.get(name)
        self.title = self.benchmark.title if self.benchmark else name

    def figures(self, records: list[Record]) -> Figures:
        has_variants = any(record.get("category", "none") != "none" for record in records)
        return figures_by(records, "category" if has_variants else "task")

    def tables(self, figures: Figures) -> Iterator[Table]:
        for number, key in enumerate(key for key in figures if key.startswith("by_")):
            cells = ({} if number else {"all": figures["total"]}) | figures[key]
            rows = [
                [
                    name,
                    percent(cell["success_rate"]),
                    percent(cell["score"]),
                    f"{cell['episodes']:,}",
                ]
                for name, cell in cells.items()
            ]
            heading = ["", "Success", "Score", "Episodes"]
            yield Table(f"{self.title}: in %, {key.replace('_', ' ')}", [heading, *rows])

    def published_cells(self, figures: Figures) -> list[str]:
        """The run's figures in the columns of `published`."""
        return []

    def among_published(self, figures: Figures, name: str) -> Table | None:
        """Best first, if the last column is one number."""
        if not (self.published and (cells := self.published_cells(figures))):
            return self.published
        heading, *rows = *self.published.rows, [name, *cells]
        with contextlib.suppress(ValueError):
            rows = sorted(rows, key=lambda row: -float(row[-1]))
        return Table(self.published.title, [heading, *rows], name)

    def shortfall(self, jobs: list[Job]) -> str | None:
        """How the planned episodes differ from the benchmark's."""
        if not self.benchmark:
            return f"{self.title} is not the id of a registered benchmark."
        splits = sorted({job.split for job in jobs} - {""})
        whole = plan_of(list(self.benchmark.ids), splits, None)
        of = f"{len(whole):,} episodes of all {len(set(whole.values())):,} tasks"
        return f"This is a subset: {len(jobs):,} of the {of}." if len(jobs) < len(whole) else None


def results_named(name: str) -> Results:
    """`name` is a key of a summary's `benchmarks`."""
    if is_of_files(name):
        return load("manipgym.evaluation.own_results:OwnResults")(name)
    return (load(BENCHMARKS[name].results) if name in BENCHMARKS else Results)(name)


def grouped(records: list[Any], key: Callable[[Any], Any]) -> dict[str, list[Any]]:
    groups = defaultdict(list)
    for record in records:
        groups[str(key(record))].append(record)
    return dict(groups)


def cell_of(records: list[Record]) -> Cell:
    verdicts = [record["is_success"] for record in records]
    return {
        "episodes": len(records),
        "successes": sum(verdicts),
        "success_rate": bounded_mean(verdicts),
        "score": bounded_mean([record["score"] for record in records]),
    }


def figures_by(records: list[Record], *fields: str) -> Figures:
    figures = {"total": cell_of(records)}
    for field in fields:
        groups = grouped(records, operator.itemgetter(field))
        figures[f"by_{field}"] = {name: cell_of(group) for name, group in groups.items()}
    return figures


def rounded(cell: Cell | None, key: str = "success_rate", decimals: int = 1) -> str:
    """In per cent, as leaderboards give it."""
    return f"{100 * cell[key]['value']:.{decimals}f}" if cell else "-"


def percent(estimate: Estimate) -> str:
    value, low, high = (100 * estimate[key] for key in ("value", "low", "high"))
    return f"{value:.1f} [{low:.1f}, {high:.1f}]"
