"""Evaluating a policy: from the user's request to a folder of results."""

import contextlib
import dataclasses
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
from manipgym.envs.options import EvaluationOptions, named_options
from manipgym.evaluation import EvaluationError, failures, folder
from manipgym.evaluation.episodes import error_record
from manipgym.evaluation.folder import Run
from manipgym.evaluation.plan import Job, read_shard
from manipgym.evaluation.precision import Prefix, until_precise
from manipgym.evaluation.reporting import write_report
from manipgym.evaluation.setup import FaultLog, Resources, check_resumable, settings_for
from manipgym.policies.arguments import PolicyArgs
from manipgym.policies.loading import (
    Policy,
    configured,
)
from manipgym.registry.libero.own_files import Paths
from manipgym.runner.pool import WorkerPool
from manipgym.runner.remote import Fault, PoolError
from manipgym.world_models.predictor import name_of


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
    precision: float | None = None,
    shard: str | Sequence[int] | None = None,
    protocol: str | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    chunk_steps: int | None = None,
    world_model: Any = None,
    name: str | None = None,
    workers: int | None = None,
    gpus: int = 0,
    batch_size: int | None = None,
    ray: str | None = None,
    timeout_s: float = 600.0,
    videos: int = 9,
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
        task_ids, category, difficulty: Filters on each id, as for `tasks`. On EBench's -v1 ids,
            `category` plays each episode under each of its dimensions, or under "all" seven.
        split: EBench's splits ("test_mini" by default), or LIBERO's "train" or "held_out".
        episodes: How many of each task. By default 1 for LIBERO, and the whole split for EBench.
        sample: Play only this many episodes, in which each kind of task keeps its share.
        sample_seed: Draws another sample or order, and no more. By default `seed`, or 0.
        precision: Play in a shuffled order, and stop once the total is known to so many points.
        shard: "i/n", to play one of n parts. `report` merges them.
        protocol: Which script to follow on LIBERO: "openvla" (default), "openpi", "lerobot" or
            "vla-eval".
        seed: In place of the protocol's seed for each task's first episode.
        max_steps: In place of the protocol's step limit.
        chunk_steps: How many actions of each chunk are executed.
        world_model: One as for `diagnose`. The policy then acts on its frames, while the simulator
            follows and judges.
        name: What the policy is called in reports, and recognised by when resuming.
        workers: How many processes step envs. By default one, or one for each CPU of Ray's.
        gpus: Load the policy once on each of this many.
        batch_size: The most observations that the policy is given at once.
        ray: The address of a Ray cluster to run on, or "auto".
        timeout_s: How long a worker or the policy may stay silent.
        videos: How many failures to film, first one of each kind.
        **keywords: For the env, in place of the protocol's.

    Returns:
        The content of `summary.json`.

    Raises:
        EvaluationError: If the run cannot go on. Its finished episodes are kept.
    """
    resources = Resources(workers, gpus, batch_size, ray, timeout_s)
    choices.between(0, failures.MAX_VIDEOS, "videos", videos)
    policy = configured(policy, policy_args)
    given: dict[str, Any] = {"task_ids": task_ids, "category": category, "difficulty": difficulty}
    given |= {"split": split, "episodes": episodes, "sample": sample, "sample_seed": sample_seed}
    given |= {"precision": precision, "shard": None if shard is None else read_shard(shard)}
    given |= {
        "protocol": protocol,
        "seed": seed,
        "max_steps": max_steps,
        "chunk_steps": chunk_steps,
    }
    given |= {"world_model": None if world_model is None else name_of(world_model)}
    settings = settings_for(env_ids, bddl_file, policy, name, keywords, given)
    root, plan = Path(out).expanduser(), settings.plan()
    earlier = _binding_run(root)
    settings = settings.resolved(plan, earlier.settings if earlier else None)

    with folder.held(root):
        run = _resumed(root, Run(settings, list(plan)))
        if (jobs := run.unfinished()) and not (precision and Prefix(run).is_enough()):
            left = {job: plan[job] for job in jobs}
            with resources.pool(settings, policy, left, len(jobs), world_model) as pool:
                _work_through(pool, jobs, root, run, keeps_failures=videos > 0)
        failures.film(root, run, videos)
        summary = write_report(root, run, [root])
    if errors := summary["errors"]:
        text = f"{len(errors)} episodes ended in an error and are not counted. {errors[0]['error']}"
        if not summary["finished"]:
            raise EvaluationError(text)
        warnings.warn(text, stacklevel=2)
    return summary


def _binding_run(root: Path) -> Run | None:
    """A first try that has finished no episode, perhaps for a wrong setting, binds no one."""
    run = folder.earlier_run(root)
    return run if run and any(not record["error"] for record in run.records.values()) else None


def _resumed(root: Path, new: Run) -> Run:
    run = new
    if earlier := _binding_run(root):
        check_resumable(root, earlier.settings, new.settings)
        run = dataclasses.replace(earlier, settings=new.settings)
    if run.settings.precision:  # its errors are gaps in the prefix, to be filled in their turn
        run.records = {key: record for key, record in run.records.items() if not record["error"]}
    folder.write_run(root, run)  # which also drops a line that a kill cut short
    return run


def _work_through(
    pool: WorkerPool, jobs: list[Job], root: Path, run: Run, *, keeps_failures: bool
) -> None:
    # Episodes that erred before come last, so that they cannot stop a resumed run again.
    jobs = sorted(jobs, key=lambda job: job.key in run.records)
    verdicts = [record["is_success"] for record in run.records.values() if not record["error"]]
    finished, successes, faults = len(verdicts), sum(verdicts), FaultLog(root)
    is_sequential = bool(run.settings.precision)
    started, keeper = time.monotonic(), failures.Keeper(root, run)
    bar = tqdm(
        total=finished + len(jobs), initial=finished, unit="episode", smoothing=0, disable=None
    )
    try:
        outcomes = pool.outcomes(jobs, faults.note)
        for job, outcome in until_precise(run, jobs, outcomes) if is_sequential else outcomes:
            if isinstance(outcome, Fault):
                folder.append_record(root, run, error_record(job, outcome))
            else:
                if keeps_failures:
                    keeper.offer(outcome)
                folder.append_record(root, run, outcome.record)
                finished, successes = finished + 1, successes + outcome.record["is_success"]
                bar.set_postfix_str(f"{successes / finished:.1%} success", refresh=False)
            faults.count(outcome)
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
