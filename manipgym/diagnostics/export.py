"""Writing a rollout as the folder that `worldproof evaluate` reads."""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from manipgym.diagnostics.rollouts import Rollout
from manipgym.world_models.predictor import Predictor

FORMAT_VERSION = "0.1-provisional"


def write_worldproof(
    folder: Path, rollout: Rollout, futures: np.ndarray, predictor: Predictor
) -> None:
    window, is_latent = rollout.window, predictor.is_latent
    known = {"context": window.context.frames, "ground_truth": window.frames}
    arrays = {name: predictor.encoded(f) if is_latent else f for name, f in known.items()}
    arrays |= {f"predictions/sample_{number:02}": future for number, future in enumerate(futures)}
    (folder / "predictions").mkdir(parents=True)
    for name, array in arrays.items():
        if is_latent:
            np.save(folder / f"{name}.npy", array)
        else:
            (folder / name).mkdir()
            for number, frame in enumerate(array):
                Image.fromarray(frame).save(
                    folder / name / f"frame_{number:05}.png", compress_level=1
                )
    np.save(
        folder / "actions.npy", window.actions[:, 0] if predictor.stride == 1 else window.actions
    )
    manifest = {
        "format_version": FORMAT_VERSION,
        "modality": "latents" if is_latent else "pixels",
        "storage": "npy" if is_latent else "png_sequence",
        "fps": rollout.fps,
        "model_id": predictor.name,
        "has_ground_truth": True,
        "resolution": None if is_latent else window.frames.shape[1:3],
        "camera_id": window.context.camera,
        "context_id": folder.name,
        "lossy_source": window.segmentation is None,
        "horizon": len(window.frames),
        "n_samples": len(futures),
    }
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=1))
