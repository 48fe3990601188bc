"""Plot the stress tests of the example pixel policy and of its twin, for the README."""

import argparse
import json
from pathlib import Path

from manipgym.reports.pictures import COLOURS
from manipgym.reports.plots import panels
from manipgym.robustness.page import draw_curve

LABELS = ("trained on plain recordings", "and on redrawn ones")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", type=Path, nargs=2, help="each test's report.json")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    tests = [json.loads(path.read_text())["axes"] for path in arguments.reports]
    figure, found = panels(len(tests[0]))
    for panel, name in zip(found, tests[0], strict=True):
        for axes, colour, label in zip(tests, COLOURS, LABELS, strict=False):
            draw_curve(panel, axes[name], colour, label)
        panel.set(title=name, xlabel=tests[0][name]["unit"])
    figure.legend(*panel.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(arguments.out, dpi=85)


if __name__ == "__main__":
    main()
