"""`manipgym serve`."""

import argparse
import logging
from typing import Any

from manipgym.serving.app import serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "jobs",
        metavar="JOB",
        nargs="*",
        help="such as ebench/generalist/val_unseen (default: none)",
    )
    parser.add_argument("--run-id", help="of JOB; the same one resumes (default: the time)")
    parser.add_argument("--out", metavar="DIR", help="default: saved/eval_results")
    parser.add_argument("--host", help="default: 127.0.0.1; there is no authentication")
    parser.add_argument("--port", type=int, help="default: 8087")
    parser.add_argument("--trace", action="store_true", help="log and film what EBench hides")
    parser.add_argument("--renderer", help="auto (default), cpu or gl")


def run(**arguments: Any) -> None:
    log = logging.getLogger("manipgym.serve")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    serve(**arguments)
