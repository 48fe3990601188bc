"""The models of one diagnosis, loaded and checked against each other."""

import itertools
from typing import Any

from manipgym._util import choices
from manipgym.diagnostics.perceptual import Extras
from manipgym.diagnostics.tally import Tally
from manipgym.diagnostics.worldproof_rollouts import InStoredLatents, Shelf
from manipgym.world_models.baselines import CopyLastFrame, Stored
from manipgym.world_models.predictor import Predictor, load_model, name_of

MAX_MODELS = 8


def tallies_of(
    given: Any, against: Any, stride: int | None, extras: Extras, shelf: Shelf | None
) -> list[Tally]:
    """`against` comes second, unless it is one of the others."""
    models = list(given) if isinstance(given, list | tuple) else [given]
    models = choices.names(given) if isinstance(given, str) else models
    named = [choices.plain(name_of(model)) for model in models]
    if against is not None and not (isinstance(against, str) and choices.plain(against) in named):
        models.insert(1, against)
    if not 0 < len(named) <= MAX_MODELS:
        raise ValueError(f"Name from 1 to {MAX_MODELS} models, not {len(named)}.")
    loaded = [_for_source(load_model(model), shelf) for model in models]
    strides = (stride, shelf and shelf.stride, *(getattr(each, "stride", None) for each in loaded))
    stride = next((each for each in strides if each is not None), None)
    if shelf and stride != shelf.stride:
        raise ValueError(f"These rollouts have a stride of {shelf.stride}. Leave stride out.")
    predictors: list[Predictor] = []
    for model, made in zip(models, loaded, strict=True):
        name = shelf.model_name if shelf and _is_stored(model) else None
        name = name or name_of(model if isinstance(model, str) else made)
        suffixes = itertools.chain(["", " (against)"], (f" ({n})" for n in itertools.count(3)))
        taken = [predictor.name for predictor in predictors]
        predictors.append(
            Predictor(made, stride, next(name + s for s in suffixes if name + s not in taken))
        )
    first, *others = predictors
    if first.is_latent and any(extras):
        raise ValueError("The extras need frames, and the model gives latents. Leave them out.")
    for other in others:
        if other.is_latent and not other.shares_latents_with(first):
            raise ValueError(
                f"The latents of {other.name} are not those of {first.name}, so they cannot be "
                "compared. Give both the same `encode`, or diagnose them one by one."
            )
    return [Tally(each, extras, first if first.is_latent else None) for each in predictors]


def _is_stored(model: Any) -> bool:
    return isinstance(model, str) and choices.plain(model) == "stored"


def _for_source(model: Any, shelf: Shelf | None) -> Any:
    if isinstance(model, Stored) and not shelf:
        raise ValueError("Only worldproof's folders hold predictions. Name a model.")
    if not (shelf and shelf.is_latent):
        return model
    if not isinstance(model, Stored | CopyLastFrame):
        raise ValueError("These rollouts hold latents and no frames. Use the model 'stored'.")
    return InStoredLatents(model)
