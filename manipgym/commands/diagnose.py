"""`manipgym diagnose`."""

import argparse
from pathlib import Path
from typing import Any

from manipgym._util.statistics import estimate_text
from manipgym.commands import terminal
from manipgym.diagnostics.run import diagnose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="ID", help="An id, or the folder of a LeRobot dataset.")
    terminal.add_options(parser, diagnose, "model out against rollouts horizon stride camera seed")
    terminal.add_options(
        parser, diagnose, f"extras export_worldproof {terminal.FILTERS} split pack"
    )
    terminal.add_options(parser, diagnose, "image_size perturb control_mode image_orientation")
    terminal.add_options(parser, diagnose, "renderer workers")


def run(**arguments: Any) -> None:
    report = diagnose(**terminal.on_every_core(arguments))
    rows = [["metric", *(model["name"] for model in report["models"])]]
    for name in report["models"][0]["metrics"]:
        estimates = (model["metrics"].get(name, {}).get("summary") for model in report["models"])
        rows.append([name, *map(estimate_text, estimates)])
    terminal.print_table(rows)
    terminal.say(f"\n{report['usable_window']['verdict']}\n{Path(arguments['out'], 'report.html')}")
