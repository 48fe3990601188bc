"""Version 1's objects come in several shapes, of which training sees only some."""

import collections
import itertools

import numpy as np
import pytest

import manipgym
from manipgym.assets.models.lift2 import FINGER_TRAVEL_M
from manipgym.assets.models.shapes.kinds import KINDS, shapes_of
from manipgym.envs.ebench.instances import items_of, scale_of
from manipgym.registry.ebench.splits import TRAINING_INSTANCES, UNSEEN_INSTANCES
from support.ebench import begin

TASKS = manipgym.tasks("EBench-Generalist-v1")
OBJECTS = [item for task in TASKS for item in task.items if item.role == "object"]
EXAMPLES = {item.prop.kind.name: item for item in OBJECTS if item.prop.kind}
DIRECTIONS = np.random.default_rng(0).normal(size=(3, 300))
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=0)


def outline(prop):
    """How far what is seen of it reaches in each direction, whatever its size."""
    points = np.vstack([part.vertices() for part in prop.parts if part.paint])
    reach = ((points - (points.min(axis=0) + points.max(axis=0)) / 2) @ DIRECTIONS).max(axis=0)
    return reach / reach.mean()


def test_the_commonest_objects_are_of_some_kind():
    counts = collections.Counter(
        item.prop.kind.name if item.prop.kind else item.prop for item in OBJECTS
    )
    assert all(isinstance(kind, str) for kind, _ in counts.most_common(10))
    assert set(EXAMPLES) == set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_shapes_differ_in_outline_and_texture_and_can_be_gripped(kind):
    item = EXAMPLES[kind]
    shapes, widest = shapes_of(item.prop), max(scale_of(item, number) for number in range(8))
    for first, second in itertools.combinations(shapes, 2):
        assert np.abs(outline(first) - outline(second)).max() > 0.05
        patterns = [{part.paint.pattern for part in p.parts if part.paint} for p in (first, second)]
        assert patterns[0] != patterns[1]
    for shape in shapes:
        assert shape.grips or not item.prop.grips
        assert all(widest * grip.width < 2 * FINGER_TRAVEL_M - 0.006 for grip in shape.grips)


def test_training_never_shows_an_unseen_shape():
    def props(instances):
        items = (item for task in TASKS for number in instances for item in items_of(task, number))
        return {item.prop for item in items}

    seen, unseen = props(TRAINING_INSTANCES), props(UNSEEN_INSTANCES)
    for item in (item for item in OBJECTS if item.prop.kind):
        shapes = set(shapes_of(item.prop))
        assert len(shapes & seen) == len(shapes - seen) == len(shapes & unseen - seen) == 2


@pytest.mark.parametrize("version", [0, 1])
def test_only_version_1_builds_its_scenes_from_them(version):
    episodes = [
        begin("apple_to_fruit_bowl", split, 0, version).unwrapped.episode
        for split in ("val_train", "val_unseen")
    ]
    assert len({len(episode.shapes["bowl"].geoms) for episode in episodes}) == 1 + version
