"""The registry against the counts and tables that LIBERO-plus publishes."""

import json
from collections import Counter

import gymnasium as gym
import pytest

import manipgym
from manipgym.registry.libero.ids import CATEGORIES, LIBERO_IDS
from support.envs import BASE_IDS, VARIANT_IDS
from support.shared import CLASSIFICATION, needs_classification

# For Spatial, Object, Goal and Long.
COUNTS = {
    "camera": (376, 396, 408, 419),
    "robot": (350, 398, 409, 393),
    "language": (390, 354, 410, 383),
    "light": (292, 297, 279, 274),
    "background": (258, 248, 281, 289),
    "noise": (351, 422, 379, 449),
    "layout": (385, 403, 425, 312),
}


def all_variants():
    return [task for env_id in VARIANT_IDS.values() for task in manipgym.tasks(env_id)]


def test_suites():
    suites = [manipgym.tasks(env_id) for env_id in VARIANT_IDS.values()]
    assert [len(tasks) for tasks in suites] == [2402, 2518, 2591, 2519]
    assert [sum(task.needs_pack for task in tasks) for tasks in suites] == [758, 691, 800, 736]
    for tasks in suites:
        assert [task.task_id for task in tasks] == list(range(len(tasks)))
    assert [len(manipgym.tasks(env_id)) for env_id in BASE_IDS.values()] == [10, 10, 10, 10, 90]
    assert [gym.spec(env_id).max_episode_steps for env_id in BASE_IDS.values()] == [
        *(280, 280, 300, 520, 400)
    ]
    assert len(LIBERO_IDS) == 37


@pytest.mark.parametrize("category", COUNTS)
def test_a_dimension_keeps_its_suites_task_ids(category):
    for env_id, count in zip(VARIANT_IDS.values(), COUNTS[category], strict=True):
        tasks = manipgym.tasks(env_id.replace("-v0", f"-{category.title()}-v0"))
        assert len(tasks) == count
        assert tasks == manipgym.tasks(env_id, category=CATEGORIES[category])


def test_each_variant_has_exactly_one_perturbation():
    for task in all_variants():
        assert sum(getattr(task, name) is not None for name in CATEGORIES) == 1
        assert task.parameters


def test_parameters():
    tasks = all_variants()
    families = Counter(task.noise.family for task in tasks if task.noise)
    assert families == {
        "motion_blur": 336,
        "gaussian_blur": 341,
        "zoom_blur": 288,
        "fog": 272,
        "glass_blur": 364,
    }
    assert len({task.camera for task in tasks if task.camera}) == 450
    bands = Counter(round(10 * task.robot.joint_distance_rad) for task in tasks if task.robot)
    assert bands == {1: 156, 2: 307, 3: 350, 4: 366, 5: 371}
    distractors = Counter(len(task.layout.distractors) for task in tasks if task.layout)
    assert distractors == {0: 696, 1: 106, 2: 151, 3: 180, 4: 185, 5: 207}
    assert sum(bool(task.background and not task.needs_pack) for task in tasks) == 62


@pytest.mark.parametrize("typed", ["liberoplus-goal", " manipgym:LiberoPlus_Goal_v0 "])
def test_ids_as_people_type_them(typed):
    assert manipgym.tasks(typed) == manipgym.tasks("LiberoPlus-Goal-v0")


def test_an_unknown_id_names_the_nearest():
    with pytest.raises(ValueError, match=r"nearest are 'LiberoPlus-Spatial-v0'"):
        manipgym.tasks("LiberoPlus-Spacial-v0")


@needs_classification
def test_categories_and_difficulty_equal_upstreams_table(monkeypatch):
    monkeypatch.setenv("MANIPGYM_DATA", str(CLASSIFICATION.parent))
    for suite, rows in json.loads(CLASSIFICATION.read_text()).items():
        ours = [
            (task.task_id + 1, task.name, CATEGORIES[task.category], task.difficulty or None)
            for task in manipgym.tasks(VARIANT_IDS[suite])
        ]
        assert ours == [(r["id"], r["name"], r["category"], r["difficulty_level"]) for r in rows]
    assert sum(len(manipgym.tasks(i, difficulty="4-5")) for i in VARIANT_IDS.values()) == 3969
    with pytest.raises(ValueError, match="Their levels are 1-5"):
        manipgym.tasks("LiberoPlus-Spatial-v0", difficulty=0)
