"""Real rollouts, and models made by spoiling their truth."""

import functools

import numpy as np

from manipgym._util.statistics import Bootstrap
from manipgym.diagnostics import Simulator
from manipgym.diagnostics.rollouts import Cut
from manipgym.diagnostics.sources import rollouts_of
from manipgym.diagnostics.tally import Extras, Tally
from manipgym.world_models.predictor import Predictor

SOURCES = {
    "libero": ("Libero-Object-v0", {"task_ids": [0, 2]}, 3, "agentview"),
    "ebench": ("EBench-AppleToFruitBowl-v0", {}, 10, "top"),
}


@functools.cache
def rollouts(family):
    env_id, keywords, stride, camera = SOURCES[family]
    cut = Cut(horizon=8, stride=stride, context_frames=3, camera=camera, seed=0)
    return [
        *map(rollouts_of(env_id, cut, keywords | {"image_size": 96, "renderer": "cpu"}), range(8))
    ]


def from_truth(family, spoil):
    """A model that looks the true future up, and answers `spoil(window)`."""
    windows = [w for rollout in rollouts(family) for w in (rollout.window, rollout.branch)]
    by_question = {(w.context.seed, w.actions.tobytes()): w for w in windows}
    return lambda context, actions: spoil(by_question[context.seed, actions.tobytes()])


def noisy(frames, sigma, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma, np.shape(frames))
    return (frames + noise).round().clip(0, 255).astype(np.uint8)


def summaries(family, model, extras=(), encoder=None):
    stride = SOURCES[family][2]
    tally = Tally(Predictor(model, stride), Extras(*extras), encoder and Predictor(encoder, stride))
    for rollout in rollouts(family):
        tally.add(rollout)
    metrics = tally.metrics(Bootstrap([rollout.facts["task"] for rollout in rollouts(family)]))
    return {name: metric["summary"]["value"] for name, metric in metrics.items()}


class InLatents:
    """A model of frames, seen through a coarse grey picture."""

    def __init__(self, model=None):
        self._model = model or Simulator().predict

    def encode(self, frames):
        count, height, width, _ = frames.shape
        return frames.reshape(count, 8, height // 8, 8, width // 8, 3).mean(axis=(2, 4, 5)) / 255

    def decode(self, latents):
        grey = np.kron(latents * 255, np.ones((4, 4))).astype(np.uint8)
        return np.repeat(grey[..., None], 3, axis=-1)

    def predict(self, context, actions):
        frames = self._model(context, actions)
        return self.encode(frames.reshape(-1, *frames.shape[-3:]))


class Counting:
    """Each frame of either camera is a level brighter, and each number of the state 0.01 more."""

    joint_cameras, chunk_frames, predicts_state, batch_size = ("agentview", "wrist"), 4, True, 3

    def __init__(self):
        self.batches = []

    def predict_batch(self, contexts, actions):
        assert actions.shape == (len(contexts), 4, 1, 7)
        self.batches.append(len(contexts))
        counts = np.arange(1, 5, dtype=np.uint8)
        return [
            {name: past[-1] + counts[:, None, None, None] for name, past in context.images.items()}
            | {"agent_pos": context.agent_pos + 0.01 * counts[:, None]}
            for context in contexts
        ]
