"""A stress test on disk: `stress.json` has its settings, and `episodes.jsonl` its trials."""

import contextlib
import hashlib
import io
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from manipgym._util.files import check_format, write_atomically
from manipgym.evaluation import EvaluationError, folder
from manipgym.evaluation.episodes import Trial, error_record
from manipgym.evaluation.folder import Record
from manipgym.evaluation.plan import Job
from manipgym.evaluation.settings import Settings
from manipgym.evaluation.setup import FaultLog
from manipgym.runner.pool import WorkerPool
from manipgym.runner.remote import Fault, PoolError

FORMAT_VERSION = 1
_SETTINGS, _EPISODES = "stress.json", "episodes.jsonl"


def stored_test(root: Path) -> tuple[Settings | None, dict[Trial, Record]]:
    """Without errors, which are tried again. A test that has finished no episode binds no one."""
    if not (root / _SETTINGS).exists():
        if others := [name for name in (_EPISODES, "report.json") if (root / name).exists()]:
            raise ValueError(f"{root} holds another command's {others[0]}. Use another folder.")
        return None, {}
    with folder.reading(root / _SETTINGS, "Restore it, or use another folder."):
        stored = json.loads(folder.content_of(root / _SETTINGS))
        version = int(stored["format_version"])
    check_format(root, version, FORMAT_VERSION)
    rows = [row for row in folder.records_in(root / _EPISODES) if not row["error"]]
    with folder.reading(root, "Restore its files, or use another folder."):
        records = {Trial(Job.of(row), row["under"]): row for row in rows}
        return Settings.read(stored["settings"]) if records else None, records


def actions_file(root: Path, trial: Trial) -> Path:
    return root / "failures" / f"{hashlib.sha256(str(trial).encode()).hexdigest()[:16]}.npy"


class Trials(contextlib.ExitStack):
    """Plays those that are not stored yet. The pool is opened only for the first of them."""

    def __init__(
        self,
        root: Path,
        settings: Settings,
        stored: dict[Trial, Record],
        open_pool: Callable[[], contextlib.AbstractContextManager[WorkerPool]],
        budget: int,
    ) -> None:
        super().__init__()
        self._root, self._records, self._open_pool = root, stored, open_pool
        self._pool: WorkerPool | None = None
        self._faults = FaultLog(root)
        content = {"format_version": FORMAT_VERSION, "settings": settings.stored()}
        write_atomically(root / _SETTINGS, json.dumps(content).encode(), durably=True)
        self._write_in_order()  # which also drops a line that a kill cut short
        self._bar = self.enter_context(tqdm(total=budget, unit="episode", disable=None))

    def play(self, trials: Sequence[Trial]) -> list[Record]:
        new = [trial for trial in trials if trial not in self._records]
        self._bar.update(len(trials) - len(new))
        try:
            if new and not self._pool:
                self._pool = self.enter_context(self._open_pool())
                self.callback(self._write_in_order)
            for trial, outcome in self._pool.outcomes(new, self._faults.note) if self._pool else ():
                self._store(trial, outcome)
        except PoolError as error:
            kept = f"The finished episodes are kept in {self._root}; the same command resumes."
            raise EvaluationError(f"{error}\n{kept}") from error
        return [self._records[trial] for trial in trials]

    def _store(self, trial: Trial, outcome: Any) -> None:
        record = error_record(trial.job, outcome) if isinstance(outcome, Fault) else outcome.record
        if record["is_success"] is False:
            np.save(content := io.BytesIO(), outcome.actions)
            write_atomically(actions_file(self._root, trial), content.getbuffer())
        folder.append_line(self._root / _EPISODES, record := record | {"under": trial.perturb})
        self._records[trial] = record
        self._bar.update()
        self._faults.count(outcome)

    def _write_in_order(self) -> None:
        lines = (folder.line_of(self._records[trial]) for trial in sorted(self._records))
        write_atomically(self._root / _EPISODES, *lines, durably=True)
