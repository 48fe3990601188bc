"""Reading recordings, and merging them."""

import functools
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym._util import choices
from manipgym._util.video import frames_of
from manipgym.datasets import actions
from manipgym.datasets.edits import EditAgain
from manipgym.datasets.layout import EpisodeFiles, Layout, episode_count, read_json
from manipgym.datasets.states import FollowStates
from manipgym.datasets.store import append, claim
from manipgym.datasets.tables import batches_of, rows_of
from manipgym.envs.base import base_of
from manipgym.envs.render.own_cameras import with_other_cameras
from manipgym.envs.snapshot import Snapshot
from manipgym.registry.ids import find_id
from manipgym.registry.libero.misread import text_as_recorded

Folder = str | PathLike[str]
_PICTURE_KEYWORDS = ("cameras", "image_size", "depth", "segmentation")


class RecordedEpisode:
    """Episode `index` of the dataset in `root`. Its files are read when they are asked for."""

    def __init__(self, root: Path, index: int, layout: Layout) -> None:
        self.root, self.index, self.layout = root, index, layout
        self.files = EpisodeFiles.of(root, index, layout)

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """With `env_id`, `keywords`, `versions`, `length`, `is_success`, `is_edited` and more."""
        summary = {"is_edited": False, "has_states": False} | read_json(self.files.summary)
        del summary["histograms"]
        return summary

    def __len__(self) -> int:
        return int(self.summary["length"])

    def __repr__(self) -> str:
        return f"<episode {self.index} of {self.root}>"

    def __getitem__(self, key: str) -> np.ndarray:
        """A whole column or video, with a row for each step."""
        if key in self.files.videos:
            return np.stack(list(frames_of(self.files.videos[key])))
        batches = list(batches_of(self.files.rows, [key]))
        if key not in batches[0]:
            raise KeyError(f"{self} has no {key!r}. Choose from {list(self.layout.features)}.")
        return np.concatenate([batch[key] for batch in batches])

    def final_observation(self) -> dict[str, np.ndarray]:
        """What the last action led to, under the dataset's keys and without loss."""
        with np.load(self.files.final_observation) as arrays:
            return dict(arrays)

    def start(self) -> Snapshot:
        """Its first moment, for `env.reset(options={"snapshot": ...})`."""
        with np.load(self.files.start) as arrays:
            versions = {name: self.summary["versions"][name] for name in ("manipgym", "mujoco")}
            return Snapshot(arrays=dict(arrays), versions=versions, **self.summary["start"])

    def actions(self) -> Iterator[Any]:
        """Exactly as the env was given them."""
        return map(actions.unpacked, rows_of(self.files.steps))

    def make_env(self, **changes: Any) -> gym.Env:
        """An env like the one that recorded it, with no step limit unless one is given.

        If the episode was edited, the env makes the same edits at the same steps. If it was
        imported, its actions lead to its stored states, and any others are simulated.
        """
        found, info = find_id(self.summary["env_id"]), self.summary["start"]["info"]
        keywords = self.summary["keywords"] | {"max_episode_steps": -1, "task_ids": info["task_id"]}
        if "cameras" in changes:
            keywords = with_other_cameras(keywords, changes.pop("cameras"))
        if changes.get("obs_type") == "state":
            keywords = {k: v for k, v in keywords.items() if k not in _PICTURE_KEYWORDS}
        if text := keywords.get("bddl_text"):
            keywords["bddl_text"] = text_as_recorded(text, info["task"])
        if "exact_assets" in info:
            keywords["pack"] = "official" if info["exact_assets"] else "stand-in"
        env = gym.make(found.name, **keywords | changes)
        if self.summary["has_states"]:
            env = FollowStates(env, str(self.files.states))
        return EditAgain(env, str(self.files.edits)) if self.summary["is_edited"] else env

    def snapshots(self, every: int = 10) -> list[Snapshot]:
        """The moments before steps 0, `every` and so on, played anew, as for `SoftReset`."""
        every, snapshots = choices.at_least(1, "every", every), []
        with self.make_env(obs_type="state") as env:
            env.reset(options={"snapshot": self.start()})
            for step, action in enumerate(self.actions()):
                if step % every == 0:
                    snapshots.append(base_of(env, "snapshots").snapshot())
                env.step(action)
        return snapshots


def read_episodes(root: Folder) -> list[RecordedEpisode]:
    """List the episodes of a recording, in order. Their files are read only when asked for.

    `root` is the folder that `record` or `RecordEpisodes` was given. Its folders for other frame
    rates are included. If it holds no episode, that is a ValueError.
    """
    episodes = recorded_in(Path(root).expanduser())
    if not episodes:
        raise ValueError(
            f"{root} holds no episode that manipgym recorded. Name the folder that was given to "
            "RecordEpisodes or to `manipgym record --out`."
        )
    return episodes


def recorded_in(root: Path) -> list[RecordedEpisode]:
    return [
        RecordedEpisode(folder, index, layout)
        for folder in (root, *sorted(root.glob("[0-9]*fps")))
        if (layout := Layout.read(folder))
        for index in range(episode_count(folder))
    ]


def merge(sources: Iterable[Folder], out: Folder) -> int:
    """Copy the episodes of the recordings in `sources` into the one in `out`, which may be new.

    Nothing is copied unless all have the same robot, cameras and conventions. Returns how many
    episodes there were.
    """
    if isinstance(sources, str | PathLike):
        sources = [sources]
    episodes, target = [e for root in sources for e in read_episodes(root)], Path(out).expanduser()
    check_apart(episodes, target)
    copy_episodes(episodes, target, by_rate=len({e.layout.fps for e in episodes}) > 1)
    return len(episodes)


def check_apart(sources: list[RecordedEpisode], out: Path) -> None:
    roots = {root.resolve() for root in {episode.root for episode in sources}}
    if roots & {root.resolve() for root in {episode.root for episode in recorded_in(out)}}:
        raise ValueError(f"{out} is being read from. Write to another folder.")


def copy_episodes(episodes: list[RecordedEpisode], out: Path, *, by_rate: bool) -> None:
    """Nothing is copied unless all of them fit."""
    layouts = {episode.root: episode.layout for episode in episodes}
    if len(versions := {f"-v{layout.version}" for layout in layouts.values()}) > 1:
        raise ValueError(
            f"These episodes are of {' and '.join(sorted(versions))} ids. Versions are never "
            "pooled: merge those of each into a folder of its own."
        )
    folders = {root: claim(out, layout, by_rate=by_rate) for root, layout in layouts.items()}
    for episode in episodes:
        append(folders[episode.root], episode.layout, episode.files)
