"""The steps over which models can be told apart, from the curve of copying the last frame."""

from typing import Any

import numpy as np

from manipgym.statistics import Bootstrap, interquartile_mean, mean_of_present, plain

CEILING = 2 / 3
"""Above this SSIM on moving pixels, doing nothing is nearly as good as predicting."""
_LEAST_STEPS, _LEAST_ROLLOUTS = 3, 4
_LEAST_FALL = 0.04


def usable_window(curves: np.ndarray, bootstrap: Bootstrap) -> dict[str, Any]:
    """`curves` is (rollouts, horizon). Steps count from 1; without a window, they are None."""
    counts = (~np.isnan(curves)).sum(axis=0)
    curves = np.where(counts >= max(_LEAST_ROLLOUTS, len(curves) / 4), curves, np.nan)
    curve = bootstrap.estimate(curves)
    value, low, high = (np.array(curve[key], float) for key in ("value", "low", "high"))
    result = {
        "curve": curve | {"rollouts": counts.tolist()},
        "first": None,
        "last": None,
        "floor": None,
    }
    measured = np.flatnonzero(~np.isnan(high))
    if len(measured) <= _LEAST_STEPS:
        advice = (
            "Too few steps have enough rollouts with motion. Use more rollouts or a longer horizon."
        )
        return result | _refusal("too_little_data", advice)

    floor = _floor(curves[:, measured], bootstrap)
    is_usable = (high < CEILING) & (low > (-np.inf if floor is None else floor[1]))
    is_usable[0] = False  # the first step is nearly free
    steps = _longest_run(is_usable[measured], measured + 1)
    result["floor"] = floor and plain(np.array(floor[0]))
    if len(steps) < _LEAST_STEPS:
        return result | _why_not(value[measured], floor)
    verdict = f"Models can be told apart from step {steps[0]} to step {steps[-1]}."
    if floor is None:
        verdict += " The curve has not reached its floor, so a longer horizon may show more."
    return result | {"first": steps[0], "last": steps[-1], "reason": "", "verdict": verdict}


def _floor(curves: np.ndarray, bootstrap: Bootstrap) -> tuple[float, float] | None:
    """The last quarter's level and its upper bound, unless it is clearly below the one before."""
    quarter = max(curves.shape[1] // 4, 1)

    def levels(rows: np.ndarray) -> np.ndarray:
        tail = interquartile_mean(curves[:, -2 * quarter :][rows], axis=1)
        before, last = (mean_of_present(half, axis=1) for half in np.hsplit(tail, 2))
        return np.column_stack([last, before - last])

    estimate = bootstrap.estimate_with(levels)
    (level, fall), (_, least_fall), (highest, _) = (
        estimate[key] for key in ("value", "low", "high")
    )
    return None if least_fall > 0 and fall > _LEAST_FALL else (level, highest)


def _longest_run(flags: np.ndarray, steps: np.ndarray) -> list[int]:
    """A single step that falls short between two usable ones does not end a run."""
    chosen = np.flatnonzero(flags)
    runs = np.split(chosen, np.flatnonzero(np.diff(chosen) > 2) + 1)
    return steps[max(runs, key=len)].tolist()


def _why_not(value: np.ndarray, floor: tuple[float, float] | None) -> dict[str, str]:
    is_low = value[1:] < CEILING
    if is_low.sum() < _LEAST_STEPS:
        advice = (
            "Copying the last frame stays near the top. Use a larger stride or a longer horizon."
        )
        return _refusal("ceiling", advice)
    if floor and (is_low & (value[1:] > floor[0] + 0.1)).sum() < _LEAST_STEPS:
        advice = (
            "Copying the last frame is on its floor almost at once. Use a smaller stride or a "
            "camera that moves less."
        )
        return _refusal("floor", advice)
    return _refusal("too_uncertain", "The intervals are too wide. Use more rollouts.")


def _refusal(reason: str, advice: str) -> dict[str, str]:
    return {"reason": reason, "verdict": f"This set-up cannot rank models. {advice}"}
