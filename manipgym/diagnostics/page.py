"""The diagnosis as one HTML file."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from manipgym.diagnostics.cases import Cases
from manipgym.diagnostics.metrics import METRICS
from manipgym.diagnostics.usable_window import CEILING
from manipgym.reports.pages import render
from manipgym.reports.pictures import COLOURS, figure_uri


def page_of(report: dict[str, Any], cases: Cases) -> str:
    window, plots = report["usable_window"], {}
    for name, metric in report["models"][0]["metrics"].items():
        if "curve" in metric:
            curves = [model["metrics"].get(name, {}).get("curve") for model in report["models"]]
            plots[name] = figure_uri(_plot(curves, window, (3.4, 2.3)))
    figure = _plot([None, window["curve"]], window, (7, 2.6))
    (axes,) = figure.axes
    axes.set(ylabel="SSIM on moving pixels")
    axes.set_ylim(min(axes.get_ylim()[0], 0), 1.02)
    for level in filter(None, (CEILING, window["floor"])):
        axes.axhline(level, color="grey", linestyle="--", linewidth=0.8)
    return render(
        "diagnosis.html",
        report=report,
        cases=cases,
        plots=plots,
        window_plot=figure_uri(figure),
        colours=COLOURS,
        kinds=METRICS,
    )


def _plot(curves: list[Any], window: dict[str, Any], size_inches: tuple[float, float]) -> Figure:
    figure = Figure(size_inches, layout="constrained")
    axes = figure.subplots()
    if window["first"]:
        axes.axvspan(window["first"], window["last"], color="#2ca02c", alpha=0.12, linewidth=0)
    for curve, colour in zip(curves, COLOURS, strict=False):
        if curve:
            value, low, high = (np.array(curve[key], float) for key in ("value", "low", "high"))
            steps = np.arange(1, len(value) + 1)
            axes.plot(steps, value, color=colour)
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.set(xlabel="Step", xlim=(1, len(window["curve"]["value"])))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.grid(alpha=0.25)
    return figure
