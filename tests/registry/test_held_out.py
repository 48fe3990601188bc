from collections import Counter

import pytest

import manipgym

ENV_ID = "LiberoPlus-Spatial-v0"


def test_the_split_is_seeded_disjoint_and_even():
    tasks = manipgym.tasks(ENV_ID)
    train, held_out = split = manipgym.split_tasks(ENV_ID, 0.2, seed=1)
    assert sorted(train + held_out) == list(range(len(tasks)))
    assert len(held_out) == round(0.2 * len(tasks))
    assert split == manipgym.split_tasks(ENV_ID, 0.2, seed=1) != manipgym.split_tasks(ENV_ID, 0.2)
    assert set(held_out) < set(manipgym.split_tasks(ENV_ID, 0.3, seed=1).held_out)
    kept = Counter((tasks[i].category, tasks[i].base_name) for i in held_out)
    for kind, count in Counter((task.category, task.base_name) for task in tasks).items():
        assert abs(kept[kind] - 0.2 * count) < 1.5


def test_filters_and_the_other_family():
    _, held_out = manipgym.split_tasks(ENV_ID, category="light")
    assert {task.category for task in manipgym.tasks(ENV_ID, task_ids=held_out)} == {"light"}
    assert len(manipgym.split_tasks("EBench-Generalist-v0", 0.5).train) == 13


@pytest.mark.parametrize("share", [0.0, 1.0, 20, "0.2", 1e-9, float("nan")])
def test_a_side_may_not_be_empty(share):
    with pytest.raises(ValueError, match="between 0 and 1"):
        manipgym.split_tasks(ENV_ID, share)
