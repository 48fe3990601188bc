"""The interquartile mean, its bootstrap, and the usable window."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from manipgym._util.statistics import Bootstrap, interquartile_mean
from manipgym.diagnostics.findings import comparison
from manipgym.diagnostics.tally import summary_of
from manipgym.diagnostics.usable_window import usable_window

STEPS = np.arange(1, 49)
# worldproof's published curves of copying the last frame.
DROID = np.interp(
    STEPS,
    [1, 3, 6, 12, 18, 24, 28, 36, 47],
    [0.873, 0.797, 0.676, 0.446, 0.35, 0.26, 0.204, 0.192, 0.216],
)
SO_101 = np.array([0.972, 0.923, 0.893, 0.943, 0.92, 0.95])


@pytest.mark.parametrize("count", [1, 3, 4, 9, 64])
def test_the_interquartile_mean_agrees_with_scipy_and_skips_what_is_missing(count):
    values = np.random.default_rng(count).normal(size=(count, 3))
    padded = np.insert(values, [0, count], np.nan, axis=0)
    np.testing.assert_allclose(interquartile_mean(padded), stats.trim_mean(values, 0.25))
    assert np.isnan(interquartile_mean(np.full(3, np.nan)))


def test_every_resample_has_the_same_tasks():
    tasks = np.repeat(["a", "b", "c"], [5, 2, 9])
    bootstrap = Bootstrap(tasks.tolist())
    assert (tasks[bootstrap.resamples] == tasks).all()
    by_task = np.repeat([0.0, 5.0, 9.0], [5, 2, 9])
    stratified, pooled = bootstrap.estimate(by_task), Bootstrap([0] * 16).estimate(by_task)
    assert stratified["high"] - stratified["low"] == 0 < pooled["high"] - pooled["low"]


def test_intervals_cover_the_truth_with_few_rollouts_of_each_task():
    tasks, generator = np.arange(60) // 3, np.random.default_rng(0)
    bootstrap, levels = Bootstrap(tasks.tolist()), np.linspace(-2, 2, 20)
    estimate = bootstrap.estimate(levels[tasks, None] + generator.normal(size=(60, 300)))
    covered = (np.array(estimate["low"]) < 0) & (np.array(estimate["high"]) > 0)
    assert 0.91 < covered.mean() < 0.99


def test_the_first_step_stays_out_of_a_summary():
    assert summary_of(np.array([120.0, 30, np.nan, 34])) == 32


def window_of(curve, rollouts=64, spread=0.08):
    curves = curve + np.random.default_rng(0).normal(0, spread, (rollouts, len(curve)))
    return usable_window(curves, Bootstrap([number % 4 for number in range(rollouts)]))


def test_the_published_droid_curve_gives_about_the_published_window():
    window = window_of(DROID)
    assert (window["first"], window["last"]) == pytest.approx((8, 24), abs=2)
    assert window["floor"] == pytest.approx(0.2, abs=0.02)


def test_a_curve_that_still_falls_is_usable_to_its_end():
    window = window_of(DROID[:16])
    assert (window["last"], window["floor"]) == (16, None)
    assert "longer horizon" in window["verdict"]


@pytest.mark.parametrize(
    ("window", "reason", "advice"),
    [
        (lambda: window_of(SO_101), "ceiling", "larger stride"),
        (lambda: window_of(np.where(STEPS == 1, 0.5, 0.2)), "floor", "smaller stride"),
        (lambda: window_of(np.where(abs(STEPS - 14) < 4, 0.4, 0.2)), "floor", "smaller stride"),
        (lambda: window_of(DROID, rollouts=8, spread=1), "too_uncertain", "more rollouts"),
        (lambda: window_of(DROID, rollouts=2), "too_little_data", "more rollouts"),
        (lambda: window_of(DROID * np.nan), "too_little_data", "show motion"),
    ],
)
def test_a_set_up_that_cannot_rank_says_what_to_change(window, reason, advice):
    window = window()
    assert (window["first"], window["reason"]) == (None, reason)
    assert advice in window["verdict"]


@pytest.mark.parametrize(("present", "better"), [(1, None), (3, None), (4, "first")])
def test_a_few_rollouts_with_a_value_among_many_name_no_winner(present, better):
    def tally(name, level):
        curves = np.full((12, 3), np.nan)
        curves[:present] = level * np.arange(1, present + 1)[:, None]
        return SimpleNamespace(
            predictor=SimpleNamespace(name=name), curves=lambda: {"psnr": curves}
        )

    (result,) = comparison(tally("first", 2), tally("second", 1), Bootstrap([0] * 12)).values()
    assert (result["better"], result["low"] is None) == (better, present == 1)
    assert result["value"] == (present + 1) / 2
