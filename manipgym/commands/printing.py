"""Each command calls one public function and prints its result."""

import json
import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import manipgym
from manipgym._util.cores import core_count
from manipgym._util.statistics import estimate_text
from manipgym.registry.ids import EBENCH_IDS, LIBERO_IDS, canonical_id

# What the table shows of a task, and what JSON adds.
_LIBERO_COLUMNS = (
    ("task_id", "category", "difficulty", "name"),
    ("base_name", "instruction", "needs_pack", "parameters"),
)
_EBENCH_COLUMNS = ("task_id", "subset", "max_steps", "name"), ("track", "control_hz", "instruction")


def list_(env_id: str | None, as_json: bool = False, **filters: Any) -> None:
    rows: list[dict[str, Any]]
    if env_id is not None:
        shown, details = _LIBERO_COLUMNS if canonical_id(env_id) in LIBERO_IDS else _EBENCH_COLUMNS
        columns = shown + details * as_json
        rows = [
            {c: getattr(task, c) for c in columns} for task in manipgym.tasks(env_id, **filters)
        ]
    elif filters:
        raise ValueError(
            "Filters need an id, as in `manipgym list LiberoPlus-Goal-v0 --category light`."
        )
    else:
        rows = [
            {"id": i, "suite": e.suite, "max_episode_steps": e.max_episode_steps}
            for i, e in LIBERO_IDS.items()
        ]
        rows += [{"id": i, "suite": "ebench", "max_episode_steps": None} for i in EBENCH_IDS]
    if as_json:
        print(json.dumps(rows, indent=1))
    else:
        _print_table([list(rows[0]), *(list(row.values()) for row in rows)])


def show(**arguments: Any) -> None:
    _print_fields(manipgym.show(**arguments))


def rollout(**arguments: Any) -> None:
    result = manipgym.rollout(**arguments)
    shown = (
        "task_id",
        "task",
        "instruction",
        "episode_seed",
        "init_state",
        "split",
        "episode",
        "exact_assets",
        "is_success",
        "score",
        "end_reason",
    )
    _print_fields(
        {key: result.info[key] for key in shown if key in result.info}
        | {"steps": result.steps, "video": result.video}
    )


def record(episodes: int = 10, **arguments: Any) -> None:
    result = manipgym.record(episodes=episodes, **_on_every_core(arguments))
    _print_fields(vars(result))
    if result.episodes < episodes:
        raise ValueError(
            f"Only {result.episodes} of {result.attempts} attempts succeeded. Use less noise or "
            "another policy, or leave out --successes-only."
        )


def replay(**arguments: Any) -> None:
    result = manipgym.replay(**_on_every_core(arguments))
    for number, mismatch in result.mismatches.items():
        print(f"episode {number}: {mismatch}")
    if result.mismatches:
        raise ValueError(
            f"{len(result.mismatches)} of {result.episodes} episodes differ from their recording."
        )
    print(f"{result.episodes} of {result.episodes} episodes match their recording, bit for bit.")


def merge(**arguments: Any) -> None:
    _print_fields({"root": arguments["out"], "episodes": manipgym.merge(**arguments)})


def diagnose(**arguments: Any) -> None:
    report = manipgym.diagnose(**_on_every_core(arguments))
    rows = [["metric", *(model["name"] for model in report["models"])]]
    for name in report["models"][0]["metrics"]:
        estimates = (model["metrics"].get(name, {}).get("summary") for model in report["models"])
        rows.append([name, *map(estimate_text, estimates)])
    _print_table(rows)
    print(f"\n{report['usable_window']['verdict']}\n{Path(arguments['out'], 'report.html')}")


def evaluate(**arguments: Any) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ episodes ended in an error")
        summary = manipgym.evaluate(
            **arguments if "ray" in arguments else _on_every_core(arguments)
        )
    _print_summary(summary, arguments["out"])
    if errors := summary["errors"]:
        raise ValueError(
            f"{len(errors)} episodes ended in an error; errors.log has the details, and the same "
            f"command tries them again. {errors[0]['error']}"
        )


def report(folders: list[str], **arguments: Any) -> None:
    summary = manipgym.report(folders, **arguments)
    _print_summary(summary, arguments.get("out") or (None if folders[1:] else folders[0]))


def serve(**arguments: Any) -> None:
    log = logging.getLogger("manipgym.serve")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    manipgym.serve(**arguments)


def _print_summary(summary: dict[str, Any], folder: str | None) -> None:
    from manipgym.evaluation import tables  # imports what `list` can do without
    from manipgym.evaluation.summary import gap_text

    shown = list(tables.result_tables(summary))
    if "comparison" in summary:
        shown.append(tables.comparison_table(summary["comparison"]))
    for table in shown:
        print(table.title)
        _print_table(table.rows)
        print()
    if summary["cautions"]:
        print("NOT COMPARABLE with published results:", *summary["cautions"], sep="\n- ")
    if summary["missing"]:
        print("Missing:", *map(gap_text, summary["missing"]), sep="\n- ")
    print(Path(folder, "report.html") if folder else "Add --out DIR to keep the merged report.")


def _on_every_core(arguments: dict[str, Any]) -> dict[str, Any]:
    return {"workers": core_count()} | arguments


def assets(pack: list[str] | None = None, **filters: Any) -> None:
    from manipgym.commands.doctor import data_report

    if pack is None and filters:
        raise ValueError("Filters choose what to fetch from the pack. Add --pack.")
    suites = [i for i, entry in LIBERO_IDS.items() if entry.perturbed and not entry.category]
    env_ids = [] if pack is None else pack or suites
    if not {canonical_id(env_id) for env_id in env_ids} <= set(LIBERO_IDS):
        raise ValueError("Only LIBERO-plus's ids use the pack. Leave the others out of --pack.")
    manipgym.fetch_assets(
        [task for env_id in env_ids for task in manipgym.tasks(env_id, **filters)]
    )
    _print_fields(data_report())


def doctor() -> None:
    _print_fields(manipgym.doctor())


def _print_fields(fields: Mapping[str, object]) -> None:
    _print_table(list(fields.items()))


def _print_table(rows: Sequence[Sequence[object]]) -> None:
    """One line a row, never wrapped, so that it suits `grep`."""
    rows = [["-" if cell is None else cell for cell in row] for row in rows]
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(
                str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )
