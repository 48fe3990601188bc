"""EBench's names for sets of episodes, such as `ebench/generalist/test_mini`."""

import re
from collections.abc import Iterable

from manipgym._util import choices
from manipgym.evaluation.plan import Plan, plan_of
from manipgym.registry.ebench.ids import TRACKS, id_of
from manipgym.registry.ebench.splits import SPLITS
from manipgym.registry.selection import tasks

_FIXED_SPLITS = SPLITS[1:]
_WHOLE_TRACK = ["val_train", "val_unseen", "test_mini"]


def plan_for(paths: Iterable[str], version: int = 0) -> Plan:
    plans = (_plan_for(path, version) for path in paths)
    found = {job.key: (job, task) for plan in plans for job, task in plan.items()}
    if not found:
        raise ValueError("A job needs a path, such as ebench/generalist/val_unseen.")
    return dict(found.values())


def _plan_for(path: str, version: int) -> Plan:
    parts = [part for part in re.sub(r"(?i)\.(ya?ml|json)$", "", path.strip()).split("/") if part]
    track, *rest = [part for part in parts if part.lower() != "ebench"] or ["generalist"]
    env_id = id_of(choices.choose(f"track in {path!r}", track, TRACKS), version)
    rest = [part for part in rest if choices.plain(part) != choices.plain(track)]  # its own file
    selected, splits = tasks(env_id), _WHOLE_TRACK
    for part in rest:
        names = [*_FIXED_SPLITS, *dict.fromkeys(n for t in selected for n in (t.subset, t.name))]
        name = choices.choose(f"split, subset or task in {path!r}", part, names)
        if name in _FIXED_SPLITS:
            splits = [name]
        else:
            selected = tuple(task for task in selected if name in (task.subset, task.name))
    return plan_of([env_id], splits, None, task_ids=[task.task_id for task in selected])
