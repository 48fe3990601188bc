"""Diagnosing a world model on many rollouts."""

import functools
import json
import os
import warnings
from collections.abc import Callable, Iterable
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
from manipgym.diagnostics.page import page_of
from manipgym.diagnostics.perceptual import Fvd, Lpips
from manipgym.diagnostics.rollouts import PHASES, Cut, Rollout
from manipgym.diagnostics.sources import rollouts_of
from manipgym.diagnostics.tally import Extras, Tally, summary_of
from manipgym.diagnostics.usable_window import usable_window
from manipgym.envs.episode import versions
from manipgym.envs.options import MakeOptions, named_options
from manipgym.runner.pool import results_of
from manipgym.world_models.predictor import MAX_HORIZON, Predictor

FORMAT_VERSION = 1
_MAX_ROLLOUTS = 10_000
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
    horizon: int = 48,
    stride: int | None = None,
    camera: str | None = None,
    seed: int = 0,
    extras: str | Iterable[str | Lpips | Fvd] = (),
    export_worldproof: bool = False,
    workers: int = 1,
    **keywords: Unpack[MakeOptions],
) -> dict[str, Any]:
    """Score a world model's predictions on many rollouts, and say where they break.

    docs/diagnosis.md explains the metrics, and docs/world_models.md the contract for a model.

    Args:
        source: An id, whose expert then plays, or the folder of a LeRobot dataset.
        model: A `WorldModel`, its "module:attr", or a baseline: "copy-last-frame", "broken",
            "simulator", "altered-physics" or "ignore-actions".
        out: The folder for `report.json` and `report.html`.
        against: The model to compare with, in the same forms.
        rollouts: How many windows are predicted.
        horizon: How many frames each has.
        stride: Control steps from one frame to the next. By default the model's own, or 1.
        camera: The one that is predicted. By default the first.
        seed: Decides the episodes, and where the windows lie in them.
        extras: "lpips", "fvd" or both, which need torch.
        export_worldproof: Also write each rollout under `out/worldproof`, in that tool's format.
        workers: How many processes simulate and draw. The models stay in this one.
        **keywords: For `gym.make`.

    Returns:
        The content of `report.json`.
    """
    count = choices.between(1, _MAX_ROLLOUTS, "rollouts", rollouts)
    horizon = choices.between(2, MAX_HORIZON, "horizon", horizon)
    seed = choices.at_least(0, "seed", seed)
    tallies = _tallies(model, against, stride, _extras(extras))
    predictor, folder = tallies[0].predictor, Path(out).expanduser()
    frames = max(tally.predictor.context_frames for tally in tallies)
    cut = Cut(horizon, predictor.stride, frames, camera, seed)
    work = functools.partial(_with_copy_curve, rollouts_of(source, cut, dict(keywords)))
    exports = folder / "worldproof"
    if export_worldproof and exports.exists():
        raise ValueError(f"{exports} is there already. Delete it, or use another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    cases, facts, copy_curves = Cases(predictor), [], []
    with results_of(work, range(count), min(workers, count)) as results:
        for number, rollout in enumerate(tqdm(results, total=count, unit="rollout", disable=None)):
            score, *_ = [tally.add(rollout) for tally in tallies]
            cases.offer(number, score)
            summaries = {name: plain(summary_of(curve)) for name, curve in score.curves.items()}
            facts.append(rollout.facts | {"summary": summaries, "breaks": score.breaks})
            copy_curves.append(rollout.copy_curve)
            if export_worldproof:
                write_worldproof(
                    exports / f"rollout_{number:05}", rollout, score.futures, predictor
                )
    settings = {"source": os.fspath(source), "rollouts": count, **cut._asdict()}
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
    report |= {"worst_cases": [case.number for case in cases.worst]}
    report["warnings"] = findings.cautions(facts, is_simulated=rollout.branch is not None)
    write_atomically(folder / "report.json", json.dumps(report, indent=1, allow_nan=False).encode())
    write_atomically(folder / "report.html", page_of(report, cases).encode())
    for text in report["warnings"]:
        warnings.warn(text, stacklevel=2)
    return report


def _with_copy_curve(rollout_of: Callable[[int], Rollout], number: int) -> Rollout:
    rollout = rollout_of(number)
    rollout.copy_curve  # noqa: B018 - so that a worker works it out
    return rollout


def _tallies(model: Any, against: Any, stride: int | None, extras: Extras) -> list[Tally]:
    first = Predictor(model, stride)
    if first.is_latent and any(extras):
        raise ValueError("LPIPS and FVD need frames, and the model gives latents. Leave them out.")
    if against is None or (
        isinstance(against, str) and choices.plain(against) == choices.plain(first.name)
    ):
        return [Tally(first, extras)]
    second = Predictor(against, first.stride)
    if second.is_latent and not second.shares_latents_with(first):
        raise ValueError(
            f"The latents of {second.name} are not those of {first.name}, so they cannot be "
            "compared. Give both the same `encode`, or diagnose them one by one."
        )
    if second.name == first.name:
        second.name += " (against)"
    return [Tally(first, extras), Tally(second, extras, first if first.is_latent else None)]


def _extras(given: str | Iterable[Any]) -> Extras:
    kinds: dict[str, Any] = {"lpips": Lpips, "fvd": Fvd}
    made = {}
    for extra in choices.names(given):
        extra = (
            extra
            if isinstance(extra, Lpips | Fvd)
            else kinds[choices.choose("extra", extra, kinds)]()
        )
        extra.network  # noqa: B018 - loaded now, so that a fault shows before the rollouts
        made["lpips" if isinstance(extra, Lpips) else "fvd"] = extra
    return Extras(**made)  # type: ignore[arg-type]


def _report(
    settings: dict[str, Any],
    tallies: list[Tally],
    facts: list[dict[str, Any]],
    copy_curves: np.ndarray,
) -> dict[str, Any]:
    bootstrap = Bootstrap([each["task"] for each in facts], settings["seed"])
    (first, *others) = tallies
    return {
        "format_version": FORMAT_VERSION,
        "versions": versions(),
        "settings": settings,
        "usable_window": usable_window(copy_curves, bootstrap),
        "models": [{"name": t.predictor.name, "metrics": t.metrics(bootstrap)} for t in tallies],
        "comparison": findings.comparison(first, others[0], bootstrap) if others else {},
        "by_dimension": findings.by_dimension(first, facts, settings["seed"]),
        "phases": {phase: sum(phase in each["phases"] for each in facts) for phase in PHASES},
        "rollouts": facts,
    }
