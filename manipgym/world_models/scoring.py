"""Scoring one prediction against its window, as curves over the horizon. NaN marks missing."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from manipgym.world_models import pixels
from manipgym.world_models.objects import FIRST_OBJECT_LABEL, ObjectFinder
from manipgym.world_models.predictor import STATE, Prediction, Predictor
from manipgym.world_models.windows import Window

Curves = dict[str, np.ndarray]
_ROBOT_LABEL = 1
_BROKEN_FROM_LEVELS, _LEAST_PIXELS = 30.0, 8


@dataclass(frozen=True, eq=False)
class Score:
    """How well a model has predicted one window, as `WorldModelProbe` reports it."""

    window: Window
    futures: np.ndarray
    """(samples, horizon, ...), as the model gave them."""
    curves: Curves
    """By metric: its mean over the samples at each step."""
    breaks: dict[str, int]
    """In order: the first step, from 1, at which the robot or an object is clearly wrong."""


def score(predictor: Predictor, window: Window) -> Score:
    (prediction,) = predictor.predictions([window.context], [window.actions])
    futures = prediction[window.context.camera]
    if predictor.is_latent:
        return with_state(
            score_latents(window, futures, predictor.encoded(window.frames)), prediction
        )
    return with_state(score_frames(window, futures), prediction)


def with_state(scored: Score, prediction: Prediction) -> Score:
    if STATE in prediction:
        squares = (prediction[STATE].astype(float) - scored.window.agent_pos) ** 2
        scored.curves["state_error"] = np.sqrt(squares.mean(axis=-1)).mean(axis=0)
    return scored


def masks_of(window: Window, step: int) -> dict[str, np.ndarray]:
    """By the ending of a metric's name."""
    masks = {"": np.ones(window.moving.shape[1:], bool), "_moving": window.moving[step]}
    if window.segmentation is None:
        return masks
    labels = window.segmentation[step]
    return masks | {"_robot": labels == _ROBOT_LABEL, "_objects": labels >= FIRST_OBJECT_LABEL}


def score_frames(window: Window, futures: np.ndarray) -> Score:
    values: defaultdict[str, list[float]] = defaultdict(list)
    breaks: dict[str, int] = {}
    for step, true in enumerate(window.frames):
        labels = None if window.segmentation is None else window.segmentation[step]
        masks = masks_of(window, step)
        errors = [pixels.squared_error_map(frame, true) for frame in futures[:, step]]
        if labels is not None:
            _add_objects(values, ObjectFinder(true, labels), futures[:, step])
            for label in _broken_labels(np.mean(errors, axis=0), labels):
                breaks.setdefault(window.labels[label], step + 1)
        for frame, error in zip(futures[:, step], errors, strict=True):
            similarity = pixels.ssim_map(frame, true)
            for region, mask in masks.items():
                values[f"psnr{region}"].append(pixels.psnr_db(pixels.masked_mean(error, mask)))
                values[f"ssim{region}"].append(pixels.masked_mean(similarity, mask))
    curves = {
        name: np.reshape(each, (-1, len(futures))).mean(axis=1) for name, each in values.items()
    }
    return Score(window, futures, curves, breaks)


def score_latents(window: Window, futures: np.ndarray, truth: np.ndarray) -> Score:
    errors = (futures.astype(float) - truth).reshape(*futures.shape[:2], -1) ** 2
    return Score(window, futures, {"latent_error": errors.mean(axis=(0, 2))}, {})


def _add_objects(values: dict[str, list], finder: ObjectFinder, frames: np.ndarray) -> None:
    for places, is_near in map(finder.find, frames):
        values["object_count_error"].append(abs(places - finder.true_places) if is_near else np.nan)
        values["object_permanence"].append(np.mean([*is_near.values()]) if is_near else np.nan)


def _broken_labels(squared_error: np.ndarray, labels: np.ndarray) -> list[int]:
    """The worst first."""
    areas = np.bincount(labels.ravel())
    errors = np.bincount(labels.ravel(), squared_error.ravel()) / np.maximum(areas, 1)
    is_broken = (errors > _BROKEN_FROM_LEVELS**2) & (areas >= _LEAST_PIXELS)
    return [label for label in np.argsort(-errors).tolist() if label and is_broken[label]]
