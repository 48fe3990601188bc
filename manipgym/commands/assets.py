"""Filling the cache ahead of time, for machines without a network."""

import argparse
from collections.abc import Iterable
from typing import Any

from manipgym.assets.file_set import LIBERO_ASSETS, ROBOT_MODELS
from manipgym.assets.pack import drop_damaged_members
from manipgym.assets.task_data import task_data
from manipgym.commands import terminal
from manipgym.commands.doctor import data_report
from manipgym.envs.libero.pack_policy import PackPolicy
from manipgym.evaluation.plan import ids_named
from manipgym.registry.ids import find_id
from manipgym.registry.libero.ids import VARIANT_IDS
from manipgym.registry.libero.pro_ids import ENTRIES
from manipgym.registry.libero.tasks import LiberoTask, difficulty_is_known
from manipgym.registry.selection import tasks


def fetch_assets(pack_for: Iterable[LiberoTask] = ()) -> None:
    """Fetch, verify and repair the data in the cache, so that later runs need no network.

    Args:
        pack_for: Tasks, as `tasks` lists them, whose further files to fetch too: those in
            LIBERO-plus's pack, or LIBERO-PRO's.

    Raises:
        DataError: If something cannot be had from the sources that are allowed.
    """
    task_data()
    difficulty_is_known()
    for file_set in (LIBERO_ASSETS, ROBOT_MODELS):
        if file_set.missing():
            file_set.fetch()
    drop_damaged_members()
    PackPolicy("official").prefetch(pack_for)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about_pack = "also fetch what these ids need from the extended pack (default: all of them)"
    parser.add_argument("--pack", metavar="ID", nargs="*", action="extend", help=about_pack)
    about_pro = "also fetch what these ids of LIBERO-PRO need (default: all of them)"
    parser.add_argument("--pro", metavar="ID", nargs="*", action="extend", help=about_pro)
    terminal.add_options(parser, tasks, terminal.FILTERS)


def run(pack: list[str] | None = None, pro: list[str] | None = None, **filters: Any) -> None:
    if pack is None and filters:
        raise ValueError("Filters choose what to fetch from the pack. Add --pack.")
    env_ids = [] if pack is None else pack or VARIANT_IDS.values()
    if any(find_id(env_id).entry in ENTRIES.values() for env_id in env_ids):
        raise ValueError("LIBERO-PRO does not use the pack. Give its ids to --pro.")
    if any("pack" not in find_id(env_id).benchmark.options for env_id in env_ids):
        raise ValueError("Only LIBERO-plus's ids use the pack. Leave the others out of --pack.")
    pro_ids = [] if pro is None else ids_named(pro) if pro else ENTRIES
    if any(find_id(env_id).entry not in ENTRIES.values() for env_id in pro_ids):
        raise ValueError("--pro takes LIBERO-PRO's ids and suites. Leave the others out of it.")
    variants = [task for env_id in env_ids for task in tasks(env_id, **filters)]
    fetch_assets([*variants, *(task for env_id in pro_ids for task in tasks(env_id))])
    terminal.print_fields(data_report())
