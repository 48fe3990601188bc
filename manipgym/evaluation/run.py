"""Evaluating a policy: from the user's request to a folder of results."""

import contextlib
import functools
import math
import os
import time
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from manipgym._util import choices
from manipgym._util.cores import MAX_WORKERS
from manipgym.evaluation import EvaluationError, failures, folder, plan, settings
from manipgym.evaluation.folder import Run
from manipgym.evaluation.player import Player
from manipgym.evaluation.reporting import write_report
from manipgym.policies import openpi
from manipgym.policies.host import Policy, PolicyHost, built_in_named, policy_name
from manipgym.registry.selection import Numbers
from manipgym.runner.backends import Place, place_at
from manipgym.runner.pool import Attempt, Crew, Fault, Recipe
from manipgym.runner.remote import InProcess, InThread

_ATTEMPTS = 3
_ERRORS_IN_A_ROW = 3


def evaluate(
    env_ids: str | Iterable[str],
    policy: str | Policy,
    out: str | os.PathLike[str],
    *,
    task_ids: Numbers | None = None,
    category: str | Iterable[str] | None = None,
    difficulty: Numbers | None = None,
    split: str | Iterable[str] | None = None,
    episodes: int | None = None,
    sample: int | None = None,
    shard: str | Sequence[int] | None = None,
    protocol: str | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    chunk_steps: int | None = None,
    name: str | None = None,
    workers: int | None = None,
    gpus: int = 0,
    batch_size: int | None = None,
    ray: str | None = None,
    timeout_s: float = 600.0,
    videos: int = 6,
    **keywords: Any,
) -> dict[str, Any]:
    """Run the episodes that `out` still lacks, write its report, and return `summary.json`.

    docs/evaluation.md describes the arguments. `keywords` go to `gym.make`.
    """
    ids, root = plan.ids_named(env_ids), Path(out).expanduser()
    settings.check_env_keywords(keywords)
    asked = {"episodes": episodes, "sample": sample, "max_steps": max_steps}
    asked |= {"chunk_steps": chunk_steps}
    asked = {k: choices.at_least(1, k, v) for k, v in asked.items() if v is not None}
    asked |= {} if seed is None else {"seed": choices.at_least(0, "seed", seed)}
    _check_resources(workers, gpus, batch_size, timeout_s, videos)
    filters = settings.filter_settings(task_ids, category, difficulty)
    splits = plan.splits_named(ids[0], split)
    planned = plan.plan_of(ids, splits, episodes, **filters)
    wanted = {"ids": ids, "policy": name or policy_name(policy), **filters, "split": splits or None}
    wanted["shard"] = None if shard is None else plan.read_shard(shard)
    if sample:
        wanted["sample_seed"] = asked.get("seed", 0)
        planned = plan.sampled(planned, sample, wanted["sample_seed"])
    if openpi.is_address(policy):
        asked.setdefault("chunk_steps", openpi.CHUNK_STEPS)
    given = {key: value for key, value in keywords.items() if value is not None}
    wanted |= settings.protocol_settings(ids[0], protocol, asked | given)
    earlier = folder.earlier_run(root)
    wanted, action_size = settings.resolved(wanted, planned, earlier.settings if earlier else {})

    with folder.held(root):
        run = _resumed(root, Run(wanted, list(planned)))
        if jobs := run.unfinished():
            settings.fetch_for(wanted, [planned[job] for job in jobs])
            with (
                place_at(ray, gpus) as place,
                contextlib.closing(Crew(timeout_s, batch_size)) as crew,
            ):
                built_in, count = built_in_named(policy), workers or place.default_workers
                host = (PolicyHost, policy, action_size, wanted.get("chunk_steps"))
                policies = [] if built_in else _policy_recipes(host, place, gpus)
                count = min(max(count, len(policies)), len(jobs))
                crew.start(Recipe(place.for_worker, (Player, wanted, built_in)), count, policies)
                _work_through(crew, jobs, root, run, keeps_failures=videos > 0)
        failures.film(root, run, videos)
        summary = write_report(root, run, [root])
    if errors := summary["errors"]:
        text = f"{len(errors)} episodes ended in an error and are not counted. {errors[0]['error']}"
        if not summary["finished"]:
            raise EvaluationError(text)
        warnings.warn(text, stacklevel=2)
    return summary


def _check_resources(
    workers: int | None, gpus: int, batch_size: int | None, timeout_s: float, videos: int
) -> None:
    choices.between(1, MAX_WORKERS, "workers", 1 if workers is None else workers)
    choices.between(0, MAX_WORKERS, "gpus", gpus)
    choices.at_least(1, "batch_size", 1 if batch_size is None else batch_size)
    choices.between(0, failures.MAX_VIDEOS, "videos", videos)
    if not 0 < timeout_s < math.inf:
        raise ValueError(f"The timeout must be a number of seconds above 0, not {timeout_s}.")


def _resumed(root: Path, new: Run) -> Run:
    earlier = folder.earlier_run(root)
    if not earlier or not any(not record["error"] for record in earlier.records.values()):
        run = new  # nothing would be lost, so a first try with a wrong setting binds no one
    elif found := folder.differences(earlier.settings, new.settings):
        raise ValueError(
            f"{root} holds a run with other settings: "
            f"{folder.differences_text(found, 'there', 'now')}. "
            "Repeat its settings to resume it, or use another folder."
        )
    else:
        run = earlier
    folder.write_run(root, run)  # which also drops a line that a kill cut short
    return run


def _policy_recipes(host: tuple[Any, ...], place: Place, gpus: int) -> list[Recipe]:
    if gpus:
        return [Recipe(functools.partial(place.for_gpu, number), host) for number in range(gpus)]
    return [Recipe((lambda: InProcess({})) if isinstance(host[1], str) else InThread, host)]


def _work_through(
    crew: Crew, jobs: list[plan.Job], root: Path, run: Run, *, keeps_failures: bool
) -> None:
    # Episodes that erred before come last, so that they cannot stop a resumed run again.
    for order, job in enumerate(sorted(jobs, key=lambda job: job.key in run.records)):
        crew.submit(Attempt(order, job))
    verdicts = [record["is_success"] for record in run.records.values() if not record["error"]]
    finished, successes, errors_in_a_row = len(verdicts), sum(verdicts), 0
    started, keeper = time.monotonic(), failures.Keeper(root, run)
    bar = tqdm(
        total=finished + len(jobs), initial=finished, unit="episode", smoothing=0, disable=None
    )
    try:
        for _ in jobs:
            job, outcome = _next_settled(crew, root)
            if isinstance(outcome, Fault):
                blank = dict.fromkeys(("is_success", "score", "steps"))
                folder.append_record(root, run, {**job._asdict(), **blank, "error": str(outcome)})
                if (errors_in_a_row := errors_in_a_row + 1) == _ERRORS_IN_A_ROW:
                    raise EvaluationError(f"{_ERRORS_IN_A_ROW} episodes in a row failed. {outcome}")
            else:
                if keeps_failures:
                    keeper.offer(outcome)
                folder.append_record(root, run, outcome.record)
                finished, errors_in_a_row = finished + 1, 0
                successes += outcome.record["is_success"]
                bar.set_postfix_str(f"{successes / finished:.1%} success", refresh=False)
            bar.update()
    except EvaluationError as error:
        raise EvaluationError(
            f"{error}\n{finished:,} finished episodes are kept in {root}; the same command resumes."
        ) from error
    finally:
        bar.close()
        run.seconds += time.monotonic() - started
        folder.write_run(root, run)


def _next_settled(crew: Crew, root: Path) -> tuple[plan.Job, Any]:
    """The next episode that has ended, or has gone wrong too often."""
    while True:
        attempt, outcome = crew.next_outcome()
        if isinstance(outcome, Fault):
            with (root / "errors.log").open("a", encoding="utf-8") as log:
                log.write(
                    f"{attempt.job}, attempt {attempt.number}: {outcome}\n{outcome.traceback}\n"
                )
        if not isinstance(outcome, Fault) or attempt.number == _ATTEMPTS:
            return attempt.job, outcome
        crew.submit(attempt._replace(number=attempt.number + 1))
