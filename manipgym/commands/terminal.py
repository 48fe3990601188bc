"""The options that several commands share, and how they print."""

import argparse
import re
from collections.abc import Mapping, Sequence
from typing import Any

from manipgym._util.cores import core_count

SPLIT_HELP = "EBench's: train (default), val_train, val_unseen, test_mini or test"
PERTURB_HELP = "such as camera,light or noise=fog:3"
CONTROL_HELP = "relative (default), absolute, or EBench's joint"
POLICY_HELP = "expert, random, module:attr, or an openpi server's ws://host:port"
PACK_HELP = "auto (default), official or stand-in"


def add_dataset_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--perturb", help=PERTURB_HELP)
    parser.add_argument("--obs-type", help="pixels_agent_pos, pixels or state")
    add_camera_options(parser)
    parser.add_argument("--depth", action="store_true")
    parser.add_argument("--segmentation", action="store_true")
    parser.add_argument("--lossless", action="store_true", help="keep every bit of the frames")
    parser.add_argument("--workers", type=int, help="default: one for each core")


def add_filters(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--task-ids", help="such as 0,1,2 or 0-99")
    parser.add_argument("--category", help="such as camera or light,noise")
    parser.add_argument("--difficulty", help="from 1 to 5, such as 4-5")


def add_picture_options(parser: argparse.ArgumentParser, file_kind: str) -> None:
    parser.add_argument("--out", help=f"the {file_kind} file (default: named after the task)")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument("--pack", help=PACK_HELP)
    add_camera_options(parser)


def add_camera_options(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--image-size", type=size, help="such as 128, or 240x320 with height first")
    parser.add_argument("--cameras", help="such as wrist or overlook,left (default: all)")
    parser.add_argument("--renderer", help="auto (default), cpu or gl")


def size(text: str) -> int | list[int]:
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
        print(
            "  ".join(
                str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )
