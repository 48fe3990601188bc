"""Recorders that are killed, or run out of room, part of the way through."""

import itertools
import os
import pathlib
import signal
import sys

from manipgym.wrappers import RecordEpisodes
from support.families import small_env, wander


def record(root, task_id, seed, steps=3):
    with RecordEpisodes(small_env("libero", task_ids=task_id), root, lossless=True) as env:
        wander(env, steps, seed)


def killed_recordings(folder):
    """For each file that an episode puts in place: one whole episode, and a kill at that file."""
    for survived in itertools.count():
        root = pathlib.Path(folder, str(survived))
        record(root, 7, 0)
        if not (child := os.fork()):
            _die_at(survived)
            record(root, 8, 1, steps=5)
            os._exit(0)
        if os.waitpid(child, 0)[1] == 0:
            return


def _die_at(survived):
    replace, count = pathlib.Path.replace, itertools.count()

    def deadly(path, target):
        if next(count) == survived:
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(path, target)

    pathlib.Path.replace = deadly


def limit_files_to(size_bytes):
    """As a full disk does, for the rest of this process. -1 lifts the limit."""
    import resource

    sys.dont_write_bytecode = True  # Python would store its caches cut short
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, -1))
