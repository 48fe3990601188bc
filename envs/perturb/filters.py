"""Compiled image filters for sensor noise. Images are (height, width, 3), from 0 to 255."""

import numpy as np

from manipgym.envs.jit.kernels import inner_kernel, kernel


def truncate(image: np.ndarray) -> np.ndarray:
    """As upstream does, but float32 rounding must not take a whole level off flat areas."""
    return (image + np.float32(1e-3)).astype(np.uint8)


def gaussian_weights(distances: np.ndarray, sigma: float) -> np.ndarray:
    weights = np.exp(-0.5 * (distances / sigma) ** 2)
    return (weights / weights.sum()).astype(np.float32)


def gaussian_blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """As scikit-image's: cut off at four sigma, with the edges repeated."""
    radius = int(4 * sigma + 0.5)
    distances = np.arange(-radius, radius + 1)
    for direction in ((1, 0), (0, 1)):
        image = sum_shifted(
            image, np.outer(distances, direction), gaussian_weights(distances, sigma)
        )
    return truncate(image)


def sum_shifted(image: np.ndarray, offsets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of the pixels at (row, column) `offsets`, with the edges repeated."""
    margin = int(np.abs(offsets[:, 1]).max())
    columns = np.arange(-margin, image.shape[1] + margin)
    padded = image.take(columns, axis=1, mode="clip").astype(np.float32, copy=False)
    total = np.zeros(image.shape, np.float32)
    _sum_shifted(
        _as_rows(padded), (offsets + np.array([0, margin])) * (1, 3), weights, _as_rows(total)
    )
    return total


def mean_of_resamplings(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The mean of bilinear resamplings; `rows[k]` and `columns[k]` are the k-th one's sources."""
    planes = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
    total = np.zeros_like(planes)
    line = np.zeros(image.shape[1] + 1, np.float32)
    sources = [part for positions in (rows, columns) for part in _whole_and_fraction(positions)]
    for plane, plane_total in zip(planes, total, strict=True):
        _add_resamplings(plane, *sources, line, plane_total)
    return np.stack(list(truncate(total / np.float32(len(rows)))), axis=2)


@kernel
def copy_neighbours(image: np.ndarray, offsets: np.ndarray, reach: int) -> None:
    """From the last row and column back, each pixel copies the one at its (x, y) offset."""
    for i in range(offsets.shape[0]):
        for j in range(offsets.shape[1]):
            row, column = image.shape[0] - reach - i, image.shape[1] - reach - j
            source = image[row + offsets[i, j, 1], column + offsets[i, j, 0]]
            for channel in range(3):
                image[row, column, channel] = source[channel]


def _as_rows(image: np.ndarray) -> np.ndarray:
    return image.reshape(len(image), -1)


def _whole_and_fraction(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    whole = positions.astype(np.uint32)
    return whole, (positions - whole).astype(np.float32)


@kernel
def _sum_shifted(
    rows: np.ndarray, offsets: np.ndarray, weights: np.ndarray, total: np.ndarray
) -> None:
    for y in range(len(total)):
        for tap in range(len(weights)):
            source = rows[min(max(y + offsets[tap, 0], 0), len(rows) - 1)]
            _add_scaled(source[offsets[tap, 1] :], weights[tap], total[y])


@inner_kernel
def _add_scaled(source: np.ndarray, weight: float, total: np.ndarray) -> None:
    for x in range(len(total)):
        total[x] += weight * source[x]


@kernel
def _add_resamplings(
    plane: np.ndarray,
    rows: np.ndarray,
    row_fractions: np.ndarray,
    columns: np.ndarray,
    column_fractions: np.ndarray,
    line: np.ndarray,
    total: np.ndarray,
) -> None:
    for y in range(len(total)):
        for k in range(len(rows)):
            upper, lower = plane[rows[k, y]], plane[min(rows[k, y] + 1, len(plane) - 1)]
            fraction = row_fractions[k, y]
            for x in range(len(upper)):
                line[x] = upper[x] + fraction * (lower[x] - upper[x])
            for x in range(len(upper)):
                left, right = line[columns[k, x]], line[columns[k, x] + np.uint32(1)]
                total[y, x] += left + column_fractions[k, x] * (right - left)
