"""Diagnosing a world model on many rollouts."""

import functools
import itertools
import json
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm
from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.files import write_atomically
from manipgym._util.imports import refusing_quiet_exit
from manipgym._util.statistics import Bootstrap, plain
from manipgym.diagnostics import findings
from manipgym.diagnostics.cases import Cases
from manipgym.diagnostics.export import write_worldproof
from manipgym.diagnostics.features import Dino
from manipgym.diagnostics.models import tallies_of
from manipgym.diagnostics.page import page_of
from manipgym.diagnostics.perceptual import Extras, Fvd, Lpips
from manipgym.diagnostics.ranking import rankings
from manipgym.diagnostics.rollouts import PHASES, Cut, Rollout
from manipgym.diagnostics.sources import LEAST_SIDE, rollouts_of
from manipgym.diagnostics.tally import Tally, summary_of
from manipgym.diagnostics.usable_window import usable_window
from manipgym.diagnostics.worldproof_rollouts import Shelf
from manipgym.envs.episode import versions
from manipgym.envs.options import MakeOptions, named_options
from manipgym.policies.arguments import PolicyArgs
from manipgym.policies.loading import Policy, configured, policy_name
from manipgym.runner.pool import results_of
from manipgym.world_models.predictor import MAX_HORIZON
from manipgym.world_models.scoring import Score

FORMAT_VERSION = 1
_MAX_ROLLOUTS, _HORIZON = 10_000, 48
_COPY = "copy-last-frame"


@named_options()
@refusing_quiet_exit("model")
def diagnose(
    source: str | os.PathLike[str],
    model: Any,
    out: str | os.PathLike[str],
    *,
    against: Any = _COPY,
    rollouts: int = 64,
    policy: str | Policy = "expert",
    policy_args: PolicyArgs | None = None,
    horizon: int | None = None,
    stride: int | None = None,
    camera: str | None = None,
    seed: int = 0,
    extras: str | Iterable[str | Lpips | Fvd | Dino] = (),
    export_worldproof: bool = False,
    workers: int = 1,
    **keywords: Unpack[MakeOptions],
) -> dict[str, Any]:
    """Score a world model's predictions on many rollouts, and say where they break.

    docs/diagnosis.md explains the metrics, and docs/world_models.md the contract for a model.

    Args:
        source: An id, a LeRobot dataset's folder, or a folder of worldproof's rollouts.
        model: A `WorldModel`, its "module:attr", or a baseline: "copy-last-frame", "broken",
            "simulator", "altered-physics" or "ignore-actions". Several, in a list or with commas,
            are ranked. "stored" is the predictions in worldproof's folders.
        out: The folder for `report.json` and `report.html`.
        against: The model to compare with, in the same forms.
        rollouts: How many windows are predicted.
        policy: What plays an id's episodes, as for `evaluate`.
        policy_args: Keyword arguments for the policy's class or function, such as seed=3.
        horizon: How many frames each has. By default 48, or all of a stored rollout's.
        stride: Control steps from one frame to the next. By default the model's own, or 1.
        camera: The one that is predicted. By default the first.
        seed: Decides the episodes, and where the windows lie in them.
        extras: Any of "dino", "lpips" and "fvd", which need torch.
        export_worldproof: Also write each rollout under `out/worldproof`, in that tool's format.
        workers: How many processes simulate and draw. The models stay in this one.
        **keywords: For `gym.make`.

    Returns:
        The content of `report.json`.
    """
    count = choices.between(1, _MAX_ROLLOUTS, "rollouts", rollouts)
    shelf = Shelf.at(Path(source).expanduser())
    if shelf:
        count = min(count, len(shelf.folders))
    if horizon is None:
        horizon = shelf.horizon if shelf else _HORIZON
    horizon = choices.between(2, MAX_HORIZON, "horizon", horizon)
    seed, policy = choices.at_least(0, "seed", seed), configured(policy, policy_args)
    tallies = tallies_of(model, against, stride, Extras.named(extras), shelf)
    predictor, folder = tallies[0].predictor, Path(out).expanduser()
    cut = _cut_for(tallies, count, horizon, camera, seed)
    rollout_of = rollouts_of(source, cut, dict(keywords), policy, shelf)
    work = functools.partial(_with_copy_curve, rollout_of)
    exports = folder / "worldproof"
    if export_worldproof and exports.exists():
        raise ValueError(f"{exports} is there already. Delete it, or use another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    cases, facts, copy_curves = Cases(predictor), [], []
    with results_of(work, range(count), min(workers, count)) as results:
        scored = tqdm(_scored(tallies, results), total=count, unit="rollout", disable=None)
        for number, (rollout, score) in enumerate(scored):
            cases.offer(number, score)
            summaries = {name: plain(summary_of(curve)) for name, curve in score.curves.items()}
            facts.append(rollout.facts | {"summary": summaries, "breaks": score.breaks})
            copy_curves.append(rollout.copy_curve)
            if export_worldproof:
                write_worldproof(
                    exports / f"rollout_{number:05}", rollout, score.futures, predictor
                )
    settings = {"source": os.fspath(source), **cut._asdict()}
    settings |= {"policy": policy_name(policy)} if not Path(source).expanduser().is_dir() else {}
    settings |= {
        "camera": rollout.window.context.camera,
        "image_size": [*rollout.window.frames.shape[1:3]],
    }
    report = _report(
        settings | {"keywords": {k: str(v) for k, v in keywords.items()}},
        tallies,
        facts,
        np.array(copy_curves),
    )
    if shelf and shelf.is_latent:
        report["usable_window"]["verdict"] = "There is no usable window, which needs frames."
    report |= {"worst_cases": [case.number for case in cases.worst]}
    report["warnings"] = findings.cautions(facts, is_simulated=rollout.branch is not None)
    write_atomically(folder / "report.json", json.dumps(report, indent=1, allow_nan=False).encode())
    write_atomically(folder / "report.html", page_of(report, cases).encode())
    for text in report["warnings"]:
        warnings.warn(text, stacklevel=2)
    return report


def _with_copy_curve(rollout_of: Callable[[int], Rollout], number: int) -> Rollout:
    rollout = rollout_of(number)
    if rollout.window.moving.size and min(rollout.window.moving.shape[1:]) < LEAST_SIDE:
        raise ValueError(f"SSIM needs frames of {LEAST_SIDE} pixels or more.")
    rollout.copy_curve  # noqa: B018 - so that a worker works it out
    return rollout


def _cut_for(tallies: list[Tally], count: int, horizon: int, camera: str | None, seed: int) -> Cut:
    predictors = [tally.predictor for tally in tallies]
    wanted = [each.joint_cameras for each in predictors if each.joint_cameras]
    joint = True in wanted or list(dict.fromkeys(name for names in wanted for name in names))
    camera = camera or next(filter(None, (each.first_camera for each in predictors)), None)
    frames = max(each.context_frames for each in predictors)
    return Cut(horizon, predictors[0].stride, frames, camera, seed, joint, count)


def _scored(tallies: list[Tally], rollouts: Iterable[Rollout]) -> Iterator[tuple[Rollout, Score]]:
    """With the first model's score. Only one batch of rollouts is held at a time."""
    size, remaining = max(tally.predictor.batch_size for tally in tallies), iter(rollouts)
    while batch := list(itertools.islice(remaining, size)):
        predictions = [tally.predictions(batch) for tally in tallies]
        for rollout, *own in zip(batch, *predictions, strict=True):
            score, *_ = [tally.add(rollout, each) for tally, each in zip(tallies, own, strict=True)]
            yield rollout, score


def _report(
    settings: dict[str, Any],
    tallies: list[Tally],
    facts: list[dict[str, Any]],
    copy_curves: np.ndarray,
) -> dict[str, Any]:
    bootstrap = Bootstrap([each["task"] for each in facts], settings["seed"])
    (first, *others), window = tallies, usable_window(copy_curves, bootstrap)
    return {
        "format_version": FORMAT_VERSION,
        "versions": versions(),
        "settings": settings,
        "usable_window": window,
        "rankings": rankings(tallies, window, bootstrap),
        "models": [{"name": t.predictor.name, "metrics": t.metrics(bootstrap)} for t in tallies],
        "comparison": findings.comparison(first, others[0], bootstrap) if others else {},
        "by_dimension": findings.by_dimension(first, facts, settings["seed"]),
        "phases": {phase: sum(phase in each["phases"] for each in facts) for phase in PHASES},
        "rollouts": facts,
    }
