"""Stopping at a precision, and ranking several runs."""

import numpy as np
import pytest
from scipy import stats

import manipgym
from manipgym._util.statistics import holm_adjusted
from manipgym._util.stopping import is_within, sequential_rate
from manipgym.evaluation import folder
from manipgym.evaluation.ranking import ranked
from manipgym.evaluation.settings import Settings
from support.policies import records_in

RUNS = [40, pytest.param(2000, marks=pytest.mark.sweep)]


def at_least_95(share, runs):
    return share >= 0.95 - 2 * (0.05 * 0.95 / runs) ** 0.5


@pytest.mark.parametrize("runs", RUNS)
@pytest.mark.parametrize(("rate", "planned"), [(0.02, 10_030), (0.5, 10_030), (0.85, 500)])
def test_the_interval_at_the_stop_covers_the_plans_total(rate, planned, runs, record_property):
    generator, verdicts = np.random.default_rng(0), np.arange(planned) < rate * planned
    hits, lengths = 0, []
    for _ in range(runs):
        for played, successes in enumerate(generator.permutation(verdicts).cumsum().tolist(), 1):
            if is_within(found := sequential_rate(successes, played, planned, 0.08), 0.08):
                break
        hits += found["low"] <= verdicts.mean() <= found["high"]
        lengths.append(played)
    record_property("coverage_and_episodes", (hits / runs, np.mean(lengths)))
    assert at_least_95(hits / runs, runs)
    assert max(lengths) < 300


@pytest.mark.parametrize("runs", RUNS)
@pytest.mark.parametrize("rates", [[0.6] * 6, [0.3, 0.6, 0.6, 0.6, 0.62]])
def test_no_pair_is_put_in_a_wrong_order(rates, runs, record_property):
    generator, right, found_the_worst = np.random.default_rng(0), 0, 0
    for _ in range(runs):
        ease = generator.normal(size=200) + generator.normal(size=(len(rates), 200))
        found = ranked(dict(enumerate(ease < 2**0.5 * stats.norm.ppf(rates)[:, None])))
        clear = [pair for pair in found["pairs"] if pair["is_clear"]]
        right += all(rates[pair["better"]] > rates[pair["worse"]] for pair in clear)
        found_the_worst += found["runs"][-1]["best_rank"] == len(rates)
    record_property("right", right / runs)
    assert at_least_95(right / runs, runs)
    assert (found_the_worst > 0.9 * runs) == (rates[0] == 0.3)


def test_holm_by_hand():
    assert holm_adjusted([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.slow
def test_a_run_stops_on_the_same_prefix_with_any_workers_and_resumes_to_it(tmp_path):
    options = {"episodes": 50, "max_steps": 1, "precision": 25, "videos": 0}
    summary = manipgym.evaluate("Libero-Goal-v0", "random", tmp_path, **options)
    records, stored = records_in(tmp_path), tmp_path / "episodes.jsonl"
    assert summary["finished"] == len(records) == 13  # 0.75 ** 13 is the first under 1 / 40
    assert len({record["task_id"] for record in records}) > 5
    assert 0.2 < summary["total"]["success_rate"]["high"] <= 0.25
    assert (summary["missing"], "13 of 500" in summary["cautions"][0]) == ([], True)
    stored.write_text("".join(stored.read_text().splitlines(keepends=True)[::2]))
    manipgym.evaluate("Libero-Goal-v0", "random", tmp_path, workers=2, **options)
    assert records_in(tmp_path) == records


@pytest.mark.parametrize(
    ("options", "message"),
    [({"precision": 0.02}, "in points"), ({"precision": 2, "shard": "1/2"}, "Drop sample")],
)
def test_a_precision_that_cannot_be_meant(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        manipgym.evaluate("Libero-Goal-v0", "random", tmp_path, **options)


def test_three_runs_are_ranked_on_what_they_share(run, tmp_path):
    for name, (solved, played) in {"a": (20, 100), "b": (80, 100), "=c": (78, 90)}.items():
        settings = Settings.requested("Libero-Goal-v0", {}, policy=name, episodes=10)
        made_up = folder.Run(settings, list(settings.plan()))
        for number, job in enumerate(made_up.planned[:played]):
            wins = number < solved
            made_up.records[job] = job._asdict() | {"is_success": wins, "score": float(wins)}
            made_up.records[job] |= {"steps": 9, "error": None, "task": "t"}
        folder.write_run(tmp_path / name, made_up)
    assert "on 90 shared episodes" in run("report a b =c --out all")
    rows = manipgym.report(["a", "b", "=c"])["ranking"]["runs"]
    assert [(row["name"], row["best_rank"], row["worst_rank"]) for row in rows] == [
        *(("b", 1, 2), ("=c", 1, 2), ("a", 3, 3))
    ]
    (table,) = tmp_path.glob("all/tables/ranking*.csv")
    assert table.read_text("utf-8-sig").splitlines()[1].endswith(",1 to 2,'=c")
    assert "holds a run" in run("report a b =c --out a", status=1)
