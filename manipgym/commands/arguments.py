"""The command's arguments. Options that are left out keep their function's default."""

import argparse
import re
from collections.abc import Callable, Sequence

import manipgym
from manipgym.commands import printing

_SPLIT_HELP = "EBench's: train (default), val_train, val_unseen, test_mini or test"
_PERTURB_HELP = "such as camera,light or noise=fog:3"
_CONTROL_HELP = "relative (default), absolute, or EBench's joint"
_POLICY_HELP = "expert, random, module:attr, or an openpi server's ws://host:port"
_NUMBER_LISTS = ("--task-ids", "--difficulty", "--init-states")
_PACK_HELP = "auto (default), official or stand-in"


def with_lists_joined(words: Sequence[str]) -> list[str]:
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

    listing = add("list", printing.list_, "List the ids, or the tasks of one.")
    listing.add_argument("env_id", metavar="ID", nargs="?", default=None)
    _add_filters(listing)
    listing.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    show = add(
        "show", printing.show, "Say what a variant changes, and picture it beside its base task."
    )
    show.add_argument("env_id", metavar="ID")
    show.add_argument("task_id", metavar="TASK_ID", type=int)
    _add_picture_options(show, "PNG")

    rollout = add(
        "rollout", printing.rollout, "Run one episode, by its expert or at random, and film it."
    )
    rollout.add_argument("env_id", metavar="ID")
    rollout.add_argument("--task-id", type=int, help="default: picked by the seed")
    rollout.add_argument("--init-state", type=int, help="the stored start state (default: 0)")
    rollout.add_argument("--split", help=_SPLIT_HELP)
    rollout.add_argument("--policy", help=_POLICY_HELP)
    rollout.add_argument(
        "--episode", type=int, help="its number in the split (default: picked by the seed)"
    )
    rollout.add_argument("--steps", type=int, help="default: the id's step limit")
    _add_picture_options(rollout, "MP4")

    _add_record(add("record", printing.record, "Record a policy's episodes as a LeRobot dataset."))
    _add_replay(add("replay", printing.replay, "Check a recording, or draw or export it anew."))
    merge = add("merge", printing.merge, "Copy the episodes of several recordings into one.")
    merge.add_argument("sources", metavar="ROOT", nargs="+")
    merge.add_argument("--out", required=True, metavar="ROOT")

    _add_evaluate(add("evaluate", printing.evaluate, "Run a policy through a benchmark."))
    report = add("report", printing.report, "Merge or compare evaluations, and name their gaps.")
    report.add_argument("folders", metavar="DIR", nargs="+")
    report.add_argument("--out", metavar="DIR", help="default: a single run's own folder")
    report.add_argument("--against", metavar="DIR", help="a run to compare with")

    _add_serve(add("serve", printing.serve, "Serve the EBench proxy to EBench's own clients."))
    _add_diagnose(add("diagnose", printing.diagnose, "Say where a world model's futures break."))

    assets = add("assets", printing.assets, "Fetch, verify and repair the data, for use offline.")
    assets.add_argument(
        "--pack",
        metavar="ID",
        nargs="*",
        help="also fetch what these ids need from the extended pack (default: all of them)",
    )
    _add_filters(assets)

    add("doctor", printing.doctor, "Report versions, data, and which renderer is used and why.")
    return parser


def _add_record(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("env_id", metavar="ID")
    parser.add_argument("--out", required=True, metavar="ROOT", help="a dataset there is added to")
    parser.add_argument("--episodes", type=int, help="how many to add (default: 10)")
    parser.add_argument("--policy", help=f"{_POLICY_HELP} (default: expert)")
    parser.add_argument("--action-noise", type=float, help="a standard deviation, such as 0.3")
    parser.add_argument("--successes-only", action="store_true", help="go on until enough succeed")
    parser.add_argument("--seed", type=int, help="the first (default: after the dataset's last)")
    parser.add_argument("--steps", dest="max_episode_steps", type=int, metavar="N", help="a limit")
    _add_filters(parser)
    parser.add_argument("--init-states", help="LIBERO's stored start states, such as 1-49")
    parser.add_argument("--split", help=_SPLIT_HELP)
    parser.add_argument("--control-mode", help=_CONTROL_HELP)
    parser.add_argument("--reward-type", help="sparse (default) or dense")
    parser.add_argument("--pack", help=_PACK_HELP)
    _add_dataset_options(parser)


def _add_replay(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", metavar="ROOT")
    parser.add_argument("--episodes", help="such as 0,1,2 or 0-99 (default: all)")
    parser.add_argument(
        "--no-frames", dest="frames", action="store_false", help="check all but the pictures"
    )
    parser.add_argument("--out", help="write the episodes anew, into this dataset or file")
    parser.add_argument("--format", help="of --out: lerobot (default), minari or robomimic")
    parser.add_argument("--seed", type=int, help="for what --perturb leaves open (default: 0)")
    _add_dataset_options(parser)


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "env_ids", metavar="ID", nargs="+", help="ids, suites such as libero_10, or libero_plus"
    )
    parser.add_argument("--policy", required=True, help=_POLICY_HELP)
    parser.add_argument("--out", required=True, metavar="DIR", help="a run there is resumed")
    parser.add_argument("--name", help="of the policy, in reports and when resuming")

    episodes = parser.add_argument_group("which episodes")
    _add_filters(episodes)
    episodes.add_argument("--split", help="EBench's (default: test_mini); or train or held_out")
    episodes.add_argument("--episodes", type=int, help="of each task (default: 1, or the split's)")
    episodes.add_argument("--sample", type=int, metavar="N", help="estimate from N episodes")
    episodes.add_argument("--shard", metavar="I/N", help="run one of N parts")

    rules = parser.add_argument_group("how they are played")
    rules.add_argument("--protocol", help="openvla (default), openpi or lerobot")
    rules.add_argument("--seed", type=int, help="default: the protocol's")
    rules.add_argument("--max-steps", type=int, help="default: the protocol's")
    rules.add_argument("--chunk-steps", type=int, help="how many actions of a chunk are run")
    rules.add_argument("--instruction", help="upstream (default) or clean")
    rules.add_argument("--pack", help="official (default) or stand-in")
    rules.add_argument("--obs-type", help="pixels_agent_pos (default), pixels or state")
    rules.add_argument("--control-mode", help=_CONTROL_HELP)
    rules.add_argument("--image-orientation", help="LIBERO's: dataset (default), upright or raw")
    rules.add_argument("--perturb", help=_PERTURB_HELP)
    _add_camera_options(rules)

    machines = parser.add_argument_group("where they run")
    machines.add_argument("--workers", type=int, help="default: one for each core")
    machines.add_argument("--gpus", type=int, help="load the policy once on each of this many")
    machines.add_argument("--batch-size", type=int, help="default: all the workers that wait")
    machines.add_argument("--ray", metavar="ADDRESS", help="of a Ray cluster, or auto")
    machines.add_argument(
        "--timeout", dest="timeout_s", type=float, help="seconds to wait for an answer (600)"
    )
    parser.add_argument("--videos", type=int, help="how many failures to film (default: 6)")


def _add_serve(parser: argparse.ArgumentParser) -> None:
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


def _add_diagnose(parser: argparse.ArgumentParser) -> None:
    baselines = "copy-last-frame, broken, simulator, altered-physics, ignore-actions"
    parser.add_argument("source", metavar="ID", help="an id, or the folder of a LeRobot dataset")
    parser.add_argument("--model", required=True, help=f"module:attr, or one of {baselines}")
    parser.add_argument("--out", required=True, metavar="DIR")
    parser.add_argument("--against", help="the model to compare with (default: copy-last-frame)")
    parser.add_argument("--rollouts", type=int, help="default: 64")
    parser.add_argument("--horizon", type=int, help="in frames (default: 48)")
    parser.add_argument("--stride", type=int, help="steps a frame (default: the model's, or 1)")
    parser.add_argument("--camera", help="default: the first")
    parser.add_argument("--image-size", type=_size, help="default: 128, or the dataset's")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument("--extras", help="lpips, fvd or both; they need torch")
    parser.add_argument("--export-worldproof", action="store_true", help="into DIR/worldproof")
    _add_filters(parser)
    parser.add_argument("--split", help=_SPLIT_HELP)
    parser.add_argument("--perturb", help=_PERTURB_HELP)
    parser.add_argument("--control-mode", help=_CONTROL_HELP)
    parser.add_argument("--image-orientation", help="LIBERO's: dataset (default), upright or raw")
    parser.add_argument("--renderer", help="auto (default), cpu or gl")
    parser.add_argument("--pack", help=_PACK_HELP)
    parser.add_argument("--workers", type=int, help="default: one for each core")


def _add_dataset_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--perturb", help=_PERTURB_HELP)
    parser.add_argument("--obs-type", help="pixels_agent_pos, pixels or state")
    _add_camera_options(parser)
    parser.add_argument("--depth", action="store_true")
    parser.add_argument("--segmentation", action="store_true")
    parser.add_argument("--lossless", action="store_true", help="keep every bit of the frames")
    parser.add_argument("--workers", type=int, help="default: one for each core")


def _add_filters(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--task-ids", help="such as 0,1,2 or 0-99")
    parser.add_argument("--category", help="such as camera or light,noise")
    parser.add_argument("--difficulty", help="from 1 to 5, such as 4-5")


def _add_picture_options(parser: argparse.ArgumentParser, file_kind: str) -> None:
    parser.add_argument("--out", help=f"the {file_kind} file (default: named after the task)")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument("--pack", help=_PACK_HELP)
    _add_camera_options(parser)


def _add_camera_options(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--image-size", type=_size, help="such as 128, or 240x320 with height first"
    )
    parser.add_argument("--cameras", help="such as wrist or overlook,left (default: all)")
    parser.add_argument("--renderer", help="auto (default), cpu or gl")


def _size(text: str) -> int | list[int]:
    if not re.fullmatch(r"(?i)[\s(\[]*\d+([\s,x*]+\d+)?[\s)\]]*", text):
        raise argparse.ArgumentTypeError(f"cannot read {text!r}; write 128 or 240x320")
    sides = [int(side) for side in re.findall(r"\d+", text)]
    return sides if sides[1:] else sides[0]
