"""The command's arguments. Options that are left out keep their function's default."""

import argparse
from collections.abc import Callable

import manipgym
from manipgym.cli import commands


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="manipgym", description="Robot manipulation benchmarks.")
    parser.add_argument("--version", action="version", version=manipgym.__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: Callable[..., None], summary: str) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(
            name,
            help=summary,
            description=summary,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        subparser.set_defaults(command=command)
        return subparser

    listing = add("list", commands.list_, "List the ids, or the tasks of one.")
    listing.add_argument("env_id", metavar="ID", nargs="?", default=None)
    _add_filters(listing)
    listing.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    show = add(
        "show", commands.show, "Say what a variant changes, and picture it beside its base task."
    )
    show.add_argument("env_id", metavar="ID")
    show.add_argument("task_id", metavar="TASK_ID", type=int)
    _add_picture_options(show, "PNG")

    rollout = add(
        "rollout", commands.rollout, "Run one episode, by its expert or at random, and film it."
    )
    rollout.add_argument("env_id", metavar="ID")
    rollout.add_argument("--task-id", type=int, help="default: picked by the seed")
    rollout.add_argument("--init-state", type=int, help="the stored start state (default: 0)")
    rollout.add_argument(
        "--split", help="EBench's: train (default), val_train, val_unseen, test_mini or test"
    )
    rollout.add_argument(
        "--episode", type=int, help="its number in the split (default: picked by the seed)"
    )
    rollout.add_argument("--steps", type=int, help="default: the id's step limit")
    _add_picture_options(rollout, "MP4")

    assets = add("assets", commands.assets, "Fetch, verify and repair the data, for use offline.")
    assets.add_argument(
        "--pack",
        metavar="ID",
        nargs="*",
        help="also fetch what these ids need from the extended pack (default: all of them)",
    )
    _add_filters(assets)

    add("doctor", commands.doctor, "Report versions, data, and which renderer is used and why.")
    return parser


def _add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task-ids", help="such as 0,1,2 or 0-99")
    parser.add_argument("--category", help="such as camera or light,noise")
    parser.add_argument("--difficulty", help="from 1 to 5, such as 4-5")


def _add_picture_options(parser: argparse.ArgumentParser, file_kind: str) -> None:
    parser.add_argument("--out", help=f"the {file_kind} file (default: named after the task)")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument("--image-size", type=int, help="pixels per side (default: the id's own)")
    parser.add_argument("--cameras", help="such as wrist or overlook,left (default: all)")
    parser.add_argument("--renderer", help="auto (default), cpu or gl")
    parser.add_argument("--pack", help="auto (default), official or stand-in")
