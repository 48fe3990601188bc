"""An env worker's part: it plays one episode at a time, and pauses for the policy."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import manipgym
from manipgym.envs import mujoco
from manipgym.envs.base import ManipulationEnv, base_of
from manipgym.evaluation.folder import Record
from manipgym.evaluation.plan import Job, chance
from manipgym.evaluation.protocols import PROTOCOLS
from manipgym.policies.host import random_actions
from manipgym.policies.openpi import resized_with_padding

ENV_KEYWORDS = (
    *("obs_type", "image_size", "cameras", "depth", "segmentation", "renderer", "control_mode"),
    *("perturb", "pack", "instruction", "image_orientation"),
)
_OWN_STEPS_AT_ONCE = 100
_RECORDED = (
    *("task", "instruction", "episode_seed", "init_state", "category", "difficulty"),
    *("exact_assets", "axis", "perturb"),
)


class Pause(NamedTuple):
    step: int
    observation: Any
    """None for the built-in policies, which need none."""
    info: dict[str, Any] | None = None
    """At the episode's start."""


class End(NamedTuple):
    record: Record
    actions: np.ndarray


def versions() -> dict[str, str]:
    return {"manipgym_version": manipgym.__version__, "mujoco_version": mujoco.__version__}


def env_for(job: Job, settings: dict[str, Any], **overrides: Any) -> ManipulationEnv:
    keywords = {name: settings[name] for name in ENV_KEYWORDS if name in settings}
    keywords |= {"split": job.split} if job.split else {}
    return base_of(gym.make(job.key.env_id, **keywords | overrides), "evaluate")


def begin(env: ManipulationEnv, job: Job, first_seed: int) -> tuple[Any, dict[str, Any]]:
    options = {"task_id": job.task_id}
    if not job.split:  # the scripts take the start states in turn, and layouts have only one
        (task,) = manipgym.tasks(job.env_id, task_ids=job.task_id)
        has_own_layout = "layout" in env.perturbed_dimensions and not task.layout
        options |= {} if has_own_layout else {"init_state": job.episode % len(task.start_states())}
    elif job.split != "train":
        options["episode"] = job.episode
    return env.reset(seed=first_seed + job.episode, options=options)


def record_of(job: Job, env: ManipulationEnv, info: dict[str, Any]) -> Record:
    task, data = env.episode.task, env.data
    ending = info.get("end_reason") or ("success" if info["is_success"] else "timeout")
    return {
        **job._asdict(),
        "is_success": bool(info["is_success"]),
        "score": float(info["score"]),
        "steps": env.episode.step,
        "end_reason": ending,
        "error": None,
        **{name: info[name] for name in _RECORDED if name in info},
        **({"track": task.track} if job.split else {"base_task": task.base_name}),
        "final_state": hashlib.sha256(data.qpos.tobytes() + data.qvel.tobytes()).hexdigest()[:16],
    }


class Player:
    def __init__(self, settings: dict[str, Any], built_in: str | None) -> None:
        if not versions().items() <= settings.items():
            raise ValueError(f"A worker has {versions()}. Install the same ones on every node.")
        self._settings, self._built_in = settings, built_in
        self._protocol = PROTOCOLS.get(settings.get("protocol", ""))
        self._place: tuple[str, str] | None = None

    def start(self, job: Job) -> Pause:
        if self._place != (place := (job.key.env_id, job.split)):
            # Frames that no policy sees are not drawn.
            blind = {"obs_type": "state", "depth": False, "segmentation": False}
            self._env = env_for(job, self._settings, **(blind if self._built_in else {}))
            self._place = place
        observation, info = begin(self._env, job, self._settings["seed"])
        self._job, self._actions = job, list[np.ndarray]()
        self._max_steps = self._settings.get("max_steps") or (
            self._protocol.max_steps(job.env_id) if self._protocol else None
        )
        if self._built_in == "expert":
            expert = manipgym.expert(self._env)
            self._own_actions: Iterator[np.ndarray] = (expert() for _ in repeat(None))
        elif self._built_in:
            self._own_actions = random_actions(self._env, info)
        seed = chance(job.key, info["episode_seed"])
        return Pause(0, self._as_shown(observation), info | {"seed": seed})

    def advance(self, actions: Iterable[np.ndarray] | None) -> Pause | End:
        """With None, a built-in policy takes some steps."""
        env = self._env
        if actions is None:
            actions = islice(self._own_actions, _OWN_STEPS_AT_ONCE)
        with env.unobserved():
            for action in actions:
                _, _, terminated, truncated, info = env.step(action)
                self._actions.append(action)
                if terminated or truncated or env.episode.step == self._max_steps:
                    return End(record_of(self._job, env, info), np.array(self._actions))
        return Pause(env.episode.step, None if self._built_in else self._as_shown(env.observe()))

    def _as_shown(self, observation: Any) -> Any:
        side = self._protocol and self._protocol.resized_to
        if not (side and isinstance(observation, dict)):
            return observation
        images = (key for key in observation if key.startswith("image_"))
        return observation | {key: resized_with_padding(observation[key], side) for key in images}
