"""One model's scores over many rollouts. Of each, it keeps a few numbers a step and no frames."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from manipgym._util.statistics import Bootstrap, mean_of_present
from manipgym.diagnostics import branches, recoverability
from manipgym.diagnostics.metrics import METRICS
from manipgym.diagnostics.perceptual import Extras, frechet_distance
from manipgym.diagnostics.rollouts import Rollout
from manipgym.world_models.calibration import calibration_errors, rank_shares
from manipgym.world_models.predictor import Prediction, Predictor
from manipgym.world_models.scoring import Score, score_frames, score_latents, with_state
from manipgym.world_models.windows import Window

Statistic = Callable[[np.ndarray], np.ndarray]


def summary_of(curves: np.ndarray) -> np.ndarray:
    """Along the last axis, without the first step, which any model gets nearly free."""
    return mean_of_present(curves[..., 1:], axis=-1)


class Tally:
    """With an `encoder`, a model of frames is scored in that other model's latents."""

    def __init__(
        self, predictor: Predictor, extras: Extras, encoder: Predictor | None = None
    ) -> None:
        self.predictor, self._extras = predictor, extras
        self._encoder = predictor if predictor.is_latent else encoder
        self._curves: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self._pooled: defaultdict[str, list[np.ndarray]] = defaultdict(list)

    def predictions(self, rollouts: Sequence[Rollout]) -> list[list[Prediction]]:
        """For each, of its window and of any branch. A model that can gets them in batches."""
        windows = [[w for w in (rollout.window, rollout.branch) if w] for rollout in rollouts]
        contexts, actions = zip(
            *((w.context, w.actions) for own in windows for w in own), strict=True
        )
        answers = iter(self.predictor.predictions(contexts, actions))
        return [[next(answers) for _ in own] for own in windows]

    def add(self, rollout: Rollout, predictions: list[Prediction] | None = None) -> Score:
        window, predictions = rollout.window, predictions or self.predictions([rollout])[0]
        futures, truth = self._futures(window, predictions[0]), self._truth(window.frames)
        mean = futures.mean(axis=0, dtype=np.float32)
        if self._encoder:
            score = score_latents(window, futures, truth)
            last = self._truth(window.context.frames[-1:])[0]
            self._pooled["transitions"].append(recoverability.transitions(last, mean))
            self._pooled["actions"].append(window.actions.mean(axis=1))
        else:
            score = score_frames(window, futures)
            self._add_extras(score)
        if rollout.branch:
            other = self._futures(rollout.branch, predictions[1]).mean(axis=0, dtype=np.float32)
            other_truth = self._truth(rollout.branch.frames)
            faithfulness = branches.failure_faithfulness(other, truth, other_truth)
            divergence = branches.counterfactual_divergence(mean, other, truth, other_truth)
            score.curves["counterfactual_divergence"] = divergence
            score.curves["failure_faithfulness"] = np.where(
                rollout.branch_fails, faithfulness, np.nan
            )
        self._add_ranks(futures, truth)
        for name, curve in with_state(score, predictions[0]).curves.items():
            self._curves[name].append(curve)
        return score

    def curves(self) -> dict[str, np.ndarray]:
        """(rollouts, horizon), of the metrics that each rollout has a value of."""
        return {name: np.array(self._curves[name]) for name in METRICS if name in self._curves}

    def metrics(self, bootstrap: Bootstrap) -> dict[str, dict[str, Any]]:
        results = {}
        for name, curves in self.curves().items():
            summaries = summary_of(curves)
            results[name] = {
                "summary": bootstrap.estimate(summaries) | {"rollouts": int(_present(summaries))},
                "curve": bootstrap.estimate(curves) | {"rollouts": _present(curves).tolist()},
            }
        for name, statistic in self._pooled_statistics().items():
            summary = bootstrap.estimate_with(lambda rows, of=statistic: summary_of(of(rows)))  # type: ignore[misc]
            results[name] = {"summary": summary, "curve": bootstrap.estimate_with(statistic)}
        if len(self._pooled["true_clips"]) > 1:
            clips = (np.vstack(self._pooled[kind]) for kind in ("true_clips", "predicted_clips"))
            results["fvd"] = {
                "summary": {"value": frechet_distance(*clips), "low": None, "high": None}
            }
        return {
            name: METRICS[name]._asdict() | results[name] for name in METRICS if name in results
        }

    def _futures(self, window: Window, prediction: Prediction) -> np.ndarray:
        futures = prediction[window.context.camera]
        return futures if self.predictor.is_latent else np.array([*map(self._truth, futures)])

    def _truth(self, frames: np.ndarray) -> np.ndarray:
        return self._encoder.encoded(frames) if self._encoder else frames

    def _add_extras(self, score: Score) -> None:
        lpips, fvd, dino = self._extras
        if dino:
            score.curves.update(dino.curves(score.window, score.futures))
        if lpips:
            score.curves["lpips"] = np.mean(
                [lpips(f, score.window.frames) for f in score.futures], axis=0
            )
        if fvd:
            self._pooled["true_clips"].append(fvd.network(score.window.frames))
            self._pooled["predicted_clips"].extend(map(fvd.network, score.futures))

    def _add_ranks(self, futures: np.ndarray, truth: np.ndarray) -> None:
        ranks = self._pooled["ranks"]
        if ranks and ranks[0].shape[1] != len(futures) + 1:
            raise ValueError(
                f"The model {self.predictor.name} returned {len(futures)} samples. Expected "
                f"{ranks[0].shape[1] - 1}, as before."
            )
        ranks.append(rank_shares(futures, truth) if len(futures) > 1 else np.zeros((0, 2)))

    def _pooled_statistics(self) -> dict[str, Statistic]:
        """Those that only the whole set of rollouts has a value of."""
        statistics: dict[str, Statistic] = {}
        if len(self._pooled["transitions"]) >= recoverability.LEAST_ROLLOUTS:
            arrays = (np.array(self._pooled[kind]) for kind in ("transitions", "actions"))
            statistics["action_recoverability"] = recoverability.recoverability(*arrays)
        if (ranks := np.array(self._pooled["ranks"])).size:

            def errors(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
                return calibration_errors(mean_of_present(ranks[rows], 1))

            statistics["calibration_ece"] = lambda rows: errors(rows)[0]
            statistics["calibration_mce"] = lambda rows: errors(rows)[1]
        return statistics


def _present(values: np.ndarray) -> np.ndarray:
    return (~np.isnan(values)).sum(axis=0)
