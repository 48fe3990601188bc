"""Stressing a policy: from the user's request to a folder of findings."""

import dataclasses
import functools
import json
import os
import shlex
import time
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.choices import Numbers
from manipgym._util.files import write_atomically
from manipgym.envs.options import EvaluationOptions, named_options
from manipgym.evaluation import folder
from manipgym.evaluation.episodes import Trial
from manipgym.evaluation.folder import Record
from manipgym.evaluation.plan import Plan, chance
from manipgym.evaluation.settings import Settings
from manipgym.evaluation.setup import Resources, check_resumable, settings_for
from manipgym.evaluation.summary import simulation_cautions
from manipgym.policies.arguments import PolicyArgs
from manipgym.policies.loading import Policy, configured
from manipgym.registry.libero.own_files import Paths
from manipgym.reports.tables import write_tables
from manipgym.robustness.axes import axes_named
from manipgym.robustness.page import page_of
from manipgym.robustness.replaying import replay_words
from manipgym.robustness.search import Search, starts_wanted
from manipgym.robustness.sentences import axes_table, sentences_of
from manipgym.robustness.trials import FORMAT_VERSION, Trials, actions_file, stored_test

MAX_BUDGET = 100_000
_STORED_STARTS = 50


@named_options()
def stress(
    env_ids: Paths,
    policy: str | Policy,
    out: str | os.PathLike[str],
    *,
    axes: str | Iterable[str] | None = None,
    budget: int | None = None,
    policy_args: PolicyArgs | None = None,
    bddl_file: Paths | None = None,
    task_ids: Numbers | None = None,
    category: str | Iterable[str] | None = None,
    difficulty: Numbers | None = None,
    split: str | Iterable[str] | None = None,
    episodes: int | None = None,
    sample_seed: int | None = None,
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
    **keywords: Unpack[EvaluationOptions],
) -> dict[str, Any]:
    """Find how far each perturbation can go before a policy breaks. The same call resumes.

    docs/stress.md has the axes and the method. The other arguments are those of `evaluate`.

    Args:
        axes: Such as camera_azimuth,displace, or camera for all of its own. By default most.
        budget: The most episodes to play. By default 100, and 50 more for each axis.
        episodes: How many starts of each task it may use. By default as many as it needs.
        sample_seed: Takes the tasks in another order.

    Returns:
        The content of `report.json`.

    Raises:
        EvaluationError: If it cannot go on. Its finished episodes are kept.
    """
    resources, began = Resources(workers, gpus, batch_size, ray, timeout_s), time.monotonic()
    given: dict[str, Any] = {"task_ids": task_ids, "category": category, "difficulty": difficulty}
    given |= {"split": split, "episodes": episodes, "protocol": protocol, "seed": seed}
    given |= {"max_steps": max_steps, "chunk_steps": chunk_steps}
    loaded = configured(policy, policy_args)
    settings = settings_for(env_ids, bddl_file, loaded, name, keywords, given)
    root, plan = Path(out).expanduser(), settings.plan()
    dimensions = settings.env_for(next(iter(plan))).dimensions
    names = axes_named(axes, dimensions)
    budget = 100 + 50 * len(names) if budget is None else budget
    budget = choices.between(14 + 4 * len(names), MAX_BUDGET, "For these axes, budget", budget)
    plan = _starts(settings, plan, budget, choices.at_least(0, "sample_seed", sample_seed or 0))

    with folder.held(root):
        earlier, stored = stored_test(root)
        settings = settings.resolved(plan, earlier)
        if earlier:
            check_resumable(root, earlier, settings, "episodes")
        open_pool = functools.partial(resources.pool, settings, loaded, plan, budget)
        with Trials(root, settings, stored, open_pool, budget) as trials:
            search = Search(list(plan), budget, trials.play)
            found = search.run(names, "prompt" in dimensions)
        examples = _examples(root, search)
        if "combination" in examples:
            files = bddl_file or env_ids
            words = replay_words(settings, policy, policy_args, files, *examples["combination"])
            found["combination"]["command"] = shlex.join(words)
        report = {
            "format_version": FORMAT_VERSION,
            "sentences": list(sentences_of(found)),
            **found,
            "budget": budget,
            "episodes": len(search.records),
            "errors": [record for record in search.records.values() if record["error"]],
            "cautions": list(simulation_cautions(settings, list(search.records.values()))),
            "seconds": round(time.monotonic() - began, 1),
            "settings": settings.stored(),
        }
        write_atomically(root / "report.json", content := json.dumps(report, indent=1).encode())
        write_atomically(root / "report.html", page_of(report, settings, root, examples).encode())
        write_tables(root / "tables", [axes_table(report)])
    if errors := report["errors"]:
        text = f"{len(errors)} episodes ended in an error and are not counted. {errors[0]['error']}"
        warnings.warn(text, stacklevel=2)
    return json.loads(content)


def _starts(settings: Settings, plan: Plan, budget: int, seed: int) -> Plan:
    """Every task's first, then every task's second, and so on."""
    tried, kept = starts_wanted(budget)
    wanted = 2 * tried + kept
    if settings.episodes is None and len(plan) < wanted:
        each = min(-(-wanted // len(set(plan.values()))), _STORED_STARTS)
        plan = dataclasses.replace(settings, episodes=each).plan()
    ordered = sorted(plan, key=lambda job: (job.episode, chance(seed, job.key)))
    return {job: plan[job] for job in ordered[:wanted]}


def _examples(root: Path, search: Search) -> Mapping[str, tuple[Trial, Record]]:
    """A failure at each breaking point."""
    kept = {
        name: next((trial for trial in trials if actions_file(root, trial).exists()), None)
        for name, trials in search.examples.items()
    }
    return {name: (trial, search.records[trial]) for name, trial in kept.items() if trial}
