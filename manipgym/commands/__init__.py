"""The `manipgym` command. Each subcommand is a module here, with `add_arguments` and `run`."""

import argparse
import importlib
import keyword
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import manipgym
from manipgym.assets.settings import DataError
from manipgym.evaluation import EvaluationError
from manipgym.registry.libero.extensions import register_named

COMMANDS = {
    "list": "List the ids, or the tasks of one.",
    "show": "Say what a variant changes, and picture it beside its base task.",
    "rollout": "Run one episode, by its expert or at random, and film it.",
    "view": "Watch and drive an env, or go through a folder's episodes, in the browser.",
    "record": "Record a policy's episodes as a LeRobot dataset.",
    "import": "Draw LIBERO's HDF5 demonstrations anew, as a recording.",
    "replay": "Check a recording, or draw or export it anew.",
    "merge": "Copy the episodes of several recordings into one.",
    "run": "Run your own command, with our stand-in as its `libero`.",
    "evaluate": "Run a policy through a benchmark.",
    "stress": "Find how far each perturbation can go before a policy breaks.",
    "report": "Merge, compare or rank evaluations, and name their gaps.",
    "serve": "Serve the EBench proxy to EBench's own clients.",
    "diagnose": "Say where a world model's futures break.",
    "assets": "Fetch, verify and repair the data, for use offline.",
    "doctor": "Report versions, data, and which renderer is used and why.",
}
_NUMBER_LISTS = ("--task-ids", "--difficulty", "--init-states")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    try:
        arguments = parsed(sys.argv[1:] if argv is None else argv)
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _complain("warning", message)
            register_named(arguments.pop("objects", []), arguments.pop("predicates", []))
            arguments.pop("run")(**arguments)
    except (DataError, EvaluationError, OSError, ValueError) as error:
        _complain("error", error)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def parsed(words: Sequence[str]) -> dict[str, Any]:
    """Options that are left out are absent, and so keep their function's default."""
    parser = argparse.ArgumentParser(prog="manipgym", description="Robot manipulation benchmarks.")
    parser.add_argument("--version", action="version", version=manipgym.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    style: dict[str, Any] = {"argument_default": argparse.SUPPRESS, "allow_abbrev": False}
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary, **style)
        if name in words[:1]:  # the others may be slow to import
            module = importlib.import_module(f"{__name__}.{name}{'_' * keyword.iskeyword(name)}")
            module.add_arguments(subparser)
            subparser.set_defaults(run=module.run)
    return vars(parser.parse_args(words if "run" in words[:1] else _with_lists_joined(words)))


def _with_lists_joined(words: Sequence[str]) -> list[str]:
    """The shell splits `--task-ids [0, 1, 2]` and `--task-ids 0 1 2` into several words."""
    joined: list[str] = []
    for word in words:
        option = joined[-2] if joined[1:] else ""
        is_more_numbers = option in _NUMBER_LISTS and re.fullmatch(r"[\d,\]][\d,\]-]*", word)
        is_after_comma = option.startswith("--") and joined[-1].endswith(",") and word[:1] != "-"
        if is_more_numbers or is_after_comma:
            joined[-1] += f" {word}"
        else:
            joined.append(word)
    return joined


def _complain(kind: str, message: object) -> None:
    print(f"manipgym: {kind}: {message}", file=sys.stderr)
