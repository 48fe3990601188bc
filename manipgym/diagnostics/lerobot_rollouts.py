"""Windows from a LeRobot v3.0 dataset that we cannot simulate: no masks, and no branches."""

import itertools
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow.parquet as pq

from manipgym._util import choices
from manipgym.datasets.layout import CHUNK_AND_FILE, INFO_FILE, read_json
from manipgym.diagnostics.rollouts import Cut, Rollout
from manipgym.envs.render.cameras import Size, checked_size
from manipgym.world_models.context import Context
from manipgym.world_models.windows import Window, moving_pixels


class LeRobotRollouts:
    def __init__(self, root: Path, cut: Cut, image_size: Size | None) -> None:
        info = read_json(root / INFO_FILE)
        features = info.get("features", {})
        videos = [
            key
            for key, feature in features.items()
            if feature["dtype"] == "video" and "/" not in key
        ]
        if (
            not str(info.get("codebase_version")).startswith("v3")
            or not videos
            or "action" not in features
        ):
            raise ValueError(f"{root} must be a LeRobot v3.0 dataset with a video and an `action`.")
        by_name = {key.rpartition(".")[2]: key for key in videos} | {key: key for key in videos}
        self._video = by_name[choices.choose("camera", cut.camera or videos[0], by_name)]
        self._root, self._cut, self._fps = root, cut, info["fps"]
        self._columns = [
            key for key in ("frame_index", "action", "observation.state") if key in features
        ]
        self._size = image_size and checked_size(image_size)
        self._past_steps = (cut.context_frames - 1) * cut.stride
        needed = self._past_steps + cut.steps + 1
        episodes = [episode for episode in self._episode_table() if episode["length"] >= needed]
        if not episodes:
            raise ValueError(f"No episode in {root} has {needed} frames. Use a shorter horizon.")
        self._episodes = [
            episodes[i] for i in np.random.default_rng(cut.seed).permutation(len(episodes))
        ]

    def __call__(self, number: int) -> Rollout:
        episode, cut = self._episodes[number % len(self._episodes)], self._cut
        span = self._past_steps + cut.steps
        earliest = round(cut.share(number) * (episode["length"] - span - 1))
        first, table = earliest + self._past_steps, self._rows(episode)
        frames = self._frames(episode, earliest, span + 1)
        actions = np.array(table["action"][earliest : earliest + span], np.float32)
        actions = actions.reshape(span // cut.stride, cut.stride, -1)
        count, instruction = cut.context_frames, str(next(iter(episode["tasks"] or []), ""))
        states = table.get("observation.state")
        agent_pos = np.array(states[first], np.float32) if states else None
        context = Context(
            frames[:count],
            actions[: count - 1],
            self._video,
            instruction,
            cut.seed + number,
            agent_pos,
        )
        window = Window(
            context, actions[count - 1 :], frames[count:], moving_pixels(frames[count - 1 :])
        )
        info = {"instruction": instruction, "episode_index": episode["episode_index"]}
        facts = {
            "task": instruction,
            "dimension": "none",
            "first_step": first,
            "info": info,
            "phases": [],
        }
        return Rollout(window, facts, self._fps / cut.stride)

    def _episode_table(self) -> list[dict[str, Any]]:
        wanted = ["episode_index", "tasks", "length", f"videos/{self._video}/from_timestamp"]
        for folder, part in itertools.product(("data", f"videos/{self._video}"), ("chunk", "file")):
            wanted.append(f"{folder}/{part}_index")
        files = sorted(self._root.glob("meta/episodes/*/*.parquet"))
        return [row for path in files for row in pq.read_table(path, columns=wanted).to_pylist()]

    def _file(self, episode: dict[str, Any], folder: str, suffix: str) -> Path:
        """By LeRobot's usual pattern. The dataset's own is a format string, which we do not run."""
        indices = {name: episode[f"{folder}/{name}"] for name in ("chunk_index", "file_index")}
        return self._root / folder / (CHUNK_AND_FILE.format(**indices) + suffix)

    def _rows(self, episode: dict[str, Any]) -> dict[str, list[Any]]:
        path = self._file(episode, "data", ".parquet")
        own = ("episode_index", "=", episode["episode_index"])
        return (
            pq.read_table(path, columns=self._columns, filters=[own])
            .sort_by("frame_index")
            .to_pydict()
        )

    def _frames(self, episode: dict[str, Any], first: int, count: int) -> np.ndarray:
        path = self._file(episode, f"videos/{self._video}", ".mp4")
        start_s = episode[f"videos/{self._video}/from_timestamp"] + (first - 0.5) / self._fps
        size: dict[str, Any] = dict(zip(("height", "width"), self._size or (), strict=False))
        with av.open(str(path), format="mp4") as container:
            container.seek(max(int(start_s * av.time_base), 0))
            later = (frame for frame in container.decode(video=0) if frame.time > start_s)
            chosen = itertools.islice(later, 0, count, self._cut.stride)
            frames = [
                frame.to_ndarray(format="rgb24", interpolation="AREA", **size) for frame in chosen
            ]
        if len(frames) <= (count - 1) // self._cut.stride:
            raise ValueError(f"{path} ends before its episode does. Fetch the dataset again.")
        return np.array(frames)
