"""Reading any LeRobot dataset of version 2.0, 2.1 or 3.0, a few frames at a time."""

import contextlib
import io
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from manipgym._util.video import frames_from
from manipgym.datasets.layout import INFO_FILE, read_json

Episode = Mapping[str, Any]
"""Its row of the dataset's table, with `episode_index`, `length` and `tasks`."""
_ACTIONS, _STATES = ("action", "actions"), ("observation.state", "state")
_ROWS_AT_ONCE = 32


class LeRobotReader:
    def __init__(self, root: Path) -> None:
        self.root, self._info = root, read_json(root / INFO_FILE)
        version = str(self._info.get("codebase_version"))
        if not re.fullmatch(r"v?[23]\.\d+", version):
            raise ValueError(
                f"{root} has the codebase_version {version:.20}. Convert it to v2.0, v2.1 or v3.0 "
                "with LeRobot's scripts."
            )
        self._is_v3 = version.lstrip("v").startswith("3")
        with self._reading(INFO_FILE):
            self.fps = float(self._info["fps"])
            self._kinds = {key: each["dtype"] for key, each in self._info["features"].items()}
        self.cameras = [key for key, kind in self._kinds.items() if kind in ("video", "image")]
        action, self.state = (
            next((key for key in keys if key in self._kinds), None) for keys in (_ACTIONS, _STATES)
        )
        if not (self.cameras and action):
            missing = "`action` or `actions`" if self.cameras else "video or image column"
            raise ValueError(f"{root} has no {missing}. Its features are {list(self._kinds)}.")
        self.action: str = action

    def episodes(self) -> list[Episode]:
        if not self._is_v3:
            with (
                self._reading(name := "meta/episodes.jsonl"),
                (self.root / name).open("rb") as file,
            ):
                return [_checked(json.loads(line)) for line in file if line.strip()]
        rows: list[Episode] = []
        with self._reading("meta/episodes"):
            for path in sorted(self.root.glob("meta/episodes/*/*.parquet")):
                names = [n for n in pq.read_schema(path).names if not n.startswith("stats/")]
                rows += map(_checked, pq.read_table(path, columns=names).to_pylist())
            if not rows:
                raise FileNotFoundError
        return rows

    def numbers(self, episode: Episode, key: str, steps: range) -> np.ndarray:
        with self._reading(name := self._data_file(episode)):
            return np.array(self._cells(name, episode, key, steps), np.float32).reshape(
                len(steps), -1
            )

    def frames(
        self, episode: Episode, camera: str, steps: range, size: tuple[int, int] | None
    ) -> np.ndarray:
        """Only these are decoded, apart from those that a video has since its last key frame."""
        if self._kinds[camera] == "image":
            with self._reading(name := self._data_file(episode)):
                cells = self._cells(name, episode, camera, steps)
                return np.array([self._picture(cell, size) for cell in cells])
        name = self._file("video_path", episode, f"videos/{camera}", video_key=camera)
        with self._reading(name):
            start_s = episode.get(f"videos/{camera}/from_timestamp", 0)
            start_s += (steps.start - 0.5) / self.fps
            frames = frames_from(self.root / name, start_s, len(steps), steps.step, size)
            if len(frames) < len(steps):
                raise ValueError("it ends before its episode does")
        return np.array(frames)

    def _cells(self, name: str, episode: Episode, key: str, steps: range) -> list[Any]:
        """A file may hold many episodes, of which only these rows' groups are read."""
        with pq.ParquetFile(self.root / name, buffer_size=1 << 20) as file:
            owners = file.read(["episode_index"])[0].to_numpy().ravel()
            wanted = np.flatnonzero(owners == episode["episode_index"])[steps]
            sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
            starts, cells = np.cumsum([0, *sizes]), list[Any]()
            first, last = np.searchsorted(starts, wanted[[0, -1]], side="right") - 1
            rows = wanted - starts[first]
            for batch in file.iter_batches(_ROWS_AT_ONCE, range(first, last + 1), [key]):
                cells += batch[0].take(rows[(rows >= 0) & (rows < len(batch))]).to_pylist()
                if (rows := rows - len(batch))[-1] < 0:
                    break
        return cells

    def _picture(self, cell: Mapping[str, Any], size: tuple[int, int] | None) -> np.ndarray:
        source = io.BytesIO(cell["bytes"]) if cell["bytes"] else self.root / _inside(cell["path"])
        picture = Image.open(source, formats=("PNG", "JPEG", "WEBP")).convert("RGB")
        return np.asarray(picture.resize(size[::-1], Image.Resampling.BOX) if size else picture)

    def _data_file(self, episode: Episode) -> str:
        return self._file("data_path", episode, "data")

    def _file(self, pattern: str, episode: Episode, prefix: str, **values: Any) -> str:
        """The dataset's pattern is a format string, which we fill in but do not run."""
        with self._reading(INFO_FILE):
            values["episode_index"] = index = episode["episode_index"]
            if self._is_v3:
                values |= {key: episode[f"{prefix}/{key}"] for key in ("chunk_index", "file_index")}
            else:
                values["episode_chunk"] = index // self._info["chunks_size"]

            def filled(field: re.Match[str]) -> str:
                return str(values[field[1]]).zfill(int(field[2] or 0))

            return _inside(re.sub(r"\{(\w+)(?::0?(\d\d?)d)?\}", filled, self._info[pattern]))

    @contextlib.contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise ValueError(f"{self.root} lacks {name}. Fetch the whole dataset.") from error
        except (
            *(ArithmeticError, AttributeError, LookupError, OSError, RecursionError, TypeError),
            *(ValueError, av.FFmpegError, pa.ArrowException, Image.DecompressionBombError),
        ) as error:
            fault = f"it has no {error}" if isinstance(error, KeyError) else error
            cure = "Fetch the dataset again; a git clone needs `git lfs pull`."
            raise ValueError(f"Cannot read {self.root / name}: {fault}. {cure}") from error


def _checked(row: Mapping[str, Any]) -> Episode:
    numbers = {key: int(row[key]) for key in ("episode_index", "length")}
    return {**row, **numbers, "tasks": row.get("tasks") or [""]}


def _inside(name: str) -> str:
    if (path := PurePosixPath(name)).is_absolute() or ".." in path.parts:
        raise ValueError(f"{name!r} leads out of the dataset")
    return name
