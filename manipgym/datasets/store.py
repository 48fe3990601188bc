"""Adding whole episodes to a dataset, so that it opens after a kill or a power cut at any time."""

import functools
import itertools
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from manipgym._util.files import replacing
from manipgym.datasets.columns import feature
from manipgym.datasets.layout import (
    CHUNK_AND_FILE,
    CHUNK_SIZE,
    FORMAT_VERSION,
    INFO_FILE,
    OWN_FOLDER,
    EpisodeFiles,
    Layout,
    episode_count,
    read_json,
    write_json,
)
from manipgym.datasets.staging import locked
from manipgym.datasets.statistics import Statistics, Summary
from manipgym.datasets.tables import TableWriter, batches_of

_NUMBERING = {"next.done": feature("bool"), "timestamp": feature("float32")} | {
    key: feature("int64") for key in ("frame_index", "episode_index", "index", "task_index")
}
_EPISODES_PER_FILE = 100
_durable = functools.partial(replacing, durably=True)
# LeRobot reads the instructions with pandas, as the table's index.
_TASKS_AS_PANDAS = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {
            "name": name,
            "field_name": name,
            "pandas_type": kind,
            "numpy_type": dtype,
            "metadata": None,
        }
        for name, kind, dtype in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


def claim(root: Path, layout: Layout, *, by_rate: bool) -> Path:
    """The dataset that takes such episodes: `root`, or a folder in it for their frame rate."""
    by_rate_folder = root / f"{layout.fps}fps"
    with locked(root):
        for each in filter(None, map(Layout.read, (root, *root.glob("[0-9]*fps")))):
            if each.version != layout.version:
                raise ValueError(
                    f"{root} holds episodes of -v{each.version} ids, and these are of "
                    f"-v{layout.version} ids. Versions are never pooled: use another folder."
                )
        at_root = Layout.read(root)
        if at_root:
            folder = root if at_root.fps == layout.fps else by_rate_folder
        else:
            folder = by_rate_folder if by_rate or any(root.glob("[0-9]*fps")) else root
        present = Layout.read(folder)
        if present is None:
            if any((folder / name).exists() for name in ("meta", "data", "videos")):
                raise ValueError(f"{folder} holds data that manipgym did not record. Use another.")
            layout.write(folder)
        elif differences := layout.differences_from(present):
            raise ValueError(
                f"Cannot add to the dataset in {folder}: {'; '.join(differences[:4])}. "
                "Use the same settings, or another folder."
            )
    return folder


def append(root: Path, layout: Layout, source: EpisodeFiles) -> None:
    """Copy an episode in. It counts once the last file, meta/info.json, says so."""
    summary = read_json(source.summary)
    instruction, length = summary["start"]["info"]["instruction"], summary["length"]
    with locked(root):
        if summary.get("has_states"):
            layout.write(root, FORMAT_VERSION)
        index = episode_count(root)
        first_frame = read_json(root / INFO_FILE)["total_frames"] if index else 0
        whole = Statistics.load(_statistics_file(root, index)) if index else Statistics()
        own, target = Statistics(), EpisodeFiles.of(root, index, layout)
        copies = {target.own / path.name: path for path in source.own.iterdir()}
        copies |= {path: source.videos[key] for key, path in target.videos.items()}
        for path, original in copies.items():
            with _durable(path) as partial:
                shutil.copyfile(original, partial)
        for key, statistics in itertools.product(target.videos, (whole, own)):
            statistics.add_histogram(key, np.array(summary["histograms"][key]))
        tasks = _add_task(root, instruction)
        numbers = {"episode_index": index, "task_index": tasks.index(instruction)}
        with _durable(target.rows) as partial, TableWriter(partial) as table:
            for batch in _numbered(source.rows, layout.fps, length, first_frame, numbers):
                table.add_batch(batch)
                whole.add_rows(batch)
                own.add_rows(batch)
        _add_episode_row(root, _episode_row(layout, index, first_frame, summary, own.summary()))
        whole.save(_statistics_file(root, index + 1))
        write_json(root / "meta/stats.json", whole.summary())
        write_json(root / INFO_FILE, _info(layout, index + 1, first_frame + length, len(tasks)))
        _statistics_file(root, index).unlink(missing_ok=True)


def _statistics_file(root: Path, episodes: int) -> Path:
    return root / OWN_FOLDER / f"statistics-{episodes}.npz"


def _numbered(
    rows: Path, fps: int, length: int, first_frame: int, numbers: dict[str, int]
) -> Iterator[dict[str, np.ndarray]]:
    done = 0
    for batch in batches_of(rows):
        frames = done + np.arange(len(batch["action"]))
        done += len(frames)
        yield batch | {
            "next.done": frames == length - 1,
            "timestamp": (frames / fps).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full_like(frames, numbers["episode_index"]),
            "index": first_frame + frames,
            "task_index": np.full_like(frames, numbers["task_index"]),
        }


def _add_task(root: Path, instruction: str) -> list[str]:
    path = root / "meta/tasks.parquet"
    tasks = _read_table(path)["task"].to_pylist() if path.exists() else []
    if instruction not in tasks:
        tasks.append(instruction)
        columns = {"task_index": range(len(tasks)), "task": tasks}
        with _durable(path) as partial:
            pq.write_table(
                pa.table(columns, metadata={"pandas": json.dumps(_TASKS_AS_PANDAS)}), partial
            )
    return tasks


def _episode_row(
    layout: Layout, index: int, first_frame: int, summary: dict[str, Any], statistics: Summary
) -> dict[str, Any]:
    length, start = summary["length"], summary["start"]["info"]
    row = {"episode_index": index, "tasks": [start["instruction"]], "length": length}
    row |= {"dataset_from_index": first_frame, "dataset_to_index": first_frame + length}
    row |= {"is_success": summary["is_success"], "exact_assets": start.get("exact_assets", True)}
    files = dict.fromkeys(["data", *(f"videos/{key}" for key in layout.video_keys)], index)
    for folder, number in (files | {"meta/episodes": index // _EPISODES_PER_FILE}).items():
        row[f"{folder}/chunk_index"], row[f"{folder}/file_index"] = divmod(number, CHUNK_SIZE)
    for key in layout.video_keys:
        row[f"videos/{key}/from_timestamp"] = 0.0
        row[f"videos/{key}/to_timestamp"] = length / layout.fps
    for key, figures in sorted(statistics.items()):
        row |= {f"stats/{key}/{name}": values for name, values in figures.items()}
    return row


def _add_episode_row(root: Path, row: dict[str, Any]) -> None:
    name = CHUNK_AND_FILE.format(
        chunk_index=row["meta/episodes/chunk_index"], file_index=row["meta/episodes/file_index"]
    )
    path, table = root / "meta/episodes" / f"{name}.parquet", pa.Table.from_pylist([row])
    if earlier := row["episode_index"] % _EPISODES_PER_FILE:
        kept = _read_table(path).slice(0, earlier)
        table = pa.concat_tables([kept, table.cast(kept.schema)])
    with _durable(path) as partial:
        pq.write_table(table, partial)


def _read_table(path: Path) -> pa.Table:
    with pq.ParquetFile(path) as file:  # without Arrow's thread pool, which a fork would break
        return file.read(use_threads=False)


def _info(layout: Layout, episodes: int, frames: int, tasks: int) -> dict[str, Any]:
    return {
        "codebase_version": "v3.0",
        "robot_type": layout.robot_type,
        "total_episodes": episodes,
        "total_frames": frames,
        "total_tasks": tasks,
        "chunks_size": CHUNK_SIZE,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": 200,
        "fps": layout.fps,
        "splits": {"train": f"0:{episodes}"},
        "data_path": f"data/{CHUNK_AND_FILE}.parquet",
        "video_path": f"videos/{{video_key}}/{CHUNK_AND_FILE}.mp4" if layout.video_keys else None,
        "features": layout.features | _NUMBERING,
    }
