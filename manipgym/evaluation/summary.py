"""A run's figures, and the reasons why they may not be set beside published ones."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

from manipgym._util import choices
from manipgym.envs.libero import panda
from manipgym.envs.sim import releases
from manipgym.evaluation.explanation import explanation_of
from manipgym.evaluation.fidelity import under_model
from manipgym.evaluation.folder import FORMAT_VERSION, Record, Run
from manipgym.evaluation.plan import Job
from manipgym.evaluation.precision import Prefix
from manipgym.evaluation.results import cell_of, grouped, results_named
from manipgym.evaluation.settings import Settings
from manipgym.registry.ids import OWNERS
from manipgym.reports.tables import Table


def summary_of(run: Run) -> dict[str, Any]:
    prefix, whole = Prefix(run) if run.settings.precision else None, len(run.planned)
    if prefix and prefix.is_enough():
        run = dataclasses.replace(run, planned=run.planned[: prefix.length])
        run.records = {job.key: run.records[job.key] for job in run.planned}
    records = run.ordered_records()
    finished = [record for record in records if not record["error"]]
    errors = [record for record in records if record["error"]]
    missing = [job for job in run.planned if job.key not in run.records]
    cautions = _cautions(run, finished, len(errors), len(missing), whole)
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "is_comparable": not cautions,
        "cautions": cautions,
        "planned": len(run.planned),
        "finished": len(finished),
        "errors": errors,
        "missing": gaps(missing),
        "total": cell_of(finished) if finished else None,
        "benchmarks": {
            name: results_named(name).figures(group)
            for name, group in grouped(finished, lambda r: _benchmark_name(r["env_id"])).items()
        },
        "explanation": explanation_of(finished),
        "seconds": round(run.seconds, 1),
        "settings": run.settings.stored(),
    }
    if run.settings.world_model and finished:
        summary["world_model"] = under_model(finished)
    if prefix and prefix.rate and len(finished) + len(errors) == prefix.length < whole:
        figures = list(summary["benchmarks"].values())
        for holder in (summary, *figures * (len(figures) == 1)):
            holder["total"]["success_rate"] = prefix.rate
    return summary


def published_tables(summary: dict[str, Any]) -> Iterator[Table]:
    remark = "this run" if summary["is_comparable"] else "this run, not comparable"
    name = f"{summary['settings']['policy']} ({remark})"
    tables = (results_named(b).among_published(f, name) for b, f in summary["benchmarks"].items())
    yield from filter(None, tables)


def result_tables(summary: dict[str, Any]) -> Iterator[Table]:
    for name, figures in summary["benchmarks"].items():
        yield from results_named(name).tables(figures)


def _benchmark_name(env_id: str) -> str:
    """A user's id is never pooled with the benchmark that it builds on."""
    return OWNERS[env_id].name if env_id in OWNERS else env_id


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


def simulation_cautions(settings: Settings, records: list[Record]) -> Iterator[str]:
    """Where the episodes themselves are not the benchmark's."""
    if not releases.is_comparable(settings.mujoco_version):
        yield releases.caveat(settings.mujoco_version)
    names = dict.fromkeys(map(_benchmark_name, settings.ids))
    yield from filter(None, (results_named(name).caveat for name in names))
    if stand_ins := sum(not record.get("exact_assets", True) for record in records):
        yield f"{stand_ins:,} episodes used stand-ins for LIBERO-plus's asset pack."


def _cautions(run: Run, finished: list[Record], errors: int, missing: int, whole: int) -> list[str]:
    settings, groups = run.settings, grouped(run.planned, lambda job: _benchmark_name(job.env_id))
    found: list[str | None] = [*simulation_cautions(settings, finished)]
    if settings.sample:
        found.append(
            f"This is an estimate from a stratified sample of {len(run.planned):,} episodes."
        )
    elif len(run.planned) < whole:
        found.append(
            f"This is an estimate from {len(run.planned):,} of {whole:,} episodes. It stopped once "
            f"the total was known to {settings.precision:g} points, which the total's interval "
            "allows for."
        )
    else:
        found += (results_named(name).shortfall(jobs) for name, jobs in groups.items())
    if missing:
        shard = " This is shard {}/{}.".format(*settings.shard) if settings.shard else ""
        found.append(f"{missing:,} of {len(run.planned):,} episodes are missing.{shard}")
    if errors:
        found.append(f"{errors:,} episodes ended in an error, and count neither way.")
    if settings.protocol and settings.ids[0] in OWNERS and (changes := _departures(settings)):
        found.append(f"It departs from the {settings.protocol} protocol: {'; '.join(changes)}.")
    if settings.has_shared_draws:
        found.append("The manipgym that made this run gave every task the same perturbations.")
    if settings.world_model:
        found.append(f"The policy acted on the frames of the world model {settings.world_model}.")
    if settings.policy == "expert":
        found.append("The expert reads the simulator's true state, and sees no image.")
    return list(filter(None, found))


def _departures(settings: Settings) -> list[str]:
    protocol, stored = settings.rules(settings.ids[0]), settings.stored()
    usual = {**protocol.keywords, "seed": protocol.seed}
    usual |= dict.fromkeys(("max_steps", "perturb", "depth", "segmentation"))
    usual |= {"chunk_steps": protocol.chunk_steps} if protocol.chunk_steps else {}
    found = [
        f"{name} is {stored[name]}" + ("" if value is None else f", not {value}")
        for name, value in usual.items()
        if stored.get(name) not in (value, None)
    ]
    cameras = stored.get("cameras", ()) if stored.get("obs_type") != "state" else ()
    if others := [camera for camera in cameras if camera not in panda.SPEC.cameras]:
        found.append(f"the policy sees through {' and '.join(others)}")
    sees_state = stored.get("obs_type") in ("state", "pixels_state")
    return found + ["the policy sees the true state"] * sees_state
