"""The options that several commands share, and how they print."""

import argparse
import functools
import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from manipgym._util.choices import Numbers
from manipgym._util.cores import core_count

FILTERS = "task_ids category difficulty"
ID_OR_FILES = "Or your own BDDL files, or folders of them."
CAMERAS = "image_size cameras renderer"
PICTURES = f"{CAMERAS} obs_type depth segmentation perturb"
# The env's keywords as they are typed, and what else differs from the functions' docstrings.
_HELP = {
    "task_ids": "Such as 0,1,2 or 0-99.",
    "category": "Such as camera or light,noise.",
    "difficulty": "From 1 to 5, such as 4-5.",
    "init_states": "LIBERO's stored start states, such as 1-49.",
    "split": "EBench's: train (default), val_train, val_unseen, test_mini or test.",
    "pack": "official or stand-in, for LIBERO-plus's asset pack.",
    "obs_type": "pixels_agent_pos, pixels, state or pixels_state.",
    "image_size": "Such as 128, or 240x320 with the height first.",
    "cameras": "Such as wrist,birdview, or your own in quotes: "
    "'side(position=0:1:1.4,look_at=0:0:0.9,fovy_deg=60,body=world)'. By default the robot's.",
    "depth": "Add depth pictures.",
    "segmentation": "Add segmentation pictures.",
    "renderer": "cpu (default), gl, or auto for gl where it runs on a GPU.",
    "image_orientation": "LIBERO's: dataset (default), upright or raw.",
    "instruction": "upstream (default) or clean.",
    "control_mode": "relative (default), absolute or joint.",
    "reward_type": "sparse (default) or dense.",
    "perturb": "Such as camera,light or noise=fog:3.",
    "workers": "How many processes. By default one for each core.",
}
_TYPES: dict[Any, type] = {int: int, int | None: int, float: float, float | None: float}
# For other options the last one counts, as is usual. With these, users would mean all of them.
_ONLY_ONCE = (
    *("category", "init_states", "split", "cameras", "perturb", "extras", "axes"),
    *("policy", "world_model", "against"),
)


class _Once(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, option: Any = None) -> None:
        if getattr(namespace, self.dest, value) != value:
            takes_one = self.dest in ("policy", "world_model", "against")
            cure = "Run the command once for each" if takes_one else "Join the values with commas"
            parser.error(f"{option} is given twice. {cure}.")
        setattr(namespace, self.dest, value)


def add_options(
    parser: argparse._ActionsContainer, function: Callable[..., Any], names: str
) -> None:
    """Offer these parameters as options, with their types and their docstring's words."""
    parameters = inspect.signature(function).parameters
    entries = re.findall(r"(?m)^    (\w[\w, ]*): (.*(?:\n {8}.*)*)", inspect.getdoc(function) or "")
    helps = _HELP | {name: text for each, text in entries for name in each.split(", ")}
    helps |= {name: _HELP[name] for name in (*FILTERS.split(), "workers")}
    for name in names.split():
        kind, default = parameters[name].annotation, parameters[name].default
        text = helps.get(name, "")
        form: dict[str, Any] = {"type": _size if name == "image_size" else _TYPES.get(kind)}
        form |= {"action": _Once} if name in _ONLY_ONCE or kind == Numbers | None else {}
        form = {"action": "store_true"} if kind is bool else form
        if name == "policy_args":
            form = {"action": "extend", "nargs": "+", "metavar": "KEY=VALUE"}
        if default and type(default) in (int, float, str) and name not in _HELP:
            text += f" By default {default}."
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            required=default is inspect.Parameter.empty,
            help=text.replace("`", "").replace("%", "%%"),
            **form,
        )


def add_extensions(parser: argparse.ArgumentParser) -> None:
    """`main` registers them, and the command's `run` is not given them."""
    group = parser.add_argument_group("for your own problems")
    add = functools.partial(group.add_argument, action="append")
    add("--objects", metavar="FOLDER", help="Further kinds of object, as MJCF files.")
    add("--predicates", metavar="MODULE:FUNCTION", help="Further predicates, with commas.")


def _size(text: str) -> int | list[int]:
    if not re.fullmatch(r"(?i)[\s(\[]*\d+([\s,x*]+\d+)?[\s)\]]*", text):
        raise argparse.ArgumentTypeError(f"cannot read {text!r}; write 128 or 240x320")
    sides = [int(side) for side in re.findall(r"\d+", text)]
    return sides if sides[1:] else sides[0]


def on_every_core(arguments: dict[str, Any]) -> dict[str, Any]:
    return {"workers": core_count()} | arguments


def print_fields(fields: Mapping[str, object]) -> None:
    print_table(list(fields.items()))


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """One line a row, never wrapped, so that it suits `grep`."""
    rows = [["-" if cell is None else cell for cell in row] for row in rows]
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(map(str.ljust, map(str, row), widths)).rstrip())


def say(*lines: object) -> None:
    """If nobody reads on, as under `manipgym list ID | head`, the command still ends properly."""
    try:
        print(*lines, sep="\n", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
