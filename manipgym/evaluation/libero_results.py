"""The figures of LIBERO and of LIBERO-plus's leaderboard, and the published rows."""

from collections.abc import Iterator

from manipgym.evaluation.folder import Record
from manipgym.evaluation.plan import Job
from manipgym.evaluation.results import (
    Figures,
    Results,
    cell_of,
    figures_by,
    grouped,
    percent,
    rounded,
)
from manipgym.registry.libero.ids import BASE_IDS, CATEGORIES, LIBERO_IDS
from manipgym.reports.tables import Table

PUBLISHED = {
    "OpenVLA": (0.8, 3.5, 23.0, 8.1, 34.8, 15.2, 28.5, 15.6),
    "OpenVLA-OFT": (56.4, 31.9, 79.5, 88.7, 93.3, 75.8, 74.2, 69.6),
    "OpenVLA-OFT_w": (10.4, 38.7, 70.5, 76.8, 93.6, 49.9, 69.9, 55.8),
    "OpenVLA-OFT_m": (55.6, 21.7, 81.0, 92.7, 91.0, 78.6, 68.7, 67.9),
    "OpenVLA-OFT+": (92.8, 30.3, 85.8, 94.9, 93.9, 89.3, 77.6, 79.6),
    "NORA": (2.2, 37.0, 65.1, 45.7, 58.6, 12.8, 62.1, 39.0),
    "WorldVLA": (0.1, 27.9, 41.6, 43.7, 17.1, 10.9, 38.0, 25.0),
    "UniVLA": (1.8, 46.2, 69.6, 69.0, 81.0, 21.2, 31.9, 43.9),
    "pi0": (13.8, 6.0, 58.8, 85.0, 81.4, 79.0, 68.9, 53.6),
    "pi0-Fast": (65.1, 21.6, 61.0, 73.2, 73.2, 74.4, 68.8, 61.6),
    "RIPT-VLA": (55.2, 31.2, 77.6, 88.4, 91.6, 73.5, 74.2, 68.4),
}
"""Success in the seven dimensions, and over all episodes, in per cent."""
_COLUMNS = [*(name.title() for name in CATEGORIES), "Total"]
_VARIANTS, _EPISODES_PER_TASK = 10_030, 50


class LiberoResults(Results):
    main_plot = "by_suite"

    def figures(self, records: list[Record]) -> Figures:
        by_suite = {name: cell_of(group) for name, group in _by_suite(records).items()}
        return {"total": None, "by_suite": by_suite} | figures_by(records, "task")

    def shortfall(self, jobs: list[Job]) -> str | None:
        ids = {job.env_id for job in jobs}
        whole = sum(90 if "-90-" in env_id else 10 for env_id in ids) * _EPISODES_PER_TASK
        text = f"This is a subset: {len(jobs):,} of the usual {whole:,} episodes."
        return text if len(jobs) < whole else None


class LiberoPlusResults(Results):
    main_plot = "by_category"
    published = Table(
        "Success in %, from the LIBERO-plus leaderboard (Fei et al. 2025, arXiv:2510.13626)",
        [["", *_COLUMNS], *([name, *map(str, row)] for name, row in PUBLISHED.items())],
    )

    def figures(self, records: list[Record]) -> Figures:
        levels = grouped(records, lambda record: record["difficulty"] or "unknown")
        return leaderboard_row(records) | {
            "by_suite": {name: leaderboard_row(each) for name, each in _by_suite(records).items()},
            "by_difficulty": {name: leaderboard_row(levels[name]) for name in sorted(levels)},
        }

    def tables(self, figures: Figures) -> Iterator[Table]:
        rows = {"all": figures, **figures["by_suite"]}
        yield leaderboard(f"{self.title}: success in %, by suite", rows)
        if set(levels := figures["by_difficulty"]) != {"unknown"}:
            yield leaderboard(f"{self.title}: success in %, by difficulty", levels)

    def published_cells(self, figures: Figures) -> list[str]:
        return list(map(rounded, [*map(figures["by_category"].get, CATEGORIES), figures["total"]]))

    def shortfall(self, jobs: list[Job]) -> str | None:
        count = len({job.key._replace(episode=0) for job in jobs})
        if count < _VARIANTS:
            return f"This is a subset: {count:,} of LIBERO-plus's {_VARIANTS:,} variants."
        text = "The leaderboard has one episode of each variant, and this run has more."
        return text if len(jobs) > count else None


def _by_suite(records: list[Record]) -> dict[str, list[Record]]:
    suites = grouped(records, lambda record: LIBERO_IDS[record["env_id"]].suite)
    return {name: suites[name] for name in BASE_IDS if name in suites}


def leaderboard_row(records: list[Record]) -> Figures:
    """The total pools the episodes, as the leaderboard's does. It is not the columns' mean."""
    figures = figures_by(records, "category")
    cells = figures["by_category"]
    return figures | {"by_category": {name: cells[name] for name in CATEGORIES if name in cells}}


def leaderboard(title: str, rows: dict[str, Figures]) -> Table:
    table = Table(title, [["", *_COLUMNS, "Episodes"]])
    for name, row in rows.items():
        cells = [*map(row["by_category"].get, CATEGORIES), row["total"]]
        texts = [percent(cell["success_rate"]) if cell else "-" for cell in cells]
        table.rows.append([name, *texts, f"{row['total']['episodes']:,}"])
    return table
