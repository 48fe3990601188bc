"""Which episodes a request stands for."""

import itertools
from collections import Counter

import pytest

import manipgym
from manipgym._util import choices
from manipgym.commands import parsed
from manipgym.evaluation import plan
from manipgym.evaluation.settings import Settings


@pytest.fixture(scope="module")
def whole():
    return plan.plan_of(plan.ids_named("libero_plus"), [], None)


def test_the_whole_benchmark_visits_each_variant_once_and_each_base_task_in_one_stretch(whole):
    assert len({(task.suite, task.name) for task in whole.values()}) == len(whole) == 10_030
    assert {job.episode for job in whole} == {0}
    stretches = itertools.groupby(whole.values(), lambda task: (task.suite, task.base_name))
    assert len(list(stretches)) == 40


@pytest.mark.parametrize(
    "typed",
    [
        "libero_10,libero_goal",
        ["LIBERO_GOAL", " liberoplus-long "],
        "['libero_goal', 'manipgym:LiberoPlus-Long-v0', 'libero_10']",
    ],
)
def test_names_as_people_type_them(typed):
    assert plan.ids_named(typed) == ["LiberoPlus-Goal-v0", "LiberoPlus-Long-v0"]


def test_our_unperturbed_ids_are_not_taken_for_upstreams_suites():
    assert plan.ids_named("Libero-Goal-v0") == ["Libero-Goal-v0"]
    with pytest.raises(ValueError, match="ambiguous"):
        plan.ids_named("Libero-Goal")


@pytest.mark.parametrize("words", ["0,1,2", "[0, 1, 2]", "0 1 2", "0-2", "0, 1-2", "[ 0, 1, 2 ]"])
def test_lists_that_the_shell_has_split(words):
    line = f"evaluate --task-ids {words} libero_10 --policy random --out 7"
    arguments = parsed(line.split())
    assert choices.integers("task_ids", arguments["task_ids"]) == [0, 1, 2]
    assert (arguments["env_ids"], arguments["out"]) == (["libero_10"], "7")


def test_ids_that_overlap_run_an_episode_once():
    ids = plan.ids_named("LiberoPlus-Goal-Light-v0, libero_goal")
    assert len(plan.plan_of(ids, [], None)) == len(manipgym.tasks("LiberoPlus-Goal-v0"))


@pytest.mark.parametrize(("split", "count"), [(None, 510), ("val_train, VAL-UNSEEN", 284)])
def test_ebenchs_splits(split, count):
    ids = plan.ids_named("generalist")
    assert len(plan.plan_of(ids, plan.splits_named(ids[0], split), None)) == count


def test_the_held_out_split():
    jobs = plan.plan_of(["LiberoPlus-Goal-v0"], ["held_out"], None)
    assert {job.task_id for job in jobs} == set(manipgym.split_tasks("LiberoPlus-Goal-v0").held_out)


@pytest.mark.parametrize("count", [7, 100, 1000, 10_030])
def test_a_sample_keeps_each_kinds_share(whole, count):
    chosen = plan.sampled(whole, count, seed=3)
    assert len(chosen) == count
    for kind in (lambda t: t.category, lambda t: (t.category, t.suite, t.base_name)):
        ours, everything = (Counter(map(kind, each.values())) for each in (chosen, whole))
        assert all(abs(ours[k] - count * n / len(whole)) < 1 for k, n in everything.items())


def test_a_sample_follows_its_seed(whole):
    first, again, other = (set(plan.sampled(whole, 100, seed)) for seed in (0, 0, 1))
    assert first == again
    assert len(first & other) < 10


def test_the_sample_can_change_alone():
    first, other, seeded = (
        Settings.requested("libero_goal", {}, sample=20, protocol="openpi", **given)
        for given in ({}, {"sample_seed": 1}, {"seed": 1})
    )
    assert (first.seed, other.seed, seeded.seed) == (7, 7, 1)
    assert list(first.plan()) != list(other.plan()) == list(seeded.plan())


@pytest.mark.parametrize("first", [0, 1])
def test_shards_counted_from_0_or_1_cover_everything_once(whole, first):
    shards = [plan.read_shard(f"{i}/7") for i in range(first, first + 7)]
    assert sorted(j for shard in shards for j in plan.share_of(list(whole), shard)) == sorted(whole)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"env_ids": "libero_11"}, "Unknown id"),
        ({"env_ids": "libero_10, generalist"}, "different robots"),
        ({"policy": "best"}, "Unknown policy"),
        ({"task_ids": "99999"}, "no task_id 99999"),
        ({"shard": "9/8"}, "such as 3/8"),
        ({"shard": "0/0"}, "such as 3/8"),
        ({"sample_seed": 1}, "Say how large"),
        ({"sample": 5000}, "only 2,519"),
        ({"episodes": 10**6}, "1,000,000 episodes"),
        ({"split": "test"}, "held_out"),
        ({"protocol": "mine"}, "openvla"),
        ({"env_ids": "generalist", "protocol": "openpi"}, "for LIBERO's ids"),
        ({"workers": 0}, "1 or more"),
        ({"timeout_s": 0}, "above 0"),
        ({"image_sise": 3}, "Unknown keyword"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, keywords, message):
    with pytest.raises(ValueError, match=message):
        manipgym.evaluate(
            **{"env_ids": "libero_10", "policy": "random", "out": tmp_path / "out"} | keywords
        )
    assert not list(tmp_path.iterdir())


def test_it_refuses_to_start_without_the_pack(tmp_path, monkeypatch):
    monkeypatch.setenv("MANIPGYM_SOURCES", "mirror")
    monkeypatch.delenv("MANIPGYM_DATA", raising=False)
    with pytest.raises(manipgym.DataError, match=r"2,985 of the selected.*--pack stand-in"):
        manipgym.evaluate("libero_plus", "random", tmp_path)
    assert not list(tmp_path.iterdir())
