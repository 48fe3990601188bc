"""`manipgym evaluate`."""

import argparse
import warnings
from typing import Any

from manipgym.commands import terminal
from manipgym.commands.report import print_summary
from manipgym.evaluation.run import evaluate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    terminal.add_options(parser, evaluate, "world_model videos")
    add_shared_arguments(parser, "episodes sample precision sample_seed shard")


def add_shared_arguments(parser: argparse.ArgumentParser, further_selection: str) -> None:
    """Those that `stress` has too."""
    about = f"Or names such as libero_plus. {terminal.ID_OR_FILES}"
    parser.add_argument("env_ids", metavar="ID", nargs="+", help=about)
    terminal.add_options(parser, evaluate, "policy policy_args out name")
    for title, names in {
        "which episodes": f"{terminal.FILTERS} split {further_selection}",
        "how they are played": "protocol seed max_steps chunk_steps instruction pack obs_type "
        f"control_mode image_orientation perturb {terminal.CAMERAS}",
        "where they run": "workers gpus batch_size ray",
    }.items():
        terminal.add_options(group := parser.add_argument_group(title), evaluate, names)
    group.add_argument(
        "--timeout", dest="timeout_s", type=float, help="In seconds. By default 600."
    )
    terminal.add_extensions(parser)


def with_default_workers(arguments: dict[str, Any]) -> dict[str, Any]:
    return arguments if "ray" in arguments else terminal.on_every_core(arguments)


def run(**arguments: Any) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ episodes ended in an error")
        summary = evaluate(**with_default_workers(arguments))
    print_summary(summary, arguments["out"])
    if errors := summary["errors"]:
        raise ValueError(
            f"{len(errors)} episodes ended in an error; errors.log has the details, and the same "
            f"command tries them again. {errors[0]['error']}"
        )
