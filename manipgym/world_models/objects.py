"""Finding a true frame's objects in a predicted one, by their true outlines and colours."""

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
    own_squares: float
    centre: np.ndarray

    def differences(self, frame_spectra: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The sum of squared differences from the frame, with its centre at each pixel."""
        by_shift = fft.irfft2((frame_spectra * self.spectra).sum(axis=0), shape) + self.own_squares
        return np.roll(by_shift, self.centre, (0, 1))


class ObjectFinder:
    """Objects that are hidden, tiny or like something beside them are left out."""

    def __init__(self, frame: np.ndarray, segmentation: np.ndarray) -> None:
        self._shape = segmentation.shape
        self._reach_px = max(3, round(0.1 * min(self._shape)))
        self._templates: dict[int, tuple[_Template, float]] = {}
        planes, seen = _planes(frame), np.zeros(self._shape, bool)
        spectra, areas = _spectra(planes), np.bincount(segmentation.ravel())
        for label in np.flatnonzero(areas >= _LEAST_PIXELS).tolist():
            if label < FIRST_OBJECT_LABEL:
                continue
            template = _template_of(planes, mask := segmentation == label)
            differences = template.differences(spectra, self._shape)
            contrast = min(_contrast(planes, mask), self._least_beside(template, differences))
            if contrast > _LEAST_CONTRAST_LEVELS**2 * len(planes) * areas[label]:
                self._templates[label] = template, _MATCH_SHARE**2 * contrast
                seen |= differences < _MATCH_SHARE**2 * contrast
        self.true_places = _places(seen)

    def find(self, frame: np.ndarray) -> Findings:
        spectra, seen, is_near = _spectra(_planes(frame)), np.zeros(self._shape, bool), {}
        for label, (template, limit) in self._templates.items():
            matches = template.differences(spectra, self._shape) < limit
            is_near[label] = bool(matches[self._around(template)].any())
            seen |= matches
        return Findings(_places(seen), is_near)

    def _around(self, template: _Template) -> tuple[slice, ...]:
        reach = self._reach_px
        return tuple(slice(max(at - reach, 0), at + reach + 1) for at in template.centre)

    def _least_beside(self, template: _Template, differences: np.ndarray) -> float:
        """Among the nearby places at which the outline is clear of the object itself."""
        overlaps = fft.irfft2(np.abs(template.spectra[-1]) ** 2, self._shape)
        is_clear, around = np.roll(overlaps < 0.5, template.centre, (0, 1)), self._around(template)
        return float(differences[around][is_clear[around]].min(initial=np.inf))


def _planes(frame: np.ndarray) -> np.ndarray:
    """Blurred a little, so that a shift by part of a pixel still matches."""
    planes = np.moveaxis(frame, -1, 0).astype(np.float32, order="C") - 128
    return ndimage.gaussian_filter(planes, _BLUR_PX, axes=(1, 2))


def _spectra(planes: np.ndarray) -> np.ndarray:
    return fft.rfft2(np.concatenate([planes, (planes**2).sum(axis=0, keepdims=True)]))


def _places(matches: np.ndarray) -> int:
    return int(ndimage.label(ndimage.maximum_filter(matches, 3))[1])


def _template_of(planes: np.ndarray, mask: np.ndarray) -> _Template:
    spectra = fft.rfft2(np.concatenate([-2 * planes * mask, mask[None]], dtype=np.float32)).conj()
    centre = np.argwhere(mask).mean(axis=0).round().astype(int)
    return _Template(spectra, float((planes[:, mask] ** 2).sum()), centre)


def _contrast(planes: np.ndarray, mask: np.ndarray) -> float:
    """The sum of squared differences from the colour around it."""
    around = planes[:, ndimage.maximum_filter(mask, 5) & ~mask]
    if not around.size:
        return 0.0
    return float(((planes[:, mask] - np.median(around, axis=1, keepdims=True)) ** 2).sum())
