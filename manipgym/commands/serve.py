"""`manipgym serve`."""

import argparse
import logging
from typing import Any

from manipgym.commands import terminal
from manipgym.serving.app import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("jobs", metavar="JOB", nargs="*", help="Such as generalist/val_unseen.")
    terminal.add_options(parser, serve, "run_id out host port trace renderer version")


def run(**arguments: Any) -> None:
    log = logging.getLogger("manipgym.serve")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    serve(**arguments)
