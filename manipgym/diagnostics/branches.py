"""Metrics on two futures of one moment. Each is in the units of the frames or latents."""

import numpy as np


def counterfactual_divergence(
    predicted: np.ndarray, predicted_branch: np.ndarray, true: np.ndarray, true_branch: np.ndarray
) -> np.ndarray:
    """How wrong the predicted effect of changing the actions is. 0 is perfect."""
    return _mean_distance(predicted_branch - predicted, true_branch.astype(np.float32) - true)


def failure_faithfulness(
    predicted_failure: np.ndarray, success: np.ndarray, failure: np.ndarray
) -> np.ndarray:
    """Negative if the model imagines the success, given the actions that fail."""
    return _mean_distance(predicted_failure, success) - _mean_distance(predicted_failure, failure)


def _mean_distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs(first - second).reshape(len(first), -1).mean(axis=1, dtype=float)
