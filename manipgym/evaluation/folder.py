"""A run on disk: `run.json` says what was asked, and `episodes.jsonl` what has come of it."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock

from manipgym._util.files import check_format, make_folder, write_atomically
from manipgym.evaluation.plan import Job, share_of
from manipgym.evaluation.settings import Settings

FORMAT_VERSION = 1
Record = dict[str, Any]

_RUN, _EPISODES = "run.json", "episodes.jsonl"
_MAX_FILE_BYTES = 2 << 30


@dataclass
class Run:
    settings: Settings
    planned: list[Job]
    """Those of all the shards."""
    records: dict[Job, Record] = field(default_factory=dict)
    """By `Job.key`."""
    seconds: float = 0.0

    def unfinished(self) -> list[Job]:
        """This shard's episodes that have no record, or that of an error."""
        own = share_of(self.planned, self.settings.shard)
        return [job for job in own if self.records.get(job.key, {"error": True})["error"]]

    def ordered_records(self) -> list[Record]:
        return [self.records[key] for key in sorted(self.records)]


def read_run(folder: Path) -> Run:
    if not (folder / _RUN).is_file():
        raise ValueError(f"{folder} has no {_RUN}. Name a folder that `manipgym evaluate` wrote.")
    with reading(folder / _RUN, "Restore it, or evaluate into another folder."):
        stored = json.loads(content_of(folder / _RUN))
        version = int(stored["format_version"])
    check_format(folder, version, FORMAT_VERSION)
    with reading(folder / _RUN, "Restore it, or evaluate into another folder."):
        run = Run(Settings.read(stored["settings"]), [Job(*row) for row in stored["planned"]])
        run.seconds = float(stored["seconds"])
    for record in records_in(folder / _EPISODES):
        run.records[Job.of(record).key] = record
    return run


def records_in(path: Path) -> Iterator[Record]:
    *lines, last = content_of(path).split(b"\n") if path.exists() else [b""]
    with contextlib.suppress(ValueError, RecursionError):  # a kill may have cut it short
        json.loads(last)
        lines.append(last)
    for number, line in enumerate(lines, 1):
        if line.strip():
            with reading(f"Line {number} of {path}", "Delete it, and its episode is run again."):
                record = json.loads(line)
                hash(Job.of(record).key)
                if not record["error"]:
                    float(record["score"] + record["is_success"] + record["steps"])
            yield record


def content_of(path: Path) -> bytes:
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise OSError(f"{path} is over {_MAX_FILE_BYTES >> 30} GB, which no run's file can be.")
    return path.read_bytes()


@contextlib.contextmanager
def reading(what: object, cure: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{what} is damaged ({error!r}). {cure}") from error


def write_run(folder: Path, run: Run) -> None:
    """With the records in order, so that the file does not depend on how the work was shared."""
    stored = {"format_version": FORMAT_VERSION, "settings": run.settings.stored()}
    stored |= {"seconds": run.seconds, "planned": run.planned}
    write_atomically(folder / _RUN, json.dumps(stored).encode(), durably=True)
    write_atomically(folder / _EPISODES, *map(line_of, run.ordered_records()), durably=True)


def append_record(folder: Path, run: Run, record: Record) -> None:
    append_line(folder / _EPISODES, record)
    run.records[Job.of(record).key] = record


def append_line(path: Path, record: Record) -> None:
    """If that fails, the file is left as it was, so that no line joins a half-written one."""
    size_bytes = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(line_of(record))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        os.truncate(path, size_bytes)
        cure = "The finished episodes are kept. Put that right, and resume."
        raise OSError(error.errno, f"Cannot add to {path}: {error.strerror}. {cure}") from error


def line_of(record: Record) -> bytes:
    return f"{json.dumps(record)}\n".encode()


def earlier_run(folder: Path) -> Run | None:
    if not (folder / _RUN).exists() and (folder / _EPISODES).exists():
        raise ValueError(f"{folder} has an {_EPISODES} of something else. Use another folder.")
    return read_run(folder) if (folder / _RUN).exists() else None


@contextlib.contextmanager
def held(folder: Path) -> Iterator[None]:
    make_folder(folder, durably=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(folder / ".lock", timeout=0, thread_local=False))
        except filelock.Timeout as error:
            raise ValueError(
                f"Another process is writing to {folder}. Wait for it, or use another folder; "
                "each shard needs its own."
            ) from error
        yield


def differences(
    first: Settings, second: Settings, ignored: tuple[str, ...] = ()
) -> list[tuple[str, Any, Any]]:
    a, b = first.as_of_today().stored(), second.as_of_today().stored()
    names = (name for name in a | b if name not in (*ignored, "problems"))
    return [(name, a.get(name), b.get(name)) for name in names if a.get(name) != b.get(name)]


def edited_problems(first: Settings, second: Settings) -> str:
    """Which of the users' problems differ in their text, models, predicates or start states."""
    ours, theirs = first.problems or {}, second.problems or {}
    edited = [name for name in ours if theirs.get(name, ours[name]) != ours[name]]
    return ", ".join(edited[:5]) + (f" and {len(edited) - 5:,} more" if edited[5:] else "")


def differences_text(found: list[tuple[str, Any, Any]], first: str, second: str) -> str:
    def shown(value: Any) -> str:
        return "not set" if value is None else json.dumps(value, ensure_ascii=False)[:200]

    return "; ".join(
        f"{name} is {shown(a)} {first} and {shown(b)} {second}" for name, a, b in found
    )
