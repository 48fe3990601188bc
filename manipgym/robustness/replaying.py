"""The command that plays one of a stress test's episodes again."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from manipgym.evaluation.episodes import Trial
from manipgym.evaluation.folder import Record
from manipgym.evaluation.settings import ENV_KEYWORDS, Settings
from manipgym.policies.arguments import PolicyArgs, read_policy_args
from manipgym.policies.loading import Policy, policy_name
from manipgym.registry.libero.own_files import Paths
from manipgym.registry.libero.own_ids import is_of_files


def replay_words(
    settings: Settings,
    policy: str | Policy,
    policy_args: PolicyArgs | None,
    files: Paths,
    trial: Trial,
    record: Record,
) -> list[str]:
    """An evaluation of its task, whose last episode it is."""
    job = trial.job
    place = _listed(files) if is_of_files(job.env_id) else [job.env_id]
    options = {
        name: getattr(settings, name) for name in ("protocol", "seed", "max_steps", "chunk_steps")
    }
    options |= {name: settings.keywords.get(name) for name in ENV_KEYWORDS}
    options |= {"task_ids": job.task_id, "split": job.env_split, "episodes": job.episode + 1}
    options |= {"perturb": record["perturb"], "out": "replay"}
    words = ["manipgym", "evaluate", *place, "--policy", policy_name(policy)]
    if arguments := read_policy_args(policy_args or {}):
        words += ["--policy-args", *(f"{key}={value}" for key, value in arguments.items())]
    for name, value in options.items():
        if value is not None and value is not False and value != "":
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [_typed(value)])]
    return words


def _listed(paths: Paths) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else list(map(str, paths))


def _typed(value: Any) -> str:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
    return ",".join(map(str, value)) if is_list else str(value)
