"""A run's figures, and the reasons why they may not be set beside published ones."""

import itertools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from manipgym._util import choices
from manipgym._util.statistics import bounded_mean
from manipgym.evaluation.folder import FORMAT_VERSION, Record, Run
from manipgym.evaluation.plan import Job, plan_of
from manipgym.evaluation.protocols import departures
from manipgym.registry.ids import CATEGORIES, LIBERO_IDS

Cell = dict[str, Any]
TITLES = {"libero_plus": "LIBERO-plus", "libero": "LIBERO", "ebench": "EBench proxy"}
_VARIANTS = 10_030
_LIBERO_EPISODES_PER_TASK = 50
_SUITES = list(dict.fromkeys(entry.suite for entry in LIBERO_IDS.values()))


def summary_of(run: Run) -> dict[str, Any]:
    records = run.ordered_records()
    finished = [record for record in records if not record["error"]]
    errors = [record for record in records if record["error"]]
    missing = [job for job in run.planned if job.key not in run.records]
    cautions = _cautions(run, finished, len(errors), len(missing))
    return {
        "format_version": FORMAT_VERSION,
        "is_comparable": not cautions,
        "cautions": cautions,
        "planned": len(run.planned),
        "finished": len(finished),
        "errors": errors,
        "missing": gaps(missing),
        "total": cell_of(finished) if finished else None,
        "benchmarks": {
            name: _tables(name, group) for name, group in grouped(finished, benchmark_of).items()
        },
        "seconds": round(run.seconds, 1),
        "settings": run.settings,
    }


def benchmark_of(record: Record) -> str:
    entry = LIBERO_IDS.get(record["env_id"])
    return "ebench" if entry is None else "libero_plus" if entry.perturbed else "libero"


def grouped(records: list[Record], key: Callable[[Record], Any]) -> dict[str, list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[str(key(record))].append(record)
    return dict(groups)


def cell_of(records: list[Record]) -> Cell:
    verdicts = [record["is_success"] for record in records]
    return {
        "episodes": len(records),
        "successes": sum(verdicts),
        "success_rate": bounded_mean(verdicts),
        "score": bounded_mean([record["score"] for record in records]),
    }


def _cells(records: list[Record], field: str) -> dict[str, Cell]:
    groups = grouped(records, lambda record: record[field])
    names = [name for name in CATEGORIES if name in groups] if field == "category" else groups
    return {name: cell_of(groups[name]) for name in names}


def _tables(benchmark: str, records: list[Record]) -> dict[str, Any]:
    if benchmark == "ebench":
        fields = ("track", "split", "axis", "task")
        return {"total": cell_of(records), **{f"by_{f}": _cells(records, f) for f in fields}}
    suites = grouped(records, lambda record: LIBERO_IDS[record["env_id"]].suite)
    suites = {name: suites[name] for name in _SUITES if name in suites}
    if benchmark == "libero":
        by_suite = {name: cell_of(group) for name, group in suites.items()}
        return {"total": cell_of(records), "by_suite": by_suite, "by_task": _cells(records, "task")}
    levels = grouped(records, lambda record: record["difficulty"] or "unknown")
    return _leaderboard_row(records) | {
        "by_suite": {name: _leaderboard_row(group) for name, group in suites.items()},
        "by_difficulty": {name: _leaderboard_row(levels[name]) for name in sorted(levels)},
    }


def _leaderboard_row(records: list[Record]) -> dict[str, Any]:
    """The total pools the episodes, as the leaderboard's does. It is not the columns' mean."""
    return {"total": cell_of(records), "by_category": _cells(records, "category")}


def gaps(jobs: list[Job]) -> list[dict[str, Any]]:
    def place(job: Job) -> tuple[str, str, int]:
        return job.env_id, job.split, job.episode

    return [
        {
            "env_id": env_id,
            "split": split,
            "episode": episode,
            "task_ids": sorted(j.task_id for j in group),
        }
        for (env_id, split, episode), group in itertools.groupby(sorted(jobs, key=place), place)
    ]


def gap_text(gap: dict[str, Any]) -> str:
    place, ids = f"{gap['env_id']} {gap['split']}".strip(), gap["task_ids"]
    count = f" ({len(ids):,} tasks)" if len(ids) > 1 else ""
    return f"{place}, episode {gap['episode']} of task {choices.spans(ids)}{count}"


def _cautions(run: Run, finished: list[Record], errors: int, missing: int) -> list[str]:
    settings, found = run.settings, []
    benchmarks = grouped([job._asdict() for job in run.planned], benchmark_of)
    if "ebench" in benchmarks:
        found.append("These tasks are a MuJoCo proxy of EBench. Their scores are not EBench's.")
    if stand_ins := sum(not record.get("exact_assets", True) for record in finished):
        found.append(f"{stand_ins:,} episodes used stand-ins for LIBERO-plus's asset pack.")
    if settings.get("sample"):
        found.append(
            f"This is an estimate from a stratified sample of {len(run.planned):,} episodes."
        )
    else:
        found += filter(None, (_subset(name, jobs) for name, jobs in benchmarks.items()))
    if missing:
        shard = " This is shard {}/{}.".format(*settings["shard"]) if settings.get("shard") else ""
        found.append(f"{missing:,} of {len(run.planned):,} episodes are missing.{shard}")
    if errors:
        found.append(f"{errors:,} episodes ended in an error, and count neither way.")
    if settings.get("protocol") and (changes := departures(settings)):
        found.append(f"It departs from the {settings['protocol']} protocol: {'; '.join(changes)}.")
    if settings["policy"] == "expert":
        found.append("The expert reads the simulator's true state, and sees no image.")
    return found


def _subset(benchmark: str, jobs: list[Record]) -> str | None:
    tasks = {Job.of(job).key._replace(episode=0, split="") for job in jobs}
    if benchmark == "libero_plus" and len(tasks) < _VARIANTS:
        return f"This is a subset: {len(tasks):,} of LIBERO-plus's {_VARIANTS:,} variants."
    if benchmark == "libero_plus" and len(jobs) > len(tasks):
        return "The leaderboard has one episode of each variant, and this run has more."
    if benchmark == "libero":
        suites = {task.env_id for task in tasks}
        whole = sum(90 if "-90-" in suite else 10 for suite in suites) * _LIBERO_EPISODES_PER_TASK
        if len(jobs) < whole:
            return f"This is a subset: {len(jobs):,} of the usual {whole:,} episodes."
    if benchmark == "ebench":
        whole = len(plan_of(["EBench-Generalist-v0"], sorted({job["split"] for job in jobs}), None))
        if len(jobs) < whole:
            return f"This is a subset: {len(jobs):,} of the {whole:,} episodes of all 26 tasks."
    return None
