"""Turning LIBERO's HDF5 demonstrations into a recording."""

import argparse
import contextlib
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm
from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym._util.cores import MAX_WORKERS
from manipgym.commands import terminal
from manipgym.datasets import official
from manipgym.datasets.columns import columns_of
from manipgym.datasets.episode_buffer import EpisodeBuffer, layout_of
from manipgym.datasets.episodes import Folder, recorded_in
from manipgym.datasets.importing import Checked, Problem, checked_demos, playback_of
from manipgym.datasets.layout import EpisodeFiles, Layout
from manipgym.datasets.libero_files import SUFFIXES
from manipgym.datasets.staging import staging_folder
from manipgym.datasets.states import StoredSteps
from manipgym.datasets.store import append, claim
from manipgym.envs.base import ManipulationEnv
from manipgym.envs.options import RedrawOptions, named_options
from manipgym.envs.perturb.perturbations import (
    ParsedRequest,
    PerturbationRequest,
    Perturbations,
    read_looks,
)
from manipgym.registry.libero.ids import BASE_IDS
from manipgym.registry.libero.own_task import read_bddl
from manipgym.runner.pool import results_of


@dataclass(frozen=True)
class Import:
    """What one call of `import_demos` has added to a dataset."""

    root: Path
    episodes: int
    successes: int
    """How many of those succeed at some step."""
    frames: int
    already_there: int
    """How many demonstrations had been imported in the same way before."""
    dropped: int
    """How many failed, with `successes_only`, or had only idle actions, with `drop_idle`."""


@named_options()
def import_demos(
    sources: Folder | Iterable[Folder],
    out: Folder,
    *,
    episodes: Numbers | None = None,
    drop_idle: bool = False,
    successes_only: bool = False,
    bddl_file: Folder | None = None,
    perturb: PerturbationRequest | None = None,
    seed: int = 0,
    lossless: bool = False,
    workers: int = 1,
    **keywords: Unpack[RedrawOptions],
) -> Import:
    """Draw LIBERO's demonstrations anew, and add them to a recording: see docs/demonstrations.md.

    Row k is the observation at `states[k]`, and `actions[k]`. Every file is checked before anything
    is written. What `out` already has is skipped, so a second call resumes the first.

    Args:
        sources: HDF5 files, folders of them, or official ones by name, such as "libero_goal" or
            "libero_goal/turn_on_the_stove".
        out: The dataset's folder, which may be new.
        episodes: Which demonstrations of each file to take, such as `"0-9"`. By default all.
        drop_idle: Leave out actions that neither move the arm nor change the gripper.
        successes_only: Leave out demonstrations whose last step is no success.
        bddl_file: The files' problem, if it is your own.
        perturb: The camera, light, background, noise, occlusion or brightness to draw them under.
        seed: Decides what `perturb` leaves to be drawn. Another one adds further copies.
        lossless: Keep every bit of the frames.
        workers: How many processes share the work. The dataset does not depend on it.
        **keywords: The env's, for its observations.
    """
    if unknown := set(keywords) - set(RedrawOptions.__annotations__):
        raise ValueError(f"An import can choose what is observed, but not {sorted(unknown)}.")
    if (root := Path(out).expanduser()).is_file():
        raise ValueError(f"{out} is a file. Name a folder for the dataset.")
    work = _Drawing(
        dict(keywords),
        read_looks(perturb),
        choices.at_least(0, "seed", seed),
        choices.flag("drop_idle", drop_idle),
        choices.flag("successes_only", successes_only),
        choices.flag("lossless", lossless),
    )
    workers, present = choices.between(1, MAX_WORKERS, "workers", workers), recorded_in(root)
    with Problem().make(**keywords) as env:  # bad keywords fail now
        if present:
            claim(root, layout_of(env, columns_of(env), lossless), by_rate=False)
    numbers = None if episodes is None else choices.integers("episodes", episodes)
    text = None if bddl_file is None else read_bddl(bddl_file)
    demos = {
        work.key_of(demo): demo
        for path in tqdm(_files_of(sources, workers), "Checking", unit="file", disable=None)
        for demo in checked_demos(path, numbers, text)
    }
    if not demos:
        raise ValueError(f"The files have no demonstration{f' {episodes}' * bool(numbers)}.")
    done = {episode.summary.get("source", {}).get("key") for episode in present}
    due, kept = [demo for key, demo in demos.items() if key not in done], []
    with (
        staging_folder(root) as work.folder,
        results_of(work, due, min(workers, len(due) or 1)) as made,
    ):
        for drawn in filter(None, tqdm(made, total=len(due), unit="episode", disable=None)):
            append(claim(root, drawn.layout, by_rate=False), drawn.layout, drawn.files)
            kept.append((drawn.is_success, drawn.length))
            shutil.rmtree(drawn.files.own.parent)
    successes, frames = (sum(pair[i] for pair in kept) for i in (0, 1))
    return Import(root, len(kept), successes, frames, len(demos) - len(due), len(due) - len(kept))


def _files_of(sources: Folder | Iterable[Folder], workers: int) -> list[Path]:
    """What is on the disk comes before the official names."""
    files, missing = [], []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        path = Path(source).expanduser()
        inside = sorted(p for p in path.rglob("[!.]*") if p.suffix.lower() in SUFFIXES)
        if path.is_file() or inside:
            files += inside or [path]
        elif not os.fspath(source).lower().endswith(SUFFIXES) and (
            named := official.official_files(os.fspath(source))
        ):
            files += named
            missing += [each for each in named if not each.exists()]
        else:
            raise ValueError(
                f"{source} is no file, and no folder with HDF5 files. Give one of those, or the "
                f"name of official demonstrations: {', '.join(BASE_IDS)}."
            )
    if missing := list(dict.fromkeys(missing)):
        with results_of(official.fetch, missing, min(workers, len(missing))) as fetched:
            list(tqdm(fetched, "Fetching", len(missing), unit="file"))
    return list(dict.fromkeys(files))


class _Drawn(NamedTuple):
    layout: Layout
    files: EpisodeFiles
    is_success: bool
    length: int


@dataclass
class _Drawing:
    """Records one demonstration into a folder of its own, to be added in its turn."""

    keywords: dict[str, Any]
    request: ParsedRequest
    seed: int
    drop_idle: bool
    successes_only: bool
    lossless: bool
    folder: Path = field(init=False)
    _envs: dict[Problem, ManipulationEnv] = field(default_factory=dict)

    def perturb_of(self, demo: Checked) -> str:
        return str(Perturbations().overlaid(self.request, (self.seed << 64) + demo.digest))

    def key_of(self, demo: Checked) -> str:
        """Equal for episodes that would be the same, in one dataset."""
        return f"{demo.digest:016x} {'busy' if self.drop_idle else 'all'} {self.perturb_of(demo)}"

    def __call__(self, demo: Checked) -> _Drawn | None:
        if demo.problem not in self._envs:
            self._envs = {demo.problem: demo.problem.make(**self.keywords)}
        env = self._envs[demo.problem]
        playback = playback_of(env, demo, self.drop_idle)
        if not playback or (self.successes_only and not playback.ends_in_success):
            return None
        options = {"snapshot": playback.start, "perturb": self.perturb_of(demo)}
        buffer = EpisodeBuffer(env, env.reset(options=options)[0], self.folder, self.lossless, None)
        with contextlib.closing(buffer), env.with_hook(StoredSteps(env, playback.steps)):
            for action, moment in zip(playback.actions, playback.steps, strict=True):
                buffer.add(action, env.step(action), moment)
            source = {"file": demo.path.name, "demo": demo.number, "key": self.key_of(demo)}
            layout, files = buffer.hand_over(self.folder / f"{demo.digest:016x}", source=source)
        return _Drawn(layout, files, buffer.has_succeeded, buffer.length)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "An HDF5 file, a folder of them, or official ones by name, such as libero_goal."
    parser.add_argument("sources", metavar="FILE", nargs="+", help=text)
    terminal.add_options(parser, import_demos, "out episodes drop_idle successes_only bddl_file")
    terminal.add_options(parser, import_demos, f"seed {terminal.PICTURES} lossless workers")
    terminal.add_extensions(parser)


def run(**arguments: Any) -> None:
    terminal.print_fields(vars(import_demos(**terminal.on_every_core(arguments))))
