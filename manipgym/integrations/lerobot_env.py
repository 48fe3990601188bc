"""Our envs as LeRobot's evaluation loop expects them. This needs no LeRobot itself."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from manipgym._util import choices
from manipgym.datasets.columns import PandaColumns
from manipgym.evaluation.episodes import begin
from manipgym.evaluation.plan import Job, chance, ids_named
from manipgym.evaluation.settings import Settings
from manipgym.registry.ids import find_id

_FIRST_SEED = 1000
_ROUNDS = 50


class LerobotEnv(gym.Env[dict[str, Any], np.ndarray]):
    """LeRobot seeds its n-th episode with 1000 + n, which here picks the n-th selected episode.

    They are shuffled, so that a few cover all kinds. After the last, the next start states follow.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"]}  # noqa: RUF012 - Gymnasium's convention

    def __init__(
        self,
        task: str,
        *,
        task_ids: Any = None,
        category: Any = None,
        difficulty: Any = None,
        split: Any = None,
        episode_length: int | None = None,
        render_mode: str = "rgb_array",
        **keywords: Any,
    ) -> None:
        has_protocol = "lerobot" in find_id(ids_named(task)[0]).benchmark.protocols
        wanted = Settings.requested(
            task,
            {name: value for name, value in keywords.items() if value is not None},
            **{"task_ids": task_ids, "category": category, "difficulty": difficulty},
            split=split,
            protocol="lerobot" if has_protocol else None,
        )
        self._plan, self.render_mode = wanted.plan(), render_mode
        self._jobs = sorted(self._plan, key=lambda job: chance(job.key))
        self._settings = wanted.resolved(self._plan)
        if self._settings.keywords["obs_type"] == "state":
            raise ValueError("LeRobot's policies need obs_type 'pixels_agent_pos' or 'pixels'.")
        self._length = episode_length and choices.at_least(1, "episode_length", episode_length)
        self._max_episode_steps = max(map(self._limit_of, self._jobs))
        self._job, self._round, self._place = self._jobs[0], 0, ("", "")
        self._use_env_for(self._job)
        self.metadata = self.metadata | {"render_fps": self._env.metadata["render_fps"]}
        boxes = self._translated(dict(self._env.observation_space))  # type: ignore[call-overload]
        self.observation_space = spaces.Dict(boxes | {"pixels": spaces.Dict(boxes["pixels"])})
        self.action_space = self._env.action_space

    @property
    def task_description(self) -> str:
        """The running episode's instruction."""
        return self._env.task_description

    @property
    def task(self) -> str:
        """The name of the running episode's task."""
        return str(self._plan[self._job].name)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Without a seed it repeats the episode, since LeRobot discards what follows an end."""
        super().reset(seed=seed)
        if seed is not None:
            rounds, index = divmod(seed - _FIRST_SEED, len(self._jobs))
            self._job, self._round = self._jobs[index], rounds % _ROUNDS
        job = self._job
        self._use_env_for(job)
        if job.env_split in ("", "train"):
            job = job._replace(episode=self._round)
        observation, info = begin(self._env, job, self._settings)
        self._latest: Any = observation
        return self._translated(observation), info

    def step(self, action: np.ndarray) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """As the env's own, under LeRobot's keys and with its step limit."""
        self._latest, reward, terminated, truncated, info = self._env.step(action)
        truncated |= self._env.episode.step >= self._limit_of(self._job)
        return self._translated(self._latest), reward, terminated, truncated, info

    def render(self) -> Any:
        """The main camera's latest image, upright."""
        return self._env.upright(self._latest[f"image_{self._env.rig.named(None)}"])

    def close(self) -> None:
        """Free the renderer's memory."""
        self._env.close()

    def _limit_of(self, job: Job) -> int:
        return self._length or self._settings.step_limit(job.env_id) or self._plan[job].max_steps

    def _use_env_for(self, job: Job) -> None:
        if self._place != (place := (job.key.env_id, job.split)):
            self._env, self._place = self._settings.env_for(job), place

    @staticmethod
    def _translated(observation: dict[str, Any]) -> dict[str, Any]:
        cameras = [key.removeprefix("image_") for key in observation if key.startswith("image_")]
        pixels = {PandaColumns.camera_names.get(c, c): observation[f"image_{c}"] for c in cameras}
        vectors = {"agent_pos": "agent_pos", "environment_state": "state"}
        return {"pixels": pixels} | {
            k: observation[v] for k, v in vectors.items() if v in observation
        }
