"""What `evaluate` and `stress` do alike before the first episode."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from manipgym._util import choices
from manipgym._util.cores import MAX_WORKERS
from manipgym.evaluation import folder
from manipgym.evaluation.episodes import EpisodeWork
from manipgym.evaluation.imagining import imagined
from manipgym.evaluation.plan import Plan, ids_named
from manipgym.evaluation.settings import Settings
from manipgym.policies.loading import (
    Policy,
    built_in_named,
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
from manipgym.world_models.predictor import load_model

_ATTEMPTS = 3
_ERRORS_IN_A_ROW = 3


def settings_for(
    env_ids: Paths,
    bddl_file: Paths | None,
    policy: str | Policy,
    name: str | None,
    keywords: Mapping[str, Any],
    given: Mapping[str, Any],
) -> Settings:
    """What the policy needs fills the gaps in what the user has given."""
    env_ids = ids_named(ids_for(env_ids, bddl_file, ids_named))
    needs = needs_of(policy, find_id(env_ids[0]).benchmark.family, keywords.get("cameras"))
    wanted = needs.keywords_with(keywords, sized=given["protocol"] is None)
    usual: dict[str, Any] = {"chunk_steps": usual_chunk_steps(policy)}
    if given["protocol"] in (None, needs.protocol):
        usual |= {"protocol": needs.protocol, "seed": needs.seed, "max_steps": needs.max_steps}
    given = usual | {option: value for option, value in given.items() if value is not None}
    return Settings.requested(env_ids, wanted, policy=name or policy_name(policy), **given)


def check_resumable(root: Path, earlier: Settings, new: Settings, *ignored: str) -> None:
    if edited := folder.edited_problems(earlier, new):
        raise ValueError(
            f"{root} holds a run from before a change to {edited}. Undo the change to resume "
            "it, or use another folder."
        )
    if found := folder.differences(earlier, new, ignored):
        raise ValueError(
            f"{root} holds a run with other settings: "
            f"{folder.differences_text(found, 'there', 'now')}. "
            "Repeat its settings to resume it, or use another folder."
        )


@dataclass(frozen=True)
class Resources:
    """Where episodes run. None of it changes a result."""

    workers: int | None
    gpus: int
    batch_size: int | None
    ray: str | None
    timeout_s: float

    def __post_init__(self) -> None:
        choices.between(1, MAX_WORKERS, "workers", 1 if self.workers is None else self.workers)
        choices.between(0, MAX_WORKERS, "gpus", self.gpus)
        choices.at_least(1, "batch_size", 1 if self.batch_size is None else self.batch_size)
        if not 0 < self.timeout_s < math.inf:
            raise ValueError(
                f"The timeout must be a number of seconds above 0, not {self.timeout_s}."
            )

    @contextlib.contextmanager
    def pool(
        self,
        settings: Settings,
        policy: str | Policy,
        plan: Plan,
        most_workers: int,
        world_model: Any = None,
    ) -> Iterator[WorkerPool]:
        env, built_in = settings.env_for(next(iter(plan))), built_in_named(policy)
        if world_model is not None:
            imagined(env, load_model(world_model))  # a wrong one fails now, and only once
        env.prefetch(plan.values())
        size = len(env.action_spec.is_grip)
        shared = SharedPolicy(policy, size, settings.chunk_steps, self.gpus, self.batch_size)
        with backend_at(self.ray, self.gpus) as backend:
            count = max(self.workers or backend.default_workers, 0 if built_in else self.gpus)
            pool = WorkerPool(
                EpisodeWork(settings, built_in, world_model),
                min(count, most_workers),
                backend,
                timeout_s=self.timeout_s,
                attempts=_ATTEMPTS,
                policy=None if built_in else shared,
            )
            with contextlib.closing(pool):
                yield pool


class FaultLog:
    """Writes errors.log, and stops a run in which episode after episode goes wrong."""

    def __init__(self, root: Path) -> None:
        self._path, self._in_a_row = root / "errors.log", 0

    def note(self, attempt: Attempt, fault: Fault) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"{attempt.job}, attempt {attempt.number}: {fault}\n{fault.traceback}\n")

    def count(self, outcome: object) -> None:
        self._in_a_row = self._in_a_row + 1 if isinstance(outcome, Fault) else 0
        if self._in_a_row == _ERRORS_IN_A_ROW:
            raise PoolError(f"{_ERRORS_IN_A_ROW} episodes in a row failed. {outcome}")
