"""`manipgym report`."""

import argparse
from pathlib import Path
from typing import Any

from manipgym.commands import terminal
from manipgym.evaluation.reporting import report, tables_of
from manipgym.evaluation.summary import gap_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="+")
    terminal.add_options(parser, report, "out against")


def run(folders: list[str], **arguments: Any) -> None:
    summary = report(folders, **arguments)
    print_summary(summary, arguments.get("out") or (None if folders[1:] else folders[0]))


def print_summary(summary: dict[str, Any], folder: str | None) -> None:
    for table in tables_of(summary):
        terminal.say(table.title)
        terminal.print_table(table.rows)
        terminal.say("")
    if summary["cautions"]:
        terminal.say(
            "NOT COMPARABLE with published results:", *map("- {}".format, summary["cautions"])
        )
    if summary.get("missing"):
        terminal.say("Missing:", *(f"- {gap_text(gap)}" for gap in summary["missing"]))
    terminal.say(Path(folder, "report.html") if folder else "Add --out DIR to keep the report.")
