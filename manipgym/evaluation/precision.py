"""Stopping a run at the first prefix of its shuffled plan that gives the total closely enough."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from manipgym._util.statistics import Estimate
from manipgym._util.stopping import is_within, sequential_rate
from manipgym.evaluation.folder import Run
from manipgym.evaluation.plan import Job


class Prefix:
    """The leading episodes of a run that have a record. Errors count neither way."""

    def __init__(self, run: Run) -> None:
        assert run.settings.precision
        self._run, self._margin = run, run.settings.precision / 100
        self.length = self._played = self._successes = 0
        self.rate: Estimate | None = None

    def is_enough(self) -> bool:
        """It takes in any new records first."""
        planned, records = self._run.planned, self._run.records
        while not (self.rate and is_within(self.rate, self._margin)):
            if self.length == len(planned) or planned[self.length].key not in records:
                return False
            record, self.length = records[planned[self.length].key], self.length + 1
            if not record["error"]:
                self._played += 1
                self._successes += record["is_success"]
                counts = self._successes, self._played, len(planned)
                self.rate = sequential_rate(*counts, self._margin)
        return True


def until_precise(
    run: Run, jobs: Sequence[Job], outcomes: Iterable[tuple[Job, Any]]
) -> Iterator[tuple[Job, Any]]:
    """In the plan's order, whichever worker is the quickest. The caller stores each in `run`."""
    prefix, ready, arriving = Prefix(run), dict[Job, Any](), iter(outcomes)
    for job in jobs:
        if prefix.is_enough():
            return
        while job not in ready:
            ready.update([next(arriving)])
        yield job, ready.pop(job)
