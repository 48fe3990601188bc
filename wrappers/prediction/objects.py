"""Finding a true frame's objects in a predicted one, by their true outlines and colours."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

FIRST_OBJECT_LABEL = 2
_LEAST_PIXELS, _LEAST_CONTRAST_LEVELS = 8, 12.0
_MATCH_SHARE = 0.6
"""A match differs from the object by less than this share of what its surroundings do."""
_BLUR_PX = 0.7


class Findings(NamedTuple):
    places: int
    """How many there are, anywhere in the frame, at which some object is seen."""
    is_near: dict[int, bool]
    """By label: whether it is seen near its true place."""


class _Template(NamedTuple):
    spectra: np.ndarray
    limit: float
    centre: np.ndarray


class ObjectFinder:
    """Objects that are hidden, tiny or of their surroundings' colour are left out."""

    def __init__(self, frame: np.ndarray, segmentation: np.ndarray) -> None:
        self._shape = segmentation.shape
        self._radius_px = max(3, round(0.1 * min(self._shape)))
        planes = _planes(frame)
        self._templates: dict[int, _Template] = {}
        for label, box in enumerate(ndimage.find_objects(segmentation), start=1):
            if box and label >= FIRST_OBJECT_LABEL:
                template = _template_of(planes, segmentation == label)
                self._templates |= {label: template} if template else {}
        self.true_places = self.find(frame).places

    def find(self, frame: np.ndarray) -> Findings:
        planes = _planes(frame)
        spectra = fft.rfft2(np.concatenate([planes, (planes**2).sum(axis=0, keepdims=True)]))
        seen, is_near, reach = np.zeros(self._shape, bool), {}, self._radius_px
        for label, template in self._templates.items():
            # The sum of squared differences at every shift, less the template's own part.
            by_shift = fft.irfft2((spectra * template.spectra).sum(axis=0), self._shape)
            matches = np.roll(by_shift < template.limit, template.centre, (0, 1))
            around = tuple(slice(max(at - reach, 0), at + reach + 1) for at in template.centre)
            is_near[label] = bool(matches[around].any())
            seen |= matches
        return Findings(ndimage.label(ndimage.maximum_filter(seen, 3))[1], is_near)


def permanence(findings: Findings) -> float:
    return float(np.mean([*findings.is_near.values()])) if findings.is_near else math.nan


def _planes(frame: np.ndarray) -> np.ndarray:
    """Blurred a little, so that a shift by part of a pixel still matches."""
    planes = np.moveaxis(frame, -1, 0).astype(np.float32, order="C") - 128
    return ndimage.gaussian_filter(planes, _BLUR_PX, axes=(1, 2))


def _template_of(planes: np.ndarray, mask: np.ndarray) -> _Template | None:
    colours, around = planes[:, mask], ndimage.maximum_filter(mask, 5) & ~mask
    if colours.shape[1] < _LEAST_PIXELS or not around.any():
        return None
    contrast = np.mean((colours - np.median(planes[:, around], axis=1, keepdims=True)) ** 2)
    if contrast < _LEAST_CONTRAST_LEVELS**2:
        return None
    spectra = fft.rfft2(np.concatenate([-2 * planes * mask, mask[None]], dtype=np.float32)).conj()
    limit = _MATCH_SHARE**2 * contrast * colours.size - (colours**2).sum()
    return _Template(spectra, float(limit), np.argwhere(mask).mean(axis=0).round().astype(int))
