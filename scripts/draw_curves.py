"""Plot the logs of examples/behaviour_cloning.py and examples/sb3_state.py for the docs."""

import argparse
import csv
from pathlib import Path

from matplotlib.figure import Figure

PANELS = (
    (
        "Behaviour cloning: bowl on plate,\nunseen start states",
        "updates",
        "success_rate",
        "Updates",
    ),
    (
        "PPO: turn on the stove,\nlast 100 episodes",
        "time/total_timesteps",
        "rollout/success_rate",
        "Steps",
    ),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, nargs=2, help="each example's progress.csv")
    parser.add_argument("out", type=Path)
    arguments, figure = parser.parse_args(), Figure((8, 2.8), layout="constrained")
    for axes, log, (title, x, y, label) in zip(
        figure.subplots(1, 2), arguments.logs, PANELS, strict=True
    ):
        rows = [row for row in csv.DictReader(log.read_text().splitlines()) if row[y]]
        axes.plot([float(row[x]) for row in rows], [100 * float(row[y]) for row in rows], ".-")
        axes.set(title=title, xlabel=label, ylabel="Success, %", ylim=(-3, 103))
        axes.grid(alpha=0.3)
    figure.savefig(arguments.out)


if __name__ == "__main__":
    main()
