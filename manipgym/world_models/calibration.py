"""Whether the truth falls among a model's samples as often as one more sample would."""

import numpy as np


def rank_shares(futures: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """(horizon, samples + 1): how often the truth has each rank; NaN where nothing varies.

    Ties are spread over their ranks. Values on which all agree say nothing, and are left out.
    """
    samples, horizon = futures.shape[:2]
    shares = np.full((horizon, samples + 1), np.nan)
    for step in range(horizon):
        below, equal = (
            (compare(futures[:, step], truth[step])).sum(axis=0) for compare in (np.less, np.equal)
        )
        below, equal = below[equal < samples], equal[equal < samples]
        if len(below):
            weights = 1 / (equal + 1)
            starts, ends = (
                np.bincount(at, weights, samples + 2) for at in (below, below + equal + 1)
            )
            shares[step] = (starts - ends).cumsum()[:-1] / len(below)
    return shares


def calibration_errors(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """ECE and MCE: the mean and the largest gap between promised and observed coverage."""
    ranks = shares.shape[-1]
    gaps = np.abs(shares.cumsum(axis=-1) - np.arange(1, ranks + 1) / ranks)[..., :-1]
    return gaps.mean(axis=-1), gaps.max(axis=-1)
