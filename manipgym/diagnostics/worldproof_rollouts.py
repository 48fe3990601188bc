"""Windows from worldproof's rollout folders, with the predictions that lie there."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from PIL import Image

from manipgym._util.video import frames_of
from manipgym.datasets.layout import read_json
from manipgym.diagnostics.export import FORMAT_VERSION
from manipgym.diagnostics.rollouts import Cut, Rollout, unsimulated_facts
from manipgym.world_models.context import Context
from manipgym.world_models.predictor import MAX_SAMPLES
from manipgym.world_models.windows import Window, moving_pixels

_MANIFEST = "manifest.json"
_SUFFIXES = {"png_sequence": "", "npy": ".npy", "video": ".mp4"}


class Shelf(NamedTuple):
    """What a folder of rollouts holds."""

    folders: list[Path]
    model_name: str
    horizon: int
    """The shortest."""
    stride: int
    is_latent: bool

    @classmethod
    def at(cls, root: Path) -> "Shelf | None":
        paths = [*root.glob(_MANIFEST)] or sorted(root.glob(f"*/{_MANIFEST}"))
        if not paths or (root / "meta/info.json").exists():
            return None
        manifests, folders = list(map(_manifest, paths)), [path.parent for path in paths]
        for key in ("model_id", "modality"):
            if len(values := {str(manifest.get(key)) for manifest in manifests}) > 1:
                raise ValueError(f"{root} mixes the {key}s {sorted(values)}. Give each a folder.")
        horizon = min(len(_actions(folder)) for folder in folders)
        name, is_latent = str(manifests[0].get("model_id")), manifests[0]["storage"] == "npy"
        return cls(folders, name, horizon, _actions(folders[0]).shape[1], is_latent)


class WorldproofRollouts:
    def __init__(self, shelf: Shelf, cut: Cut) -> None:
        if cut.horizon > shelf.horizon:
            raise ValueError(f"These rollouts have {shelf.horizon} steps. Use a shorter horizon.")
        self._shelf, self._cut = shelf, cut

    def __call__(self, number: int) -> Rollout:
        folder, cut = self._shelf.folders[number], self._cut
        manifest, actions = _manifest(folder / _MANIFEST), _actions(folder)[: cut.horizon]
        suffix = _SUFFIXES[manifest["storage"]]
        samples = _numbered(folder.glob(f"predictions/sample_*{suffix}"))[:MAX_SAMPLES]
        past = _stream(folder / f"context{suffix}")
        true, *futures = (
            _stream(path)[: cut.horizon] for path in (folder / f"ground_truth{suffix}", *samples)
        )
        if {each.shape for each in (true, *futures)} != {
            (cut.horizon, *past.shape[1:])
        } or not samples:
            raise ValueError(
                f"{folder} needs a ground_truth and predictions, each with a frame for every "
                "action, of its context's size."
            )
        past = past[np.maximum(np.arange(-cut.context_frames, 0), -len(past))]
        camera, still = str(manifest.get("camera_id") or "camera"), np.zeros_like(actions[:1])
        context = Context(
            *(past, still.repeat(len(past) - 1, axis=0), camera, "", cut.seed + number),
            images={camera: past},
            stored_futures=np.array(futures),
        )
        moving = (
            np.zeros(0, bool)
            if self._shelf.is_latent
            else moving_pixels(np.vstack([past[-1:], true]))
        )
        facts = unsimulated_facts("", 0, {"instruction": folder.name})
        return Rollout(Window(context, actions, true, moving), facts, manifest.get("fps") or 1)


class InStoredLatents:
    """A model of the latents that a folder holds in place of frames."""

    def __init__(self, model: Any) -> None:
        self.predict = model.predict

    @staticmethod
    def encode(latents: np.ndarray) -> np.ndarray:
        return latents


def _manifest(path: Path) -> dict[str, Any]:
    manifest = read_json(path)
    if manifest.get("format_version") != FORMAT_VERSION or manifest.get("storage") not in [
        *_SUFFIXES
    ]:
        raise ValueError(f"{path} is not of worldproof's format {FORMAT_VERSION}. Export it again.")
    if not manifest.get("has_ground_truth"):
        raise ValueError(
            f"{path.parent} has no ground_truth to score against. Add the true frames."
        )
    return manifest


def _actions(folder: Path) -> np.ndarray:
    """(horizon, stride, action)."""
    actions = _stream(folder / "actions.npy").astype(np.float32)
    return actions if actions.ndim == 3 else actions.reshape(len(actions), 1, -1)


def _stream(path: Path) -> np.ndarray:
    try:
        if path.suffix == ".npy":
            stored = np.load(path, mmap_mode="r")
            return stored.astype(float if stored.dtype == float else np.float32)
        if path.suffix == ".mp4":
            return np.stack(list(frames_of(path)))
        files = _numbered(path.glob("frame_*.png"))
        pictures = (Image.open(file, formats=["PNG"]).convert("RGB") for file in files)
        return np.stack(list(map(np.asarray, pictures)))
    except (EOFError, OSError, ValueError, av.FFmpegError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} is missing or damaged ({error}). Export it again.") from error


def _numbered(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: [int(number) for number in re.findall(r"\d+", path.stem)])
