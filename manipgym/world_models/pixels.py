"""PSNR and SSIM, on a whole frame or under a mask."""

import math

import numpy as np
from scipy.ndimage import gaussian_filter

_PEAK = 255.0
_LEAST_SQUARED_ERROR = 1e-10
"""It caps PSNR at 148.13 dB, as worldproof's does."""
_SIGMA_PX, MARGIN_PX = 1.5, 5
_C1, _C2 = (0.01 * _PEAK) ** 2, (0.03 * _PEAK) ** 2


def squared_error_map(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    difference = predicted.astype(float) - true
    return np.einsum("...c,...c", difference, difference) / difference.shape[-1]


def psnr_db(squared_error: float) -> float:
    return 10 * math.log10(_PEAK**2 / np.maximum(squared_error, _LEAST_SQUARED_ERROR))


def ssim_map(predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """With an 11 x 11 Gaussian window; NaN in the margin, where that does not fit."""
    x, y = (np.moveaxis(frame, -1, 0).astype(float, order="C") for frame in (predicted, true))
    inner = (..., slice(MARGIN_PX, -MARGIN_PX), slice(MARGIN_PX, -MARGIN_PX))
    mean_x, mean_y, squares, products = gaussian_filter(
        np.array([x, y, x * x + y * y, x * y]), _SIGMA_PX, radius=MARGIN_PX, axes=(2, 3)
    )[inner]
    mean_product, mean_squares = mean_x * mean_y, mean_x**2 + mean_y**2
    similarity = (2 * mean_product + _C1) * (2 * (products - mean_product) + _C2)
    similarity /= (mean_squares + _C1) * (squares - mean_squares + _C2)
    result = np.full(true.shape[:2], np.nan)
    result[inner] = similarity.mean(axis=0)
    return result


def masked_mean(values: np.ndarray, mask: np.ndarray) -> float:
    """NaN, which stands for missing, if the mask holds no value."""
    chosen = values[mask & ~np.isnan(values)]
    return float(chosen.mean()) if len(chosen) else math.nan
