"""`manipgym merge`."""

import argparse
from typing import Any

from manipgym.commands import terminal
from manipgym.datasets.episodes import merge


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", metavar="ROOT", nargs="+")
    parser.add_argument("--out", required=True, metavar="ROOT")


def run(**arguments: Any) -> None:
    terminal.print_fields({"root": arguments["out"], "episodes": merge(**arguments)})
