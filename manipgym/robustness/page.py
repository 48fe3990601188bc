"""A stress test's findings as one HTML file."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from manipgym.evaluation.episodes import Trial, begin
from manipgym.evaluation.failures import filming_env, picture_of
from manipgym.evaluation.folder import Record
from manipgym.evaluation.settings import Settings
from manipgym.reports.pages import render
from manipgym.reports.pictures import COLOURS, figure_uri, picture_uri
from manipgym.reports.plots import panels
from manipgym.robustness.sentences import axes_table, weakest_first
from manipgym.robustness.trials import actions_file


def page_of(
    report: dict[str, Any],
    settings: Settings,
    root: Path,
    examples: Mapping[str, tuple[Trial, Record]],
) -> str:
    axes = {
        n: axis for n, axis in (weakest_first(report) | report["axes"]).items() if axis["curve"]
    }
    curves = None
    if axes:
        figure, found = panels(len(axes))
        for panel, (name, axis) in zip(found, axes.items(), strict=True):
            draw_curve(panel, axis, COLOURS[0])
            panel.set(title=name, xlabel=axis["unit"])
        curves = figure_uri(figure)
    scenes = [
        (name, *examples[name], _scene(settings, root, *examples[name]))
        for name in ("combination", *axes)
        if name in examples
    ]
    return render(
        "stress.html", report=report, curves=curves, table=axes_table(report), scenes=scenes
    )


def draw_curve(panel: Axes, axis: dict[str, Any], colour: str, label: str = "") -> None:
    strengths, rates = np.transpose([(0, 1), *axis["fitted"]])
    panel.plot(strengths, 100 * rates, color=colour, label=label)
    points = [
        (p["strength"], 100 * p["success_rate"]["value"], 7 * p["episodes"]) for p in axis["curve"]
    ]
    x, y, sizes = np.transpose(points)
    panel.scatter(x, y, sizes, color=colour, alpha=0.45, linewidths=0)
    if axis["breaking_point"]:
        low, high = axis["interval"]
        panel.axvspan(low, high or axis["highest"], color=colour, alpha=0.13, linewidth=0)
        panel.axvline(axis["breaking_point"], color=colour, linewidth=0.8)


def _scene(settings: Settings, root: Path, trial: Trial, record: Record) -> str:
    """At the start, and when it went wrong; at the end if that is all one."""
    actions = np.load(actions_file(root, trial))
    with contextlib.closing(filming_env(settings, trial.job)) as env, env.unobserved():
        begin(env, trial.job, settings, trial.perturb)
        first = picture_of(env)
        # A missed grasp begins with the reach, and shows a second later.
        lead = env.metadata["render_fps"] if record["failure"] == "missed_grasp" else 0
        for action in actions[: record["failure_step"] + lead or None]:
            env.step(action)
        return picture_uri(np.hstack([first, picture_of(env)]))
