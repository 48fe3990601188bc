"""The figures of users' own problems."""

from manipgym.evaluation.folder import Record
from manipgym.evaluation.plan import Job
from manipgym.evaluation.results import Figures, Results, figures_by


class OwnResults(Results):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.title = f"Own problems ({name})"

    def figures(self, records: list[Record]) -> Figures:
        return figures_by([record | {"task": record["base_task"]} for record in records], "task")

    def shortfall(self, jobs: list[Job]) -> str:
        return "These are your own problems, and no benchmark's."
