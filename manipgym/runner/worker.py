"""A worker's side of the pool."""

import inspect
import pickle
from typing import Any, NamedTuple

from manipgym.envs.episode import versions
from manipgym.policies.client import Request


class Done(NamedTuple):
    result: Any


class EpisodeWorker:
    """Does one job at a time. Work that is a generator, as `playing` is, pauses where it yields."""

    def __init__(self, parents_versions: dict[str, str], pickled: bytes) -> None:
        if versions() != parents_versions:
            raise ValueError(f"A worker has {versions()}. Install the same ones on every node.")
        registrations, self._work = pickle.loads(pickled)
        registrations.repeat()

    def start(self, job: Any) -> Done | Request | None:
        self._running = self._work(job)
        return self.resume(None) if inspect.isgenerator(self._running) else Done(self._running)

    def resume(self, actions: Any) -> Done | Request | None:
        try:
            return self._running.send(actions)
        except StopIteration as end:
            return Done(end.value)
