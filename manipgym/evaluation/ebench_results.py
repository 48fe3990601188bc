"""The EBench proxy's figures, and the real benchmark's published ones."""

from manipgym.evaluation.folder import Record
from manipgym.evaluation.results import Figures, Results, figures_by, rounded
from manipgym.reports.tables import Table

PUBLISHED = {
    "pi0": ((30.5, 42.9), (25.4, 39.3), (24.4, 38.4)),
    "pi0.5": ((32.1, 48.1), (26.5, 42.9), (29.5, 45.6)),
    "X-VLA": ((28.3, 42.1), (22.7, 35.9), (24.7, 37.5)),
    "InternVLA-A1": ((33.1, 44.2), (20.8, 33.8), (27.6, 40.2)),
}
"""Success and score on each split, in per cent."""


class EBenchResults(Results):
    caveat = "These tasks are a MuJoCo proxy of EBench. Their scores are not EBench's."
    main_plot = "by_track"
    published = Table(
        "Success / score in %, from the EBench paper (InternRobotics), on the real benchmark in "
        "Isaac Sim",
        [["", "val_train", "val_unseen", "test_mini"]]
        + [[name, *(f"{a} / {b}" for a, b in row)] for name, row in PUBLISHED.items()],
    )

    def figures(self, records: list[Record]) -> Figures:
        return figures_by(records, "track", "split", "axis", "task")

    def published_cells(self, figures: Figures) -> list[str]:
        cells = map(figures["by_split"].get, self.published.rows[0][1:])
        return [f"{rounded(cell)} / {rounded(cell, 'score')}" for cell in cells]
