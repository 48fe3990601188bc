"""`manipgym list`."""

import argparse
import json
from typing import Any

from manipgym.commands import terminal
from manipgym.registry.ids import OWNERS, find_id
from manipgym.registry.libero.own_ids import id_for, is_of_files
from manipgym.registry.selection import tasks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("env_id", metavar="ID", nargs="?", default=None)
    terminal.add_options(parser, tasks, terminal.FILTERS)
    terminal.add_extensions(parser)
    parser.add_argument("--json", dest="as_json", action="store_true", help="print JSON")


def run(env_id: str | None, as_json: bool = False, **filters: Any) -> None:
    if env_id is not None:
        benchmark = find_id(env_id := id_for(env_id)).benchmark
        listed = (
            ("task_id", "base_name", "instruction") if is_of_files(env_id) else benchmark.listed
        )
        columns = [*listed, *(benchmark.listed_in_json if as_json else ())]
        rows = [{c: getattr(task, c) for c in columns} for task in tasks(env_id, **filters)]
    elif filters:
        raise ValueError(
            "Filters need an id, as in `manipgym list LiberoPlus-Goal-v0 --category light`."
        )
    else:
        ids = map(find_id, OWNERS)
        rows = [
            {"id": i.name, "suite": i.entry.suite, "max_episode_steps": i.step_limit} for i in ids
        ]
    if as_json:
        terminal.say(json.dumps(rows, indent=1))
    else:
        terminal.print_table([list(rows[0]), *(list(row.values()) for row in rows)])
