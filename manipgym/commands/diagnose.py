"""`manipgym diagnose`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from manipgym._util.statistics import estimate_text, rank_text
from manipgym.commands import terminal
from manipgym.diagnostics.run import diagnose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="ID", help="An id, or a LeRobot or worldproof folder.")
    about = "module:attr or a baseline, or several to rank. By default the stored predictions."
    parser.add_argument("--model", action="append", help=about)
    terminal.add_options(parser, diagnose, "out against rollouts horizon stride camera seed")
    terminal.add_options(parser, diagnose, "policy policy_args init_states cameras")
    terminal.add_options(
        parser, diagnose, f"extras export_worldproof {terminal.FILTERS} split pack"
    )
    terminal.add_options(parser, diagnose, "image_size perturb control_mode image_orientation")
    terminal.add_options(parser, diagnose, "renderer workers")


def run(model: Sequence[str] = ("stored",), **arguments: Any) -> None:
    report = diagnose(model=",".join(model), **terminal.on_every_core(arguments))
    rows = [["metric", *(model["name"] for model in report["models"])]]
    for name in report["models"][0]["metrics"]:
        estimates = (model["metrics"].get(name, {}).get("summary") for model in report["models"])
        rows.append([name, *map(estimate_text, estimates)])
    terminal.print_table(rows)
    terminal.say("", report["usable_window"]["verdict"])
    for metric, ranking in list(report["rankings"].items())[:1]:
        rows = [["rank", "", f"{metric} in that window", "after it"]]
        for name, own in sorted(ranking["models"].items(), key=lambda item: item[1]["best_rank"]):
            rows.append(
                [rank_text(own), name, *(estimate_text(own[k]) for k in ("inside", "after"))]
            )
        terminal.print_table(rows)
    terminal.say(Path(arguments["out"], "report.html"))
