"""Loading a world model, asking it, and checking its answer."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from manipgym._util import choices
from manipgym._util.arrays import as_array
from manipgym._util.imports import import_named
from manipgym.world_models.baselines import BASELINES, Simulator
from manipgym.world_models.context import Context
from manipgym.world_models.worldproof import WorldproofModel

MAX_HORIZON, MAX_STRIDE, MAX_CONTEXT_FRAMES, MAX_SAMPLES = 1000, 1000, 1000, 256
MAX_BATCH_SIZE = 1024
STATE = "agent_pos"
Prediction = dict[str, np.ndarray]
"""(samples, horizon, ...) by camera, and maybe under `STATE`."""


class WorldModel(Protocol):
    """A plain function of these two arguments is one too.

    It may have `stride` (control steps a frame; 1), `context_frames` (3) and `name`. With
    `encode(frames)` it predicts latents, and `decode(latents)` turns those back into frames.
    docs/world_models.md also has `joint_cameras`, `chunk_frames`, `predicts_state` and
    `predict_batch`.
    """

    def predict(self, context: Context, actions: np.ndarray) -> Any:
        """`actions` is (horizon, stride, action): `actions[i]` lead to future frame i.

        Returns (horizon, ...), or (samples, horizon, ...): uint8 frames, or float latents.
        """


@dataclasses.dataclass
class _Run:
    """One sample of one rollout, chunk after chunk."""

    row: int
    sample: int
    context: Context
    chunks: list[dict[str, np.ndarray]]

    def whole(self, key: str) -> np.ndarray:
        return np.concatenate([chunk[key] for chunk in self.chunks])


class Predictor:
    def __init__(self, model: Any, stride: int | None = None, name: str | None = None) -> None:
        given, model = model, load_model(model)
        self.name = name or name_of(given if isinstance(given, str) else model)
        self._predict = getattr(model, "predict", model)
        self._predict_batch = getattr(model, "predict_batch", None)
        if not callable(self._predict_batch or self._predict):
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
        chunk, joint = getattr(model, "chunk_frames", None), getattr(model, "joint_cameras", False)
        self.chunk_frames = chunk and choices.between(1, MAX_HORIZON, "chunk_frames", chunk)
        self.joint_cameras: Any = joint if isinstance(joint, bool) else choices.names(joint or ())
        self.predicts_state = bool(getattr(model, "predicts_state", False))
        size = getattr(model, "batch_size", 8) if self._predict_batch else 1
        self.batch_size = choices.between(1, MAX_BATCH_SIZE, "batch_size", size)
        # Rounded actions would lead the simulator to other bits than the env's own.
        self._action_type = float if isinstance(model, Simulator) else np.float32

    @property
    def first_camera(self) -> str | None:
        """If it names any."""
        return (
            None if isinstance(self.joint_cameras, bool) else next(iter(self.joint_cameras), None)
        )

    def futures(self, context: Context, actions: np.ndarray) -> np.ndarray:
        """(samples, horizon, ...), of the context's own camera."""
        return self.predictions([context], [actions])[0][context.camera]

    def predictions(
        self, contexts: Sequence[Context], actions: Sequence[np.ndarray]
    ) -> list[Prediction]:
        """All have one horizon. Past a chunk, each sample goes on from its own frames."""
        horizon = len(actions[0])
        chunk = self.chunk_frames or horizon
        heads = self._asked(contexts, [each[:chunk] for each in actions])
        if horizon <= chunk:
            return heads
        runs = [
            _Run(row, sample, contexts[row], [{key: each[sample] for key, each in head.items()}])
            for row, head in enumerate(heads)
            for sample in range(len(head[contexts[row].camera]))
        ]
        for start in range(chunk, horizon, chunk):
            for run in runs:
                taken = actions[run.row][start - chunk : start]
                run.context = self._rolled(run.context, taken, run.chunks[-1], run.sample)
            ahead = [actions[run.row][start : start + chunk] for run in runs]
            for run, answer in zip(
                runs, self._asked([r.context for r in runs], ahead), strict=True
            ):
                run.chunks.append({key: samples[0] for key, samples in answer.items()})
        return [
            {key: np.array([run.whole(key) for run in runs if run.row == row]) for key in head}
            for row, head in enumerate(heads)
        ]

    def cameras_of(self, context: Context) -> list[str]:
        """Those that one call predicts."""
        if not self.joint_cameras:
            return [context.camera]
        cameras = list(context.images if self.joint_cameras is True else self.joint_cameras)
        if missing := [name for name in cameras if name not in context.images]:
            raise ValueError(f"{self.name} needs {missing}, but has only {list(context.images)}.")
        if context.camera not in cameras:
            raise ValueError(f"{self.name} predicts {cameras}. Choose one, not {context.camera}.")
        return cameras

    def _rolled(
        self, context: Context, actions: np.ndarray, future: Mapping[str, np.ndarray], sample: int
    ) -> Context:
        def after(frames: np.ndarray, camera: str) -> np.ndarray:
            shown = self.as_frames(future[camera], frames.shape[1:])
            return np.concatenate([frames, shown])[-len(frames) :]

        since = context.actions_since_moment
        return dataclasses.replace(
            context,
            frames=after(context.frames, context.camera),
            images={
                name: after(context.images[name], name) for name in context.images if name in future
            },
            past_actions=np.concatenate([context.past_actions, actions])[len(actions) :],
            seed=int(np.random.SeedSequence([context.seed, sample]).generate_state(1)[0]),
            agent_pos=future[STATE][-1] if self.predicts_state else None,
            matrices=None,
            actions_since_moment=actions if since is None else np.concatenate([since, actions]),
        )

    def _asked(
        self, contexts: Sequence[Context], actions: Sequence[np.ndarray]
    ) -> list[Prediction]:
        """A short chunk is filled up with its last action, and the answer cut to length."""
        horizon = len(actions[0])
        rows = np.minimum(np.arange(self.chunk_frames or horizon), horizon - 1)
        given, filled = (
            list(map(self._given, contexts)),
            np.array(actions, self._action_type)[:, rows],
        )
        answers: list[Any] = []
        for first in range(0, len(given), self.batch_size):
            batch = given[first : first + self.batch_size], filled[first : first + self.batch_size]
            answer = (self._predict_batch or self._predict_each)(*batch)
            if (
                not hasattr(answer, "__len__")
                or isinstance(answer, Mapping)
                or len(answer) != len(batch[0])
            ):
                raise ValueError(
                    f"predict_batch of the model {self.name} has to return a list or array with "
                    f"an answer for each of its {len(batch[0])} contexts."
                )
            answers += list(answer)
        read = (self._read(*pair, len(rows)) for pair in zip(answers, contexts, strict=True))
        return [{key: each[:, :horizon] for key, each in prediction.items()} for prediction in read]

    def _predict_each(self, contexts: list[Context], actions: np.ndarray) -> list[Any]:
        return list(map(self._predict, contexts, actions))

    def _given(self, context: Context) -> Context:
        """The model gets copies, and only as much past as it asks for."""
        count = self.context_frames
        joint = self.cameras_of(context) if self.joint_cameras else ()
        return dataclasses.replace(
            context,
            frames=context.frames[-count:].copy(),
            images={name: context.images[name][-count:].copy() for name in joint},
            past_actions=context.past_actions[len(context.frames) - count :].astype(np.float32),
        )

    def _read(self, answer: Any, context: Context, horizon: int) -> Prediction:
        pasts = {
            name: context.images.get(name, context.frames) for name in self.cameras_of(context)
        }
        shapes = {
            name: (self.encoded(past[-1:]) if self.is_latent else past).shape[1:]
            for name, past in pasts.items()
        }
        if self.predicts_state:
            if context.agent_pos is None:
                raise ValueError(f"{self.name} predicts the robot's state, but this data has none.")
            shapes[STATE] = context.agent_pos.shape
        parts = answer if isinstance(answer, Mapping) else {context.camera: answer}
        prediction = {}
        for key, shape in shapes.items():
            if key not in parts and f"image_{key}" not in parts:
                raise ValueError(
                    f"The model {self.name} returned nothing for {key}. Expected a dictionary "
                    f"with {list(shapes)}."
                )
            part, is_float = (
                parts.get(key, parts.get(f"image_{key}")),
                self.is_latent or key == STATE,
            )
            futures = self._checked(
                "predict", part, (horizon, *shape), is_latent=is_float, sampled=True
            )
            prediction[key] = futures.reshape(-1, horizon, *shape)
        if len(counts := {len(samples) for samples in prediction.values()}) > 1:
            raise ValueError(
                f"{self.name} returned {sorted(counts)} samples. Give all parts alike."
            )
        return prediction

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
        if not self.can_decode:
            raise ValueError(f"To go on past a chunk, the model {self.name} needs decode.")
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
        kind = (
            f"finite floating-point {'latents' if self.is_latent else 'states'}"
            if is_latent
            else "uint8 frames from 0 to 255"
        )
        more = f", or with 1 to {MAX_SAMPLES} samples on a first axis" if sampled else ""
        raise ValueError(
            f"{method} of the model {self.name} returned {fault}. Expected {kind} of shape "
            f"{shape}{more}."
        )


def load_model(model: Any) -> Any:
    if isinstance(model, str):
        if ":" in model:
            model = import_named("model", model)
        else:
            model = BASELINES[choices.choose("model (or write module:attr)", model, BASELINES)]()
    if isinstance(model, type):
        model = model()
    return WorldproofModel(model) if hasattr(model, "_predict_futures") else model


def name_of(model: Any) -> str:
    if isinstance(model, str):
        return model.strip()
    return str(getattr(model, "name", None) or getattr(model, "__name__", type(model).__name__))
