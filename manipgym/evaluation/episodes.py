"""Playing one episode of an evaluation, and the row that it leaves in episodes.jsonl."""

import functools
import hashlib
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.envs.perturb.perturbations import Perturbations, read_request
from manipgym.evaluation.folder import Record
from manipgym.evaluation.imagining import imagined, parting_step
from manipgym.evaluation.plan import Job, chance, episodes_of
from manipgym.evaluation.settings import Settings
from manipgym.policies.actors import actor_of
from manipgym.policies.client import Request
from manipgym.policies.openpi import resized_with_padding
from manipgym.registry.selection import task_with_id
from manipgym.runner.loop import First, Rules, playing
from manipgym.world_models.predictor import load_model
from manipgym.wrappers import Imagine, TrackEvents

_RECORDED = (
    *("task", "instruction", "episode_seed", "init_state", "category", "difficulty"),
    *("exact_assets", "axis", "perturb", "version"),
)


class Trial(NamedTuple):
    """An episode under perturbations of its own, which are laid over the run's."""

    job: Job
    perturb: str

    def __str__(self) -> str:
        return f"{self.job} under {self.perturb or 'no perturbation'}"


class End(NamedTuple):
    record: Record
    actions: np.ndarray


Playing = Generator[Request | None, Any, End]


def begin(env: ManipulationEnv, job: Job, settings: Settings, perturb: str = "") -> First:
    """Tasks share their episode seeds, so perturbations are drawn from the task too."""
    options = env.numbered_start(task_with_id(job.env_id, env.tasks, job.task_id), job.episode)
    request: dict[str, Any] = {}
    for layer in (job.dimension, settings.keywords.get("perturb"), perturb):
        request |= read_request(layer, env.dimensions)
    drawn = Perturbations().overlaid(request, chance(settings.seed, job.key, "perturb"))
    options |= {"task_id": job.task_id, "perturb": str(drawn)}
    return env.reset(seed=settings.seed + job.episode, options=options)


def record_of(job: Job, tracked: TrackEvents, info: dict[str, Any]) -> Record:
    env = base_of(tracked, "evaluate")
    ending = info.get("end_reason") or ("success" if info["is_success"] else "timeout")
    outcome = tracked.outcome()
    return {
        **job._asdict(),
        "is_success": bool(info["is_success"]),
        "score": float(info["score"]),
        "steps": env.episode.step,
        "end_reason": ending,
        "error": None,
        **({"category": job.dimension} if job.dimension else {}),
        **{name: info[name] for name in _RECORDED if name in info},
        **episodes_of(job.env_id).labels(env.episode.task),
        **outcome | {"events": list(outcome["events"])},
        "final_state": final_state_of(env),
    }


def final_state_of(env: ManipulationEnv) -> str:
    return hashlib.sha256(env.data.qpos.tobytes() + env.data.qvel.tobytes()).hexdigest()[:16]


def error_record(job: Job, error: Exception) -> Record:
    return {**job._asdict(), **dict.fromkeys(("is_success", "score", "steps")), "error": str(error)}


class EpisodeWork:
    """For a `WorkerPool`. The built-in policies play in the worker, and others are asked.

    With a world model, each episode is played on true frames, and then on the model's.
    """

    def __init__(self, settings: Settings, built_in: str | None, world_model: Any = None) -> None:
        self._settings, self._built_in, self._world_model = settings, built_in, world_model
        self._place: tuple[str, str] | None = None

    def __call__(self, given: Job | Trial) -> Playing:
        job, perturb = given if isinstance(given, Trial) else (given, "")
        if self._place != (place := (job.key.env_id, job.split)):
            # Frames that no policy sees are not drawn.
            blind = {"obs_type": "state", "depth": False, "segmentation": False}
            self._env = self._settings.env_for(job, **(blind if self._built_in else {}))
            self._place = place
        end = true_end = yield from self._playing(job, perturb, None)
        if self._world_model is None:
            return end
        if not self._built_in:
            end = yield from self._playing(job, perturb, imagined(self._env, self._loaded_model))
        true = {f"true_{key}": true_end.record[key] for key in ("is_success", "score", "steps")}
        parting = parting_step(self._env, end.actions, true_end.actions)
        return end._replace(record=end.record | true | {"parting_step": parting})

    @functools.cached_property
    def _loaded_model(self) -> Any:
        return load_model(self._world_model)

    def _playing(self, job: Job, perturb: str, imagine: Imagine | None) -> Playing:
        settings, built_in, env = self._settings, self._built_in, self._env
        observation, info = begin(env, job, settings, perturb)
        seed, side = info["episode_seed"], settings.rules(job.env_id).resized_to
        actor = actor_of(built_in, env, seed, expert_gives_up=False) if built_in else None
        rules = Rules(
            max_steps=settings.step_limit(job.env_id),
            observes="never" if built_in else "every chunk",
            shown=lambda real: _resized(side, imagine.observation(real) if imagine else real),
        )
        first, tracked = (
            (observation, info | {"seed": chance(job.key, seed)}),
            TrackEvents(imagine or env),
        )
        actions, info = yield from playing(tracked, first, actor, rules)
        return End(record_of(job, tracked, info), np.array(actions))


def _resized(side: int | None, observation: Any) -> Any:
    if not (side and isinstance(observation, dict)):
        return observation
    images = (key for key in observation if key.startswith("image_"))
    return observation | {key: resized_with_padding(observation[key], side) for key in images}
