"""Whether the actions can be read back from a model's predicted latents."""

import functools
from collections.abc import Callable

import numpy as np
from scipy import sparse

LEAST_ROLLOUTS = 4
_FEATURES, _FOLDS, _RIDGE = 64, 5, 1.0


def transitions(last_latent: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """(horizon, features): each latent and its change, projected down if they are large."""
    path = np.concatenate([last_latent[None], predicted]).reshape(len(predicted) + 1, -1)
    if path.shape[1] > _FEATURES:
        path = path @ _projection(path.shape[1])
    return np.hstack([path[:-1], np.diff(path, axis=0)]).astype(np.float32)


def recoverability(features: np.ndarray, actions: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """For resamples of the rollouts, R squared at each step of a ridge regression out of fold.

    Both arguments are (rollouts, horizon, numbers).
    """
    folds, errors = np.arange(len(features)) % _FOLDS, np.zeros(actions.shape[:2])
    for fold in np.unique(folds):
        x, y = (
            a[folds != fold].reshape(-1, a.shape[-1]).astype(float) for a in (features, actions)
        )
        mean, scale = x.mean(axis=0), np.where(x.std(axis=0) > 1e-8, x.std(axis=0), 1)
        x = (x - mean) / scale
        weights = np.linalg.solve(x.T @ x + _RIDGE * np.eye(x.shape[1]), x.T @ (y - y.mean(axis=0)))
        guesses = (features[folds == fold] - mean) / scale @ weights + y.mean(axis=0)
        errors[folds == fold] = ((guesses - actions[folds == fold]) ** 2).sum(axis=-1)

    def r_squared(rows: np.ndarray) -> np.ndarray:
        spread = actions[rows].var(axis=1, dtype=float).sum(axis=-1)
        return 1 - errors[rows].mean(axis=1) / np.where(spread > 1e-12, spread, np.nan)

    return r_squared


@functools.lru_cache(maxsize=2)
def _projection(size: int) -> sparse.csr_array:
    """Each number is added to one feature, with a random sign."""
    generator = np.random.RandomState(0)
    places = np.arange(size), generator.randint(_FEATURES, size=size)
    return sparse.csr_array((generator.choice((-1.0, 1.0), size), places), (size, _FEATURES))
