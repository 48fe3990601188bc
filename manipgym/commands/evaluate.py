"""`manipgym evaluate`."""

import argparse
import warnings
from typing import Any

from manipgym.commands import terminal
from manipgym.commands.report import print_summary
from manipgym.evaluation.run import evaluate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "env_ids", metavar="ID", nargs="+", help="ids, suites such as libero_10, or libero_plus"
    )
    parser.add_argument("--policy", required=True, help=terminal.POLICY_HELP)
    parser.add_argument("--out", required=True, metavar="DIR", help="a run there is resumed")
    parser.add_argument("--name", help="of the policy, in reports and when resuming")

    episodes = parser.add_argument_group("which episodes")
    terminal.add_filters(episodes)
    episodes.add_argument("--split", help="EBench's (default: test_mini); or train or held_out")
    episodes.add_argument("--episodes", type=int, help="of each task (default: 1, or the split's)")
    episodes.add_argument("--sample", type=int, metavar="N", help="estimate from N episodes")
    episodes.add_argument("--shard", metavar="I/N", help="run one of N parts")

    rules = parser.add_argument_group("how they are played")
    rules.add_argument("--protocol", help="openvla (default), openpi or lerobot")
    rules.add_argument("--seed", type=int, help="default: the protocol's")
    rules.add_argument("--max-steps", type=int, help="default: the protocol's")
    rules.add_argument("--chunk-steps", type=int, help="how many actions of each chunk to execute")
    rules.add_argument("--instruction", help="upstream (default) or clean")
    rules.add_argument("--pack", help="official (default) or stand-in")
    rules.add_argument("--obs-type", help="pixels_agent_pos (default), pixels or state")
    rules.add_argument("--control-mode", help=terminal.CONTROL_HELP)
    rules.add_argument("--image-orientation", help="LIBERO's: dataset (default), upright or raw")
    rules.add_argument("--perturb", help=terminal.PERTURB_HELP)
    terminal.add_camera_options(rules)

    machines = parser.add_argument_group("where they run")
    machines.add_argument("--workers", type=int, help="default: one for each core")
    machines.add_argument("--gpus", type=int, help="load the policy once on each of this many")
    machines.add_argument("--batch-size", type=int, help="default: all the workers that wait")
    machines.add_argument("--ray", metavar="ADDRESS", help="of a Ray cluster, or auto")
    machines.add_argument(
        "--timeout", dest="timeout_s", type=float, help="seconds to wait for an answer (600)"
    )
    parser.add_argument("--videos", type=int, help="how many failures to film (default: 6)")


def run(**arguments: Any) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ episodes ended in an error")
        summary = evaluate(**arguments if "ray" in arguments else terminal.on_every_core(arguments))
    print_summary(summary, arguments["out"])
    if errors := summary["errors"]:
        raise ValueError(
            f"{len(errors)} episodes ended in an error; errors.log has the details, and the same "
            f"command tries them again. {errors[0]['error']}"
        )
