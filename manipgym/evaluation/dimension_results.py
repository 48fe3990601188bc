"""LIBERO-plus's table of seven dimensions, for the EBench proxy's episodes under a `category`."""

from collections.abc import Iterator

from manipgym.evaluation.ebench_results import EBenchResults
from manipgym.evaluation.folder import Record
from manipgym.evaluation.libero_results import leaderboard, leaderboard_row
from manipgym.evaluation.results import Figures, grouped
from manipgym.reports.tables import Table


class DimensionResults(EBenchResults):
    def figures(self, records: list[Record]) -> Figures:
        if not (perturbed := [record for record in records if "category" in record]):
            return super().figures(records)
        groups = {"all": perturbed} | grouped(perturbed, lambda record: record["track"])
        rows = {name: leaderboard_row(group) for name, group in groups.items()}
        by_category = rows["all"]["by_category"]
        return super().figures(records) | {"by_category": by_category, "leaderboard": rows}

    def tables(self, figures: Figures) -> Iterator[Table]:
        if "leaderboard" in figures:
            yield leaderboard(f"{self.title}: success in %, by dimension", figures["leaderboard"])
        yield from super().tables(figures)
