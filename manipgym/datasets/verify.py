"""Simulating a recorded episode anew, and comparing every bit."""

import contextlib
from collections.abc import Generator, Iterator
from typing import NamedTuple
from zipfile import BadZipFile

import av
import gymnasium as gym
import numpy as np

from manipgym._util.video import frames_of
from manipgym.datasets.actions import unpacked
from manipgym.datasets.columns import Row, columns_of
from manipgym.datasets.earlier_drawing import draw_as_release
from manipgym.datasets.episodes import RecordedEpisode
from manipgym.datasets.layout import is_lossless
from manipgym.datasets.tables import rows_of
from manipgym.envs.base import base_of
from manipgym.envs.episode import versions
from manipgym.envs.hooks import state_digest


class Verdict(NamedTuple):
    mismatch: str | None
    """The first."""
    note: str = ""


def verify(episode: RecordedEpisode, *, frames: bool) -> Verdict:
    try:
        with episode.make_env(**{} if frames else {"obs_type": "state"}) as env:
            base, version = base_of(env, "replay"), episode.summary["versions"]["manipgym"]
            env.reset(options={"snapshot": episode.start()})
            habits = " and ".join(draw_as_release(base, version))
            with contextlib.closing(_mismatches(env, episode, frames)) as mismatches:
                found = next(mismatches, None)
    except (av.FFmpegError, BadZipFile, EOFError, KeyError, OSError, ValueError) as error:
        return Verdict(f"it cannot be replayed: {error}")
    if found:
        return Verdict(found + _version_note(episode))
    note = (
        f"the pictures differ from today's, since the drawing has changed: manipgym {version} "
        f"{habits}. Drawn that way, they match; --out draws them anew"
    )
    return Verdict(None, habits and note)


def _mismatches(env: gym.Env, episode: RecordedEpisode, frames: bool) -> Generator[str, None, None]:
    base = base_of(env, "replay")
    observation, info = base.observe(), base.snapshot().info
    columns, count = columns_of(base, episode.layout.camera_keys), 0
    for count, (stored, step) in enumerate(_stored_steps(episode, frames), start=1):
        row, action = columns.before(observation), unpacked(step)
        if frames and columns.picture_digest(row) != step["picture_digest"]:
            yield f"the pictures differ at step {count - 1}"
        outcome = observation, *_, info = env.step(action)
        if state_digest(base) != step["state_digest"]:
            yield f"the simulator's state differs after step {count - 1}"
        for key in _differing(row | columns.after(action, outcome), stored):  # type: ignore[arg-type]
            yield f"{key} differs at step {count - 1}"
    if count != len(episode):
        yield f"it has {count} steps, not {len(episode)}"
    for key in _differing(columns.before(observation), episode.final_observation()):
        yield f"{key} differs in the final observation"
    for key, value in episode.summary["final_info"].items():
        if info.get(key) != value:
            yield f"info[{key!r}] ends as {info.get(key)!r}, not {value!r}"


def _stored_steps(episode: RecordedEpisode, frames: bool) -> Iterator[tuple[Row, Row]]:
    """Every video has to have a frame for each step. Only lossless ones can be compared."""
    files = episode.files
    videos = {key: frames_of(path) for key, path in files.videos.items() if frames}
    exact = {key for key in videos if is_lossless(episode.layout.features[key]["info"])}
    for row, step, *images in zip(
        rows_of(files.rows), rows_of(files.steps), *videos.values(), strict=True
    ):
        pairs = zip(videos, images, strict=True)
        yield row | {key: image for key, image in pairs if key in exact}, step


def _differing(fresh: Row, stored: Row) -> list[str]:
    return [
        k for k in fresh if k in stored and np.asarray(stored[k]).tobytes() != fresh[k].tobytes()
    ]


def _version_note(episode: RecordedEpisode) -> str:
    ours = versions() | {"numpy": np.__version__}
    recorded = episode.summary["versions"]
    others = [f"{name} {recorded[name]}" for name in ours if recorded[name] != ours[name]]
    return f"; it was recorded with {' and '.join(others)}, so try that" if others else ""
