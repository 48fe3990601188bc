"""`manipgym stress`."""

import argparse
from pathlib import Path
from typing import Any

from manipgym.commands import terminal
from manipgym.commands.evaluate import add_shared_arguments, with_default_workers
from manipgym.robustness.run import stress
from manipgym.robustness.sentences import axes_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_options(parser, stress, "axes budget episodes sample_seed")
    add_shared_arguments(parser, "")


def run(**arguments: Any) -> None:
    report = stress(**with_default_workers(arguments))
    terminal.print_table(axes_table(report).rows)
    terminal.say("", *report["sentences"], *report["cautions"])
    if command := (report["combination"] or {}).get("command"):
        terminal.say("To replay it:", command)
    terminal.say(Path(arguments["out"], "report.html"))
    if report["errors"]:
        raise ValueError("errors.log has the errors, and the same command tries them again.")
