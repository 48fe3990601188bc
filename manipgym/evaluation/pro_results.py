"""The figures of LIBERO-PRO's leaderboard and of its position offsets, and the published rows."""

from collections.abc import Iterator
from statistics import fmean

from manipgym.evaluation.folder import Record
from manipgym.evaluation.plan import Job
from manipgym.evaluation.results import Cell, Figures, Results, cell_of, grouped, percent, rounded
from manipgym.registry.libero.pro_ids import CHANGES, ENTRIES, OFFSET_CM_PER_LABEL, OFFSETS
from manipgym.reports.tables import Table

_BASES = ("libero_goal", "libero_spatial", "libero_10", "libero_object")
PUBLISHED: dict[str, tuple[tuple[int, ...], ...]] = {
    "OpenVLA": ((96, 0, 98, 0, 98), (97, 0, 97, 0, 89), (81, 0, 96, 0, 85), (98, 0, 98, 0, 0)),
    "pi0": ((94, 0, 93, 0, 39), (95, 0, 97, 0, 60), (79, 0, 82, 0, 27), (94, 0, 90, 0, 29)),
    "pi0.5": ((97, 38, 97, 0, 46), (97, 20, 97, 1, 46), (92, 8, 93, 1, 46), (98, 17, 96, 1, 73)),
    "MolmoAct": ((68, 0, 85, 0), (90, 0, 88, 0), (54, 0, 74, 6), (92, 6, 96, 0)),
    "NORA": ((58, 0, 88, 0), (92, 0, 91, 0), (46, 0, 74, 0), (86, 0, 92, 0)),
    "X-VLA": ((68, 1, 98, 9), (97, 0, 96, 0), (62, 0, 95, 10), (89, 2, 98, 8)),
}
"""Success in per cent: for each base suite, under each change and in another room."""
_PUBLISHED_TOTALS = (52, 44, 53, 41, 40, 46)
_TASKS_PER_SUITE, _EPISODES_PER_TASK = 10, 50


class _SuiteResults(Results):
    def figures(self, records: list[Record]) -> Figures:
        suites = grouped(records, lambda record: ENTRIES[record["env_id"]].suite)
        categories = grouped(records, lambda record: record["category"])
        # Suites share their tasks' names.
        tasks = grouped(records, lambda r: f"{ENTRIES[r['env_id']].suite}/{r['task']}")
        return {
            "total": cell_of(records),
            "by_category": {
                n: cell_of(categories[n]) for n in (*CHANGES, *OFFSETS) if n in categories
            },
            "by_suite": {name: cell_of(group) for name, group in suites.items()},
            "by_task": {name: cell_of(group) for name, group in tasks.items()},
        }

    def shortfall(self, jobs: list[Job]) -> str | None:
        assert self.benchmark
        whole = len(self.benchmark.ids) * _TASKS_PER_SUITE * _EPISODES_PER_TASK
        played = sum(job.episode < _EPISODES_PER_TASK for job in jobs)
        if played < whole:
            return f"This is a subset: {played:,} of the {whole:,} episodes of {self.title}."
        text = (
            f"The protocol has {_EPISODES_PER_TASK} episodes of each task, and this run has more."
        )
        return text if len(jobs) > whole else None


class ProResults(_SuiteResults):
    main_plot = "by_category"
    published = Table(
        "Success in % under Object / Position / Language / Task / Environment, from the "
        "LIBERO-PRO leaderboard (Zhou et al. 2025, arXiv:2510.03827). The Environment suites were "
        "never released. Language and Task were probably run with the base tasks' prompts",
        [["", *_BASES, "Total", "Mean of the 16 suites"]]
        + [
            [
                name,
                *(" / ".join(map(str, cells)) for cells in row),
                str(total),
                f"{fmean(cell for cells in row for cell in cells[: len(CHANGES)]):.1f}",
            ]
            for (name, row), total in zip(PUBLISHED.items(), _PUBLISHED_TOTALS, strict=True)
        ],
    )

    def figures(self, records: list[Record]) -> Figures:
        bases = grouped(records, lambda record: ENTRIES[record["env_id"]].base_suite)
        by_base = {name: cell_of(bases[name]) for name in _BASES if name in bases}
        return super().figures(records) | {"by_base_suite": by_base}

    def published_cells(self, figures: Figures) -> list[str]:
        """The leaderboard's total includes suites that were never released."""
        rows = [[figures["by_suite"].get(f"{b}_{s}") for s in CHANGES.values()] for b in _BASES]
        mean = fmean(cell["success_rate"]["value"] for cell in figures["by_suite"].values())
        texts = (" / ".join(rounded(cell, decimals=0) for cell in row) for row in rows)
        return [*texts, "-", f"{100 * mean:.1f}"]

    def tables(self, figures: Figures) -> Iterator[Table]:
        rows = [_row("all", [*map(figures["by_category"].get, CHANGES)], figures["total"])]
        for base, total in figures["by_base_suite"].items():
            cells = [figures["by_suite"].get(f"{base}_{suffix}") for suffix in CHANGES.values()]
            rows.append(_row(base, cells, total))
        heading = ["", *map(str.title, CHANGES), "Total", "Episodes"]
        yield Table(f"{self.title}: success in %, by suite", [heading, *rows])


class OffsetResults(_SuiteResults):
    main_plot = "by_category"

    def figures(self, records: list[Record]) -> Figures:
        figures = super().figures(records)
        del figures["by_suite"]  # each offset is one suite
        return figures

    def tables(self, figures: Figures) -> Iterator[Table]:
        labels = sorted({offset[1:] for offset in OFFSETS})
        heading = [
            "",
            *(f"{label} ({OFFSET_CM_PER_LABEL * float(label):.0f} cm)" for label in labels),
        ]
        rows = [
            [f"along {axis}", *(_text(figures["by_category"].get(axis + each)) for each in labels)]
            for axis in "xy"
        ]
        yield Table(f"{self.title}: success in %", [heading, *rows])


def _row(name: str, cells: list[Cell | None], total: Cell) -> list[str]:
    return [name, *map(_text, [*cells, total]), f"{total['episodes']:,}"]


def _text(cell: Cell | None) -> str:
    return percent(cell["success_rate"]) if cell else "-"
