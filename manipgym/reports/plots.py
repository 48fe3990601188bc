"""Plots that several reports have."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from manipgym.reports.pictures import COLOURS


def in_percent(cells: Sequence[Mapping[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
    """Their success rates, and the whiskers' lengths."""
    value, low, high = (
        np.array([100 * cell["success_rate"][key] for cell in cells])
        for key in ("value", "low", "high")
    )
    return value, np.array([value - low, high - value])


def panels(count: int) -> tuple[Figure, list[Axes]]:
    """For success against something, up to four in a row."""
    columns = min(count, 4)
    rows = -(-count // columns)
    figure = Figure((2.75 * columns + 0.4, 2.3 * rows), layout="constrained")
    found = [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
    for number, axes in enumerate(found):
        axes.set(ylim=(-4, 104), ylabel="" if number % columns else "Success, %")
        axes.grid(alpha=0.25)
    return figure, found


def draw_points(axes: Axes, points: Sequence[Mapping[str, Any]], line: str = "-") -> None:
    value, whiskers = in_percent(points)
    strengths = [point["strength"] for point in points]
    style: dict[str, Any] = {"color": COLOURS[0], "ms": 4, "elinewidth": 0.7}
    axes.errorbar(strengths, value, whiskers, marker="o", ls=line, **style)
