"""Plot the copy baseline's curves from diagnoses, for the docs."""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

DROID_WINDOW = (8, 24)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="each with a report.json")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    figure = Figure((2.6 * len(arguments.folders), 2.8), layout="constrained")
    panels = figure.subplots(1, len(arguments.folders), sharey=True, squeeze=False)[0]
    for axes, folder in zip(panels, arguments.folders, strict=True):
        report = json.loads((folder / "report.json").read_text())
        settings, window = report["settings"], report["usable_window"]
        value, low, high = (np.array(window["curve"][k], float) for k in ("value", "low", "high"))
        steps = np.arange(1, len(value) + 1)
        axes.plot(steps, value)
        axes.fill_between(steps, low, high, alpha=0.25)
        if window["first"]:
            axes.axvspan(window["first"], window["last"], color="green", alpha=0.12)
        axes.plot(DROID_WINDOW, (0.95, 0.95), "k|-")
        axes.text(DROID_WINDOW[1] + 1, 0.95, "DROID", va="center", fontsize=8)
        axes.set(xlabel="Step", ylim=(0, 1))
        axes.set_title(f"{settings['source']}\nstride {settings['stride']}", fontsize=10)
    panels[0].set_ylabel("SSIM on moving pixels")
    figure.savefig(arguments.out)


if __name__ == "__main__":
    main()
