"""Checking recordings, and drawing or exporting them anew."""

import argparse
import contextlib
import functools
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gymnasium as gym
from tqdm import tqdm
from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym.commands import terminal
from manipgym.datasets import hdf5
from manipgym.datasets.columns import checked_camera_keys
from manipgym.datasets.episodes import (
    Folder,
    RecordedEpisode,
    check_apart,
    copy_episodes,
    read_episodes,
    recorded_in,
)
from manipgym.datasets.libero_export import libero_files
from manipgym.datasets.staging import staging_folder
from manipgym.datasets.verify import Verdict, verify
from manipgym.envs.options import RedrawOptions, named_options
from manipgym.envs.perturb.perturbations import (
    PerturbationRequest,
    drawn,
    read_looks,
)
from manipgym.runner.pool import results_of
from manipgym.wrappers import RecordEpisodes

_EXPORTS = {"minari": hdf5.minari_dataset, "robomimic": hdf5.robomimic_file, "libero": libero_files}
_PICTURE_KEYWORDS = ("image_size", "cameras", "depth", "segmentation", "renderer")


@dataclass(frozen=True)
class Replay:
    """How many episodes were checked, and what was found."""

    episodes: int
    mismatches: dict[int, str]
    """The first difference in each episode that has one. Those episodes are not written."""
    notes: dict[int, str] = field(default_factory=dict)
    """On the episodes that match, but whose pictures an earlier release drew differently."""


@named_options()
def replay(
    root: Folder,
    out: Folder | None = None,
    *,
    format: str = "lerobot",
    episodes: Numbers | None = None,
    frames: bool = True,
    perturb: PerturbationRequest | None = None,
    seed: int = 0,
    lossless: bool = False,
    camera_keys: str | None = None,
    workers: int = 1,
    **keywords: Unpack[RedrawOptions],
) -> Replay:
    """Simulate the episodes anew and compare them with the recording, bit for bit.

    Args:
        root: A folder that `record` or `RecordEpisodes` wrote.
        out: Where to write the episodes whose states agree, drawn again.
        format: That of `out`: "lerobot", "minari", "robomimic" or "libero".
        episodes: Which to take, such as `"0-99"`. By default all.
        frames: Whether to compare the pictures too, which takes ten times as long.
        perturb: The camera, light, background, noise, occlusion or brightness to draw them under.
        seed: Decides what `perturb` leaves to be drawn.
        lossless: Keep every bit of the new frames.
        camera_keys: The names of lift2's new videos: "lerobot" or "ebench". By default as before.
        workers: How many processes share the work.
        **keywords: What to change of the env's observations.

    Returns:
        A `Replay`, whose `mismatches` is empty if every episode agrees.
    """
    format = choices.choose("format", format, ("lerobot", *_EXPORTS))
    chosen, request = _chosen(read_episodes(root), episodes), read_looks(perturb)
    if out is None and (keywords or request or lossless or camera_keys or format != "lerobot"):
        raise ValueError("Those options are for writing the episodes anew. Say where, with out.")
    if unknown := set(keywords) - set(RedrawOptions.__annotations__):
        raise ValueError(f"A replay can change what is observed, but not {sorted(unknown)}.")
    if format == "libero":  # its readers need pictures, even of a recording from state
        keywords.setdefault("obs_type", "pixels")
    redrawing = _Redrawing(
        dict(keywords), request, choices.at_least(0, "seed", seed), checked_camera_keys(camera_keys)
    )
    redrawing.env_for(next(iter(chosen.values()))).close()  # bad keywords fail now
    mismatches, notes = {}, {}
    with contextlib.ExitStack() as stack:
        work, write = functools.partial(_check, frames=frames and out is None), None
        if out is not None and format == "lerobot":
            work, write = stack.enter_context(_recording(redrawing, chosen, Path(out), lossless))
        elif out is not None:
            export = stack.enter_context(_EXPORTS[format](Path(out).expanduser()))
            write = functools.partial(_export, export, redrawing)
        results = stack.enter_context(
            results_of(work, [*chosen.values()], min(workers, len(chosen)))
        )
        bar = stack.enter_context(tqdm(chosen, unit="episode", disable=None))
        for number, ((mismatch, note), made) in zip(bar, results, strict=True):
            if note:
                notes[number] = note
            if mismatch:
                mismatches[number] = mismatch
            elif write:
                write(made)
    return Replay(len(chosen), mismatches, notes)


def _chosen(found: list[RecordedEpisode], numbers: Numbers | None) -> dict[int, RecordedEpisode]:
    wanted = range(len(found)) if numbers is None else choices.integers("episodes", numbers)
    if not wanted or not set(wanted) <= set(range(len(found))):
        raise ValueError(
            f"episodes is {numbers!r}. Choose from {choices.spans(range(len(found)))}."
        )
    return {number: found[number] for number in wanted}


@dataclass(frozen=True)
class _Redrawing:
    """How the episodes are to look."""

    keywords: dict[str, Any]
    request: dict[str, Any]
    seed: int
    camera_keys: str | None

    def env_for(self, episode: RecordedEpisode) -> gym.Env:
        changes = self.keywords | {
            "max_episode_steps": len(episode) if episode.summary["truncated"] else -1
        }
        if episode.summary["keywords"]["obs_type"] == "state" and (
            self.request or set(changes) & set(_PICTURE_KEYWORDS)
        ):
            changes.setdefault("obs_type", "pixels_agent_pos")
        return episode.make_env(**changes)

    def options_for(self, episode: RecordedEpisode) -> dict[str, Any]:
        start = episode.start()
        draw = (int(start.info["episode_seed"]) << 64) + (episode.index << 32) + self.seed
        return {"snapshot": start, "perturb": drawn(self.request, draw)}


def _check(episode: RecordedEpisode, frames: bool) -> tuple[Verdict, Any]:
    return verify(episode, frames=frames), episode


@contextlib.contextmanager
def _recording(
    redrawing: _Redrawing, chosen: dict[int, RecordedEpisode], out: Path, lossless: bool
) -> Iterator[tuple[Any, Callable[[Path], None]]]:
    """What a worker does with an episode, and what is then done with the staged result."""
    out, by_rate = out.expanduser(), len({episode.layout.fps for episode in chosen.values()}) > 1
    check_apart(list(chosen.values()), out)

    def write(staged: Path) -> None:
        copy_episodes(recorded_in(staged), out, by_rate=by_rate)
        shutil.rmtree(staged)

    with staging_folder(out) as folder:
        yield functools.partial(_record_again, redrawing, folder, lossless), write


def _record_again(
    redrawing: _Redrawing, folder: Path, lossless: bool, episode: RecordedEpisode
) -> tuple[Verdict, Path]:
    staged = folder / f"{episode.layout.fps}-{episode.index}"
    if (verdict := verify(episode, frames=False)).mismatch:
        return verdict, staged
    env, keys = redrawing.env_for(episode), redrawing.camera_keys or episode.layout.camera_keys
    with RecordEpisodes(env, staged, lossless=lossless, camera_keys=keys) as env:
        env.reset(options=redrawing.options_for(episode))
        for action in episode.actions():
            env.step(action)
    return verdict, staged


def _export(export: hdf5.Export, redrawing: _Redrawing, episode: RecordedEpisode) -> None:
    with redrawing.env_for(episode) as env:
        export(env, redrawing.options_for(episode), episode)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="ROOT")
    parser.add_argument("--no-frames", dest="frames", action="store_false", help="Skip pictures.")
    terminal.add_options(parser, replay, f"episodes out format seed {terminal.PICTURES}")
    terminal.add_options(parser, replay, "lossless camera_keys workers")
    terminal.add_extensions(parser)


def run(**arguments: Any) -> None:
    result = replay(**terminal.on_every_core(arguments))
    for note in dict.fromkeys(result.notes.values()):
        numbers = [number for number, its in result.notes.items() if its == note]
        print(f"note on episode{'s' * (len(numbers) > 1)} {choices.spans(numbers)}: {note}.")
    for number, mismatch in result.mismatches.items():
        terminal.say(f"episode {number}: {mismatch}")
    if result.mismatches:
        raise ValueError(
            f"{len(result.mismatches)} of {result.episodes} episodes differ from their recording."
        )
    terminal.say(
        f"{result.episodes} of {result.episodes} episodes match their recording, bit for bit."
    )
