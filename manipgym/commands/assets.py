"""Filling the cache ahead of time, for machines without a network."""

from collections.abc import Iterable

from manipgym.assets.file_set import LIBERO_ASSETS, ROBOT_MODELS
from manipgym.assets.task_data import task_data
from manipgym.envs.libero.pack_policy import PackPolicy
from manipgym.registry.libero.tasks import LiberoTask, difficulty_is_known


def fetch_assets(pack_for: Iterable[LiberoTask] = ()) -> None:
    """Fetch or repair all that tasks need, and from the extended pack what `pack_for` need."""
    task_data()
    difficulty_is_known()
    for file_set in (LIBERO_ASSETS, ROBOT_MODELS):
        if file_set.missing():
            file_set.fetch()
    PackPolicy("official").prefetch(pack_for)
