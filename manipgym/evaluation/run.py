"""Evaluating a policy: from the user's request to a folder of results."""

import contextlib
import dataclasses
import math
import os
import time
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm
from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym._util.cores import MAX_WORKERS
from manipgym.envs.options import EvaluationOptions, named_options
from manipgym.evaluation import EvaluationError, failures, folder
from manipgym.evaluation.episodes import EpisodeWork
from manipgym.evaluation.folder import Run
from manipgym.evaluation.plan import Job, ids_named, read_shard
from manipgym.evaluation.reporting import write_report
from manipgym.evaluation.settings import Settings
from manipgym.policies.arguments import PolicyArgs
from manipgym.policies.loading import (
    Policy,
    built_in_named,
    configured,
    needs_of,
    policy_name,
    usual_chunk_steps,
)
from manipgym.registry.ids import find_id
from manipgym.registry.libero.own_files import Paths
from manipgym.registry.libero.own_ids import ids_for
from manipgym.runner.backends import backend_at
from manipgym.runner.batching import SharedPolicy
from manipgym.runner.pool import Attempt, WorkerPool
from manipgym.runner.remote import Fault, PoolError

_ATTEMPTS = 3
_ERRORS_IN_A_ROW = 3


@named_options()
def evaluate(
    env_ids: Paths,
    policy: str | Policy,
    out: str | os.PathLike[str],
    *,
    policy_args: PolicyArgs | None = None,
    bddl_file: Paths | None = None,
    task_ids: Numbers | None = None,
    category: str | Iterable[str] | None = None,
    difficulty: Numbers | None = None,
    split: str | Iterable[str] | None = None,
    episodes: int | None = None,
    sample: int | None = None,
    sample_seed: int | None = None,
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
    **keywords: Unpack[EvaluationOptions],
) -> dict[str, Any]:
    """Run a policy through a benchmark, and write its report. The same call resumes a stopped run.

    docs/evaluation.md has the protocols, the handling of faults and the files that are written.

    Args:
        env_ids: Ids, or names such as "libero_spatial" and "libero_plus". Or your own BDDL files
            or folders of them, as in docs/own_problems.md.
        policy: "expert", "random", "module:attr", "lerobot:PATH", "vla-eval://host:port" or
            "ws://host:port"; in Python, also the policy.
        out: The run's folder.
        policy_args: Keyword arguments for the policy's class or function, such as seed=3.
        bddl_file: Such files in place of one id's tasks, with its camera and step limit.
        task_ids, category, difficulty: Filters on each id, as for `tasks`.
        split: EBench's splits ("test_mini" by default), or LIBERO's "train" or "held_out".
        episodes: How many of each task. By default 1 for LIBERO, and the whole split for EBench.
        sample: Play only this many episodes, in which each kind of task keeps its share.
        sample_seed: Draws another sample, and changes nothing else. By default `seed`, or 0.
        shard: "i/n", to play one of n parts. `report` merges them.
        protocol: Which script to follow on LIBERO: "openvla" (default), "openpi", "lerobot" or
            "vla-eval".
        seed: In place of the protocol's seed for each task's first episode.
        max_steps: In place of the protocol's step limit.
        chunk_steps: How many actions of each chunk are executed.
        name: What the policy is called in reports, and recognised by when resuming.
        workers: How many processes step envs. By default one, or one for each CPU of Ray's.
        gpus: Load the policy once on each of this many.
        batch_size: The most observations that the policy is given at once.
        ray: The address of a Ray cluster to run on, or "auto".
        timeout_s: How long a worker or the policy may stay silent.
        videos: How many failures to film.
        **keywords: For the env, in place of the protocol's.

    Returns:
        The content of `summary.json`.

    Raises:
        EvaluationError: If the run cannot go on. Its finished episodes are kept.
    """
    _check_resources(workers, gpus, batch_size, timeout_s, videos)
    policy = configured(policy, policy_args)
    env_ids = ids_named(ids_for(env_ids, bddl_file, ids_named))
    needs = needs_of(policy, find_id(env_ids[0]).benchmark.family, keywords.get("cameras"))
    wanted = needs.keywords_with(keywords, sized=protocol is None)
    if protocol in (None, needs.protocol):
        protocol, seed = needs.protocol, needs.seed if seed is None else seed
        max_steps = needs.max_steps if max_steps is None else max_steps
    settings = Settings.requested(
        env_ids,
        wanted,
        policy=name or policy_name(policy),
        shard=None if shard is None else read_shard(shard),
        chunk_steps=usual_chunk_steps(policy) if chunk_steps is None else chunk_steps,
        **{"task_ids": task_ids, "category": category, "difficulty": difficulty, "split": split},
        **{"episodes": episodes, "sample": sample, "protocol": protocol, "seed": seed},
        max_steps=max_steps,
        sample_seed=sample_seed,
    )
    root, plan, built_in = Path(out).expanduser(), settings.plan(), built_in_named(policy)
    earlier = _binding_run(root)
    settings = settings.resolved(plan, earlier.settings if earlier else None)

    with folder.held(root):
        run = _resumed(root, Run(settings, list(plan)))
        if jobs := run.unfinished():
            env = settings.env_for(jobs[0])
            env.prefetch(plan[job] for job in jobs)
            size = len(env.action_spec.is_grip)
            shared = SharedPolicy(policy, size, settings.chunk_steps, gpus, batch_size)
            with backend_at(ray, gpus) as backend:
                count = max(workers or backend.default_workers, 0 if built_in else gpus)
                pool = WorkerPool(
                    EpisodeWork(settings, built_in),
                    min(count, len(jobs)),
                    backend,
                    timeout_s=timeout_s,
                    attempts=_ATTEMPTS,
                    policy=None if built_in else shared,
                )
                with contextlib.closing(pool):
                    _work_through(pool, jobs, root, run, keeps_failures=videos > 0)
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


def _binding_run(root: Path) -> Run | None:
    """A first try that has finished no episode, perhaps for a wrong setting, binds no one."""
    run = folder.earlier_run(root)
    return run if run and any(not record["error"] for record in run.records.values()) else None


def _resumed(root: Path, new: Run) -> Run:
    if not (earlier := _binding_run(root)):
        run = new
    elif edited := folder.edited_problems(earlier.settings, new.settings):
        raise ValueError(
            f"{root} holds a run from before a change to {edited}. Undo the change to resume "
            "it, or use another folder."
        )
    elif found := folder.differences(earlier.settings, new.settings):
        raise ValueError(
            f"{root} holds a run with other settings: "
            f"{folder.differences_text(found, 'there', 'now')}. "
            "Repeat its settings to resume it, or use another folder."
        )
    else:
        run = dataclasses.replace(earlier, settings=new.settings)
    folder.write_run(root, run)  # which also drops a line that a kill cut short
    return run


def _work_through(
    pool: WorkerPool, jobs: list[Job], root: Path, run: Run, *, keeps_failures: bool
) -> None:
    def log(attempt: Attempt, fault: Fault) -> None:
        with (root / "errors.log").open("a", encoding="utf-8") as file:
            file.write(f"{attempt.job}, attempt {attempt.number}: {fault}\n{fault.traceback}\n")

    # Episodes that erred before come last, so that they cannot stop a resumed run again.
    jobs = sorted(jobs, key=lambda job: job.key in run.records)
    verdicts = [record["is_success"] for record in run.records.values() if not record["error"]]
    finished, successes, errors_in_a_row = len(verdicts), sum(verdicts), 0
    started, keeper = time.monotonic(), failures.Keeper(root, run)
    bar = tqdm(
        total=finished + len(jobs), initial=finished, unit="episode", smoothing=0, disable=None
    )
    try:
        for job, outcome in pool.outcomes(jobs, log):
            if isinstance(outcome, Fault):
                blank = dict.fromkeys(("is_success", "score", "steps"))
                folder.append_record(root, run, {**job._asdict(), **blank, "error": str(outcome)})
                if (errors_in_a_row := errors_in_a_row + 1) == _ERRORS_IN_A_ROW:
                    raise PoolError(f"{_ERRORS_IN_A_ROW} episodes in a row failed. {outcome}")
            else:
                if keeps_failures:
                    keeper.offer(outcome)
                folder.append_record(root, run, outcome.record)
                finished, errors_in_a_row = finished + 1, 0
                successes += outcome.record["is_success"]
                bar.set_postfix_str(f"{successes / finished:.1%} success", refresh=False)
            bar.update()
    except PoolError as error:
        raise EvaluationError(
            f"{error}\n{finished:,} finished episodes are kept in {root}; the same command resumes."
        ) from error
    finally:
        bar.close()
        run.seconds += time.monotonic() - started
        with contextlib.suppress(OSError):  # it only sorts what is stored, and adds the time
            folder.write_run(root, run)
