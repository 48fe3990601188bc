"""A summary as tables of text, for the terminal and the page alike."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from manipgym._util.statistics import Estimate
from manipgym.evaluation import published
from manipgym.evaluation.summary import TITLES, Cell
from manipgym.registry.ids import CATEGORIES

_LEADERBOARD_COLUMNS = [*(name.title() for name in CATEGORIES), "Total"]


class Table(NamedTuple):
    title: str
    rows: list[list[str]]
    """The first is the heading."""


def percent(estimate: Estimate) -> str:
    value, low, high = (100 * estimate[key] for key in ("value", "low", "high"))
    return f"{value:.1f} [{low:.1f}, {high:.1f}]"


def result_tables(summary: dict[str, Any]) -> Iterator[Table]:
    for benchmark, figures in summary["benchmarks"].items():
        title = TITLES[benchmark]
        if benchmark == "libero_plus":
            rows = {"all": figures, **figures["by_suite"]}
            yield _leaderboard(f"{title}: success in %, by suite", rows)
            if set(levels := figures["by_difficulty"]) != {"unknown"}:
                yield _leaderboard(f"{title}: success in %, by difficulty", levels)
            continue
        for number, key in enumerate(key for key in figures if key.startswith("by_")):
            cells = ({} if number else {"all": figures["total"]}) | figures[key]
            rows_of_cells = [[name, *_cell_texts(cell)] for name, cell in cells.items()]
            heading = ["", "Success", "Score", "Episodes"]
            yield Table(f"{title}: in %, {key.replace('_', ' ')}", [heading, *rows_of_cells])


def _cell_texts(cell: Cell) -> list[str]:
    return [percent(cell["success_rate"]), percent(cell["score"]), f"{cell['episodes']:,}"]


def _leaderboard(title: str, rows: dict[str, dict[str, Any]]) -> Table:
    table = Table(title, [["", *_LEADERBOARD_COLUMNS, "Episodes"]])
    for name, row in rows.items():
        cells = [*map(row["by_category"].get, CATEGORIES), row["total"]]
        texts = [percent(cell["success_rate"]) if cell else "-" for cell in cells]
        table.rows.append([name, *texts, f"{row['total']['episodes']:,}"])
    return table


def published_tables(summary: dict[str, Any]) -> Iterator[Table]:
    if "libero_plus" in summary["benchmarks"]:
        rows = [[name, *map(str, row)] for name, row in published.LIBERO_PLUS.items()]
        title = f"Success in %, from {published.LIBERO_PLUS_SOURCE}"
        yield Table(title, [["", *_LEADERBOARD_COLUMNS], *rows])
    if "ebench" in summary["benchmarks"]:
        rows = [[name, *(f"{a} / {b}" for a, b in row)] for name, row in published.EBENCH.items()]
        title = f"Success / score in %, from {published.EBENCH_SOURCE}"
        yield Table(title, [["", *published.EBENCH_SPLITS], *rows])


def comparison_table(comparison: dict[str, Any]) -> Table:
    heading = [
        "",
        "Difference in success, points",
        "Only this run",
        "Only the other",
        "Episodes",
        "p",
    ]
    rows = [
        [
            name,
            percent(pair["difference"]),
            *(f"{pair[key]:,}" for key in ("only_this", "only_other", "episodes")),
            f"{pair['p_value']:.2g}",
        ]
        for name, pair in ({"all": comparison["total"]} | comparison["by_group"]).items()
    ]
    return Table(f"Against {comparison['other_policy']}, episode by episode", [heading, *rows])
