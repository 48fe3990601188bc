"""The steps over which models can be told apart, from the curve of copying the last frame."""

from typing import Any

import numpy as np

from manipgym._util.statistics import Bootstrap, interquartile_mean, mean_of_present

CEILING = 2 / 3
"""Above this SSIM on moving pixels, doing nothing is nearly as good as predicting."""
_LEAST_STEPS, _LEAST_MEASURED_STEPS, _LEAST_ROLLOUTS = 2, 4, 4
_LEAST_FALL, _WIDE_MARGIN = 0.04, 0.15


def usable_window(curves: np.ndarray, bootstrap: Bootstrap) -> dict[str, Any]:
    """`curves` is (rollouts, horizon). Steps count from 1; without a window, they are None."""
    counts = (~np.isnan(curves)).sum(axis=0)
    curves = np.where(counts >= max(_LEAST_ROLLOUTS, len(curves) / 4), curves, np.nan)
    curve = bootstrap.estimate(curves) | {"rollouts": counts.tolist()}
    result: dict[str, Any] = {"curve": curve, "first": None, "last": None, "floor": None}
    measured = np.flatnonzero([high is not None for high in curve["high"]])
    if len(measured) < _LEAST_MEASURED_STEPS:
        advice = "Too few steps show motion in enough rollouts. Use more rollouts, or more steps."
        return result | _refusal("too_little_data", advice)

    value, high = (np.array(curve[key], float)[measured] for key in ("value", "high"))
    floor, least_heights = _floor(curves[:, measured], bootstrap)
    is_free = measured == 0
    # A later rise, as when the arm comes back to where it was, opens no new window.
    is_on_floor = least_heights <= 0
    has_landed = np.cumsum(is_on_floor & np.append(is_on_floor[1:], True)) > 0
    steps = _longest_run((high < CEILING) & ~(is_on_floor | has_landed | is_free), measured + 1)
    result["floor"] = floor
    if len(steps) < _LEAST_STEPS:
        return result | _why_not(value[~is_free], floor, np.mean(high - value) > _WIDE_MARGIN)
    verdict = f"Models can be told apart from step {steps[0]} to step {steps[-1]}."
    if floor is None:
        verdict += " The curve has not reached its floor, so a longer horizon may show more."
    return result | {"first": steps[0], "last": steps[-1], "reason": "", "verdict": verdict}


def _floor(curves: np.ndarray, bootstrap: Bootstrap) -> tuple[float | None, np.ndarray]:
    """The last quarter's level, unless it still falls, and by how much each step clears it."""
    quarter = curves.shape[1] // 4

    def heights(rows: np.ndarray) -> np.ndarray:
        """Each step's, then that of the quarter before the last, then the floor's own."""
        curve = interquartile_mean(curves[rows], axis=1)
        before, last = (mean_of_present(part, 1) for part in np.hsplit(curve[:, -2 * quarter :], 2))
        return np.column_stack([curve - last[:, None], before - last, last])

    estimate = bootstrap.estimate_with(heights)
    (*_, fall, level), (*least_heights, least_fall, _) = estimate["value"], estimate["low"]
    if least_fall > 0 and fall > _LEAST_FALL:
        return None, np.full(curves.shape[1], np.inf)
    return level, np.array(least_heights) - _LEAST_FALL / 2


def _longest_run(flags: np.ndarray, steps: np.ndarray) -> list[int]:
    """A single step that falls short between two usable ones does not end a run."""
    chosen = np.flatnonzero(flags)
    runs = np.split(chosen, np.flatnonzero(np.diff(chosen) > 2) + 1)
    return steps[max(runs, key=len)].tolist()


def _why_not(value: np.ndarray, floor: float | None, is_vague: bool) -> dict[str, str]:
    is_low = value < CEILING
    vagueness = _refusal("too_uncertain", "The intervals are too wide. Use more rollouts.")
    if is_vague:
        return vagueness
    if is_low.sum() < _LEAST_STEPS:
        advice = (
            "Copying the last frame stays near the top. Use a larger stride or a longer horizon."
        )
        return _refusal("ceiling", advice)
    if (
        floor is not None
        and (is_low & np.minimum.accumulate(value > floor + 0.1)).sum() < _LEAST_STEPS
    ):
        advice = (
            "Copying the last frame is on its floor almost at once. Use a smaller stride, or "
            "a camera that moves less."
        )
        return _refusal("floor", advice)
    return vagueness


def _refusal(reason: str, advice: str) -> dict[str, str]:
    return {"reason": reason, "verdict": f"This set-up cannot rank models. {advice}"}
