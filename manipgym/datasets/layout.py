"""Where a dataset's files lie, and what all its episodes have in common."""

import dataclasses
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from manipgym._util.files import check_format, write_atomically
from manipgym._util.video import pixel_format

FORMAT_VERSION = 2
"""A dataset has it once an episode stores states. Until then it has 1, for earlier releases."""
CHUNK_SIZE = 1000
CHUNK_AND_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
OWN_FOLDER = "manipgym"
INFO_FILE = "meta/info.json"
_LAYOUT_FILE = f"{OWN_FOLDER}/dataset.json"
_MAX_JSON_BYTES = 16 << 20


@dataclass(frozen=True)
class Layout:
    robot_type: str
    fps: int
    conventions: dict[str, str]
    """Those keywords of the env that change what the numbers mean, but not their shape.

    Also the ids' `version`, unless that is 0.
    """
    features: dict[str, dict[str, Any]]

    @property
    def video_keys(self) -> list[str]:
        return [key for key, feature in self.features.items() if feature["dtype"] == "video"]

    @property
    def camera_keys(self) -> str | None:
        """Whose names the videos have."""
        if not self.video_keys:
            return None
        return "lerobot" if self.video_keys[0].startswith("observation.") else "ebench"

    @property
    def version(self) -> int:
        """Of the ids that it was recorded on."""
        return int(self.conventions.get("version", 0))

    def differences_from(self, other: "Layout") -> list[str]:
        ours, theirs = self._traits(), other._traits()
        return [
            f"{name} is {theirs.get(name, 'absent')} there and {ours.get(name, 'absent')} here"
            for name in ours | theirs
            if ours.get(name) != theirs.get(name)
        ]

    def _traits(self) -> dict[str, object]:
        shapes = {
            key: f"{f['shape']} {f.get('info', {}).get('video.pix_fmt', f['dtype'])}"
            for key, f in self.features.items()
        }
        return {"the robot": self.robot_type, "fps": self.fps, **self.conventions, **shapes}

    def write(self, root: Path, version: int = 1) -> None:
        write_json(root / _LAYOUT_FILE, {"format_version": version, **dataclasses.asdict(self)})

    @classmethod
    def read(cls, root: Path) -> "Layout | None":
        if not (root / _LAYOUT_FILE).exists():
            return None
        fields = read_json(root / _LAYOUT_FILE)
        check_format(root, fields.pop("format_version"), FORMAT_VERSION)
        layout = cls(**fields)
        # Folders are named after both.
        if not all(re.fullmatch(r"\w+(\.\w+)*", str(n)) for n in (layout.fps, *layout.features)):
            raise ValueError(f"{root / _LAYOUT_FILE} has names that manipgym never writes.")
        return layout


def video_info(height: int, width: int, fps: int, lossless: bool) -> dict[str, Any]:
    return {
        "video.height": height,
        "video.width": width,
        "video.codec": "h264",
        "video.pix_fmt": "gbrp" if lossless else pixel_format(height, width),
        "video.is_depth_map": False,
        "video.fps": fps,
        "video.channels": 3,
        "has_audio": False,
    }


def is_lossless(info: dict[str, Any]) -> bool:
    return bool(info["video.pix_fmt"] == "gbrp")


class EpisodeFiles(NamedTuple):
    rows: Path
    videos: dict[str, Path]
    own: Path
    """The folder with what recreates the episode."""

    @classmethod
    def of(cls, root: Path, index: int, layout: Layout) -> "EpisodeFiles":
        name = CHUNK_AND_FILE.format(chunk_index=index // CHUNK_SIZE, file_index=index % CHUNK_SIZE)
        videos = {key: root / "videos" / key / f"{name}.mp4" for key in layout.video_keys}
        return cls(root / "data" / f"{name}.parquet", videos, root / OWN_FOLDER / name)

    @property
    def summary(self) -> Path:
        return self.own / "episode.json"

    @property
    def start(self) -> Path:
        return self.own / "start.npz"

    @property
    def final_observation(self) -> Path:
        return self.own / "final_observation.npz"

    @property
    def edits(self) -> Path:
        return self.own / "edits.npz"

    @property
    def states(self) -> Path:
        return self.own / "states.parquet"

    @property
    def steps(self) -> Path:
        return self.own / "steps.parquet"


def episode_count(root: Path) -> int:
    """Files beyond it are what an interrupted write has left."""
    return int(read_json(root / INFO_FILE)["total_episodes"]) if (root / INFO_FILE).exists() else 0


def read_json(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_JSON_BYTES:
            raise ValueError(f"it is over {_MAX_JSON_BYTES >> 20} MB")
        return dict(json.loads(path.read_bytes()))
    except (RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot read {path}: {error}. Restore it from a copy.") from error


def write_json(path: Path, content: object) -> None:
    write_atomically(path, json.dumps(content).encode(), durably=True)
