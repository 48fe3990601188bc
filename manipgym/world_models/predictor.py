"""Loading a world model, asking it, and checking its answer."""

import dataclasses
from typing import Any, Protocol

import numpy as np

from manipgym._util import choices
from manipgym._util.arrays import as_array
from manipgym._util.imports import import_named
from manipgym.world_models.baselines import BASELINES
from manipgym.world_models.context import Context
from manipgym.world_models.worldproof import WorldproofModel

MAX_HORIZON, MAX_STRIDE, MAX_CONTEXT_FRAMES, MAX_SAMPLES = 1000, 1000, 1000, 256


class WorldModel(Protocol):
    """A plain function of these two arguments is one too.

    It may have `stride` (control steps a frame; 1), `context_frames` (3) and `name`. With
    `encode(frames)` it predicts latents, and `decode(latents)` turns those back into frames.
    """

    def predict(self, context: Context, actions: np.ndarray) -> Any:
        """`actions` is (horizon, stride, action): `actions[i]` lead to future frame i.

        Returns (horizon, ...), or (samples, horizon, ...): uint8 frames, or float latents.
        """


class Predictor:
    def __init__(self, model: Any, stride: int | None = None) -> None:
        given, model = model, _loaded(model)
        self.name = given if isinstance(given, str) else _name_of(model)
        self._predict = getattr(model, "predict", model)
        if not callable(self._predict):
            raise ValueError(f"The model {self.name} needs a method predict(context, actions).")
        self._encode: Any = getattr(model, "encode", None)
        self._decode: Any = getattr(model, "decode", None)
        self.is_latent, self.can_decode = self._encode is not None, self._decode is not None
        own_stride = getattr(model, "stride", None)
        if None not in (stride, own_stride) and stride != own_stride:
            raise ValueError(
                f"{self.name} has a stride of {own_stride}, not {stride}. Leave it out."
            )
        wanted = next((each for each in (own_stride, stride) if each is not None), 1)
        self.stride = choices.between(1, MAX_STRIDE, "stride", wanted)
        frames = getattr(model, "context_frames", 3)
        self.context_frames = choices.between(1, MAX_CONTEXT_FRAMES, "context_frames", frames)

    def futures(self, context: Context, actions: np.ndarray) -> np.ndarray:
        """(samples, horizon, ...). The model gets copies, and only as much past as it asks for."""
        count = self.context_frames
        past = context.past_actions[len(context.frames) - count :]
        context = dataclasses.replace(
            context, frames=context.frames[-count:].copy(), past_actions=past.copy()
        )
        last = self.encoded(context.frames[-1:]) if self.is_latent else context.frames
        answer, shape = self._predict(context, actions.copy()), (len(actions), *last.shape[1:])
        futures = self._checked("predict", answer, shape, is_latent=self.is_latent, sampled=True)
        return futures.reshape(-1, *shape)

    def shares_latents_with(self, other: "Predictor") -> bool:
        """Whether both have one `encode`, or the same method of one class."""
        ours, theirs = (getattr(p._encode, "__func__", p._encode) for p in (self, other))
        return ours is theirs

    def encoded(self, frames: np.ndarray) -> np.ndarray:
        answer = self._encode(frames.copy())
        shape = (len(frames), *(getattr(answer, "shape", ())[1:] or (1,)))
        return self._checked("encode", answer, shape, is_latent=True)

    def as_frames(self, future: np.ndarray, frame_shape: tuple[int, ...]) -> np.ndarray:
        if not self.is_latent:
            return future
        return self._checked(
            "decode", self._decode(future), (len(future), *frame_shape), is_latent=False
        )

    def _checked(
        self,
        method: str,
        answer: Any,
        shape: tuple[int, ...],
        *,
        is_latent: bool,
        sampled: bool = False,
    ) -> np.ndarray:
        try:
            array = np.array(as_array(answer))
        except (RuntimeError, TypeError, ValueError) as error:
            fault = f"a {type(answer).__name__} that NumPy cannot read ({error})"
        else:
            is_sampled = sampled and array.shape[1:] == shape and 0 < len(array) <= MAX_SAMPLES
            if array.dtype.kind == "f" and not np.isfinite(array).all():
                fault = "NaN or infinity"
            elif array.dtype.kind != "f" if is_latent else array.dtype != np.uint8:
                fault = f"{array.dtype}" if array.ndim else repr(answer)
            elif array.shape != shape and not is_sampled:
                fault = f"shape {array.shape}"
            else:
                return array
        kind = "finite floating-point latents" if is_latent else "uint8 frames from 0 to 255"
        more = f", or with 1 to {MAX_SAMPLES} samples on a first axis" if sampled else ""
        raise ValueError(
            f"{method} of the model {self.name} returned {fault}. Expected {kind} of shape "
            f"{shape}{more}."
        )


def _loaded(model: Any) -> Any:
    if isinstance(model, str):
        if ":" in model:
            model = import_named("model", model)
        else:
            model = BASELINES[choices.choose("model (or write module:attr)", model, BASELINES)]()
    if isinstance(model, type):
        model = model()
    return WorldproofModel(model) if hasattr(model, "_predict_futures") else model


def _name_of(model: Any) -> str:
    return str(getattr(model, "name", None) or getattr(model, "__name__", type(model).__name__))
