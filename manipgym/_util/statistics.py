"""Estimates with 95 % intervals. NaN marks a missing value, and None a missing estimate."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

_RESAMPLES, _RESAMPLES_AT_ONCE = 2000, 50
_Z_95 = 1.959963984540054

Estimate = dict[str, Any]
"""`value`, `low` and `high`, as numbers or lists of them."""


def interquartile_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """Without the lowest and the highest quarter, each rounded down."""
    ordered = np.sort(np.moveaxis(values, axis, -1), axis=-1)  # NaN goes last
    counts = (~np.isnan(ordered)).sum(axis=-1, keepdims=True)
    ranks = np.arange(ordered.shape[-1])
    return mean_of_present(
        np.where((ranks >= counts // 4) & (ranks < counts - counts // 4), ordered, np.nan), -1
    )


def mean_of_present(values: np.ndarray, axis: int = 0) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / (~np.isnan(values)).sum(axis)


class Bootstrap:
    """Resamples the rollouts within each stratum, so that every resample has the same tasks.

    Strata of one rollout, which could not vary, are pooled. Estimates of one `Bootstrap` share
    their resamples.
    """

    def __init__(self, strata: Sequence[Hashable], seed: int = 0) -> None:
        sizes, groups = Counter(strata), {}  # type: ignore[var-annotated]
        for row, stratum in enumerate(strata):
            groups.setdefault((stratum,) if sizes[stratum] > 1 else (), []).append(row)
        generator = np.random.default_rng(seed)
        self.resamples = np.hstack(
            [generator.choice(g, (_RESAMPLES, len(g))) for g in groups.values()]
        )
        # Resampling n of n shrinks a variance by (n - 1) / n, which matters in small strata.
        spare = len(strata) - len(groups)
        self._widening = math.sqrt(len(strata) / spare) if spare else math.nan

    def estimate(self, values: np.ndarray, error_rate: float = 0.05) -> Estimate:
        """The interquartile mean over the first axis. A single value gets no interval."""
        estimate = self.estimate_with(
            lambda rows: interquartile_mean(values[rows], axis=1), error_rate
        )
        can_vary = (~np.isnan(values)).sum(axis=0) > 1
        for end in ("low", "high"):
            estimate[end] = plain(np.where(can_vary, np.array(estimate[end], float), np.nan))
        return estimate

    def estimate_with(
        self, statistic: Callable[[np.ndarray], np.ndarray], error_rate: float = 0.05
    ) -> Estimate:
        """`statistic` takes resamples as rows of indices, and gives a result for each."""
        (value,) = statistic(np.arange(self.resamples.shape[1])[None])
        parts = np.split(self.resamples, _RESAMPLES // _RESAMPLES_AT_ONCE)
        results = np.concatenate([statistic(part) for part in parts])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # about steps with no value at all
            ends = np.nanpercentile(results, (50 * error_rate, 100 - 50 * error_rate), axis=0)
            extremes = np.nanmin(results, axis=0), np.nanmax(results, axis=0)
        low, high = np.clip(value + self._widening * (ends - value), *extremes)
        return {"value": plain(value), "low": plain(low), "high": plain(high)}


def bounded_mean(values: Sequence[float]) -> Estimate:
    """Wilson's interval. Scores between 0 and 1 vary less than verdicts, so for them it is wide."""
    mean, weight = math.fsum(values) / len(values), _Z_95**2 / len(values)
    centre = (mean + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * mean * (1 - mean) + weight**2 / 4) / (1 + weight)
    low, high = max(centre - margin, 0.0), min(centre + margin, 1.0)
    return {"value": mean, "low": min(low, mean), "high": max(high, mean)}


def paired_difference(wins: int, losses: int, pairs: int) -> tuple[Estimate, float]:
    """Of two success rates: Agresti and Min's interval, and the p of McNemar's exact test."""
    from scipy.special import bdtr  # slow to import

    count, lead = pairs + 2, wins - losses
    margin = _Z_95 * math.sqrt(wins + losses + 1 - lead**2 / count) / count
    low, high = max(lead / count - margin, -1.0), min(lead / count + margin, 1.0)
    value = lead / pairs
    p_value = min(2 * float(bdtr(min(wins, losses), wins + losses, 0.5)), 1.0)
    return {"value": value, "low": min(low, value), "high": max(high, value)}, p_value


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """For many tests at once, however they depend on each other."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


def rank_ranges(names: Sequence[Any], wins: Sequence[tuple[Any, Any]]) -> dict[Any, dict[str, int]]:
    """The places that each may have, given the pairs in which the first is clearly the better."""
    return {
        name: {
            "best_rank": 1 + sum(worse == name for _, worse in wins),
            "worst_rank": len(names) - sum(better == name for better, _ in wins),
        }
        for name in names
    }


def rank_text(ranks: dict[str, Any]) -> str:
    return " to ".join(dict.fromkeys(str(ranks[end]) for end in ("best_rank", "worst_rank")))


def plain(values: np.ndarray) -> Any:
    """For JSON, which has no NaN."""
    return np.where(np.isfinite(values), np.asarray(values, object), None).tolist()  # type: ignore[call-overload]


def estimate_text(estimate: Estimate | None) -> str:
    if not estimate or estimate["value"] is None:
        return "-"
    value, low, high = (estimate.get(key) for key in ("value", "low", "high"))
    return f"{value:.4g}" + ("" if low is None else f" [{low:.4g}, {high:.4g}]")
