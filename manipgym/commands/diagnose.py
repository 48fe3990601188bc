"""`manipgym diagnose`."""

import argparse
from pathlib import Path
from typing import Any

from manipgym._util.statistics import estimate_text
from manipgym.commands import terminal
from manipgym.diagnostics.run import diagnose


def add_arguments(parser: argparse.ArgumentParser) -> None:
    baselines = "copy-last-frame, broken, simulator, altered-physics, ignore-actions"
    parser.add_argument("source", metavar="ID", help="an id, or the folder of a LeRobot dataset")
    parser.add_argument("--model", required=True, help=f"module:attr, or one of {baselines}")
    parser.add_argument("--out", required=True, metavar="DIR")
    parser.add_argument("--against", help="the model to compare with (default: copy-last-frame)")
    parser.add_argument("--rollouts", type=int, help="default: 64")
    parser.add_argument("--horizon", type=int, help="in frames (default: 48)")
    parser.add_argument("--stride", type=int, help="steps a frame (default: the model's, or 1)")
    parser.add_argument("--camera", help="default: the first")
    parser.add_argument("--image-size", type=terminal.size, help="default: 128, or the dataset's")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument("--extras", help="lpips, fvd or both; they need torch")
    parser.add_argument("--export-worldproof", action="store_true", help="into DIR/worldproof")
    terminal.add_filters(parser)
    parser.add_argument("--split", help=terminal.SPLIT_HELP)
    parser.add_argument("--perturb", help=terminal.PERTURB_HELP)
    parser.add_argument("--control-mode", help=terminal.CONTROL_HELP)
    parser.add_argument("--image-orientation", help="LIBERO's: dataset (default), upright or raw")
    parser.add_argument("--renderer", help="auto (default), cpu or gl")
    parser.add_argument("--pack", help=terminal.PACK_HELP)
    parser.add_argument("--workers", type=int, help="default: one for each core")


def run(**arguments: Any) -> None:
    report = diagnose(**terminal.on_every_core(arguments))
    rows = [["metric", *(model["name"] for model in report["models"])]]
    for name in report["models"][0]["metrics"]:
        estimates = (model["metrics"].get(name, {}).get("summary") for model in report["models"])
        rows.append([name, *map(estimate_text, estimates)])
    terminal.print_table(rows)
    print(f"\n{report['usable_window']['verdict']}\n{Path(arguments['out'], 'report.html')}")
