"""The statistics that LeRobot normalises with, gathered in bounded memory."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from manipgym._util.files import replacing
from manipgym.datasets.tables import Batch

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_SAMPLE_ROWS = 4096
_HISTOGRAM_SIDE = 64
_GOLDEN_RATIO_64 = np.uint64(0x9E3779B97F4A7C15)

Summary = dict[str, dict[str, list]]


class Statistics:
    """Moments and extremes are exact. Quantiles are of an even sample of all the rows.

    The mean of the episodes' quantiles, which LeRobot takes, would lie too near the middle.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        self._arrays = dict(arrays or {})

    @classmethod
    def load(cls, path: Path) -> "Statistics":
        with np.load(path) as arrays:
            return cls(arrays)

    def save(self, path: Path) -> None:
        with replacing(path, durably=True) as partial, partial.open("wb") as file:
            np.savez(file, **self._arrays)  # type: ignore[arg-type]

    def add_rows(self, batch: Batch) -> None:
        ranks = self._extended("ranks", batch["index"].astype(np.uint64) * _GOLDEN_RATIO_64)
        kept = np.argsort(ranks)[:_SAMPLE_ROWS]
        self._arrays["ranks"] = ranks[kept]
        for key, column in batch.items():
            if column.ndim <= 2:
                values = column.reshape(len(column), -1).astype(float)
                sample = self._extended(f"sample/{key}", values.astype(np.float32))
                self._arrays[f"sample/{key}"] = sample[kept]
                self._add_moments(f"moments/{key}", values)

    def add_histogram(self, key: str, counts: np.ndarray) -> None:
        self._arrays[f"histogram/{key}"] = self._arrays.get(f"histogram/{key}", 0) + counts

    def summary(self) -> Summary:
        summary, count = {}, int(self._arrays["moments/index"][0, 0])
        for name, array in self._arrays.items():
            kind, _, key = name.partition("/")
            if kind == "moments":
                _, mean, squares, low, high = array
                quantiles = np.quantile(self._arrays[f"sample/{key}"], [*_QUANTILES.values()], 0)
                figures = np.array([low, high, mean, np.sqrt(squares / count), *quantiles])
            elif kind == "histogram":
                figures = np.transpose([_figures_of(counts) for counts in array])[..., None, None]
            else:
                continue
            names = ("min", "max", "mean", "std", *_QUANTILES)
            summary[key] = dict(zip(names, figures.tolist(), strict=True)) | {"count": [count]}
        return summary

    def _extended(self, name: str, more: np.ndarray) -> np.ndarray:
        return np.concatenate([self._arrays.get(name, more[:0]), more])

    def _add_moments(self, name: str, values: np.ndarray) -> None:
        """Rows: the count, mean, sum of squared deviations, minimum and maximum."""
        empty = np.outer([0, 0, 0, np.inf, -np.inf], np.ones(values.shape[1]))
        count, mean, squares, low, high = self._arrays.get(name, empty)
        shift, total = values.mean(axis=0) - mean, count + len(values)
        self._arrays[name] = np.array(
            [
                total,
                mean + shift * len(values) / total,
                squares + len(values) * (values.var(axis=0) + shift**2 * count / total),
                np.minimum(low, values.min(axis=0)),
                np.maximum(high, values.max(axis=0)),
            ]
        )


def histogram_of(image: np.ndarray) -> np.ndarray:
    """Of each channel, over a grid of pixels."""
    stride = -(-max(image.shape) // _HISTOGRAM_SIDE)
    channels = image[::stride, ::stride].reshape(-1, 3).T
    return np.array([np.bincount(levels, minlength=256) for levels in channels])


def _figures_of(counts: np.ndarray) -> list[float]:
    levels, shares = np.linspace(0, 1, len(counts)), counts / counts.sum()
    mean, present = shares @ levels, levels[counts > 0]
    quantiles = levels[np.searchsorted(shares.cumsum(), [*_QUANTILES.values()])]
    return [present[0], present[-1], mean, np.sqrt(shares @ (levels - mean) ** 2), *quantiles]
