"""`manipgym report`."""

import argparse
from pathlib import Path
from typing import Any

from manipgym.commands import terminal
from manipgym.evaluation.comparison import comparison_table
from manipgym.evaluation.reporting import report
from manipgym.evaluation.summary import gap_text, result_tables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", nargs="+")
    terminal.add_options(parser, report, "out against")


def run(folders: list[str], **arguments: Any) -> None:
    summary = report(folders, **arguments)
    print_summary(summary, arguments.get("out") or (None if folders[1:] else folders[0]))


def print_summary(summary: dict[str, Any], folder: str | None) -> None:
    shown = list(result_tables(summary))
    if "comparison" in summary:
        shown.append(comparison_table(summary["comparison"]))
    for table in shown:
        print(table.title)
        terminal.print_table(table.rows)
        print()
    if summary["cautions"]:
        print("NOT COMPARABLE with published results:", *summary["cautions"], sep="\n- ")
    if summary["missing"]:
        print("Missing:", *map(gap_text, summary["missing"]), sep="\n- ")
    print(Path(folder, "report.html") if folder else "Add --out DIR to keep the merged report.")
