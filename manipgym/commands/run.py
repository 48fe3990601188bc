"""`manipgym run`."""

import argparse
import itertools
import os
import shutil
import signal
import sys

import manipgym
from manipgym.assets.pack import open_pack
from manipgym.assets.settings import DataError
from manipgym.integrations import startup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--as",
        dest="flavour",
        metavar="BENCHMARK",
        help="libero-plus (default), libero-pro, or libero for the original and LeRobot's "
        "--env.type=libero.",
    )
    parser.add_argument("--pack", help="auto (default), official or stand-in.")
    parser.add_argument("--renderer", help="cpu (default), gl or auto.")
    parser.add_argument("command", metavar="-- COMMAND", nargs=argparse.REMAINDER)


def run(command: list[str], flavour: str = "", pack: str = "auto", renderer: str = "cpu") -> None:
    command = command[1:] if command[:1] == ["--"] else command
    if not command:
        raise ValueError("Name a command, as in `manipgym run -- python evaluate.py`.")
    if not shutil.which(command[0]):
        raise ValueError(
            f"{command[0]} is not a program that can be run. If it is a script, put `python` or "
            "`bash` before it."
        )
    variables = startup.variables(flavour or _flavour_for(command), pack, renderer)
    print(f"manipgym: {_announcement(variables)}", file=sys.stderr, flush=True)
    for name in {"SIGPIPE", "SIGXFSZ"} & set(dir(signal)):  # Python ignores them, for heirs too
        signal.signal(getattr(signal, name), signal.SIG_DFL)
    # The command takes this process's place, so signals and the exit status need no passing on.
    os.execvpe(command[0], command, os.environ | variables)


def _flavour_for(command: list[str]) -> str:
    options = [*command, *map("=".join, itertools.pairwise(command))]
    return "libero" if "--env.type=libero" in options else "libero-plus"


def _announcement(variables: dict[str, str]) -> str:
    flavour, pack = variables[startup.FLAVOUR], variables[startup.PACK]
    note = "No stand-in assets are used."
    if flavour == "libero-pro":
        note += " In its own suites, task.language is the problem's :language, not its file name."
    elif flavour == "libero-plus" and pack == "stand-in":
        note = "Stand-ins are used for the asset pack, and their scores are not the benchmark's."
    elif flavour == "libero-plus" and pack == "auto":
        try:
            open_pack(fetch=False)
        except DataError:
            note = "The asset pack is not here yet. If stand-ins have to be used, it is said."
    return (
        f"`import libero` gives {startup.FLAVOURS[flavour]} on manipgym {manipgym.__version__}, "
        f"with renderer {variables[startup.RENDERER]}. {note}"
    )
