"""Our benchmarks for vla-eval: `benchmark: manipgym.integrations.vla_eval:Benchmark`."""

from typing import Any

import numpy as np
from vla_eval.benchmarks.base import StepBenchmark, StepResult

from manipgym.evaluation.episodes import begin
from manipgym.evaluation.plan import Job, ids_named
from manipgym.evaluation.settings import Settings
from manipgym.policies.client import Request
from manipgym.policies.vla_eval import ObservationParams, actions_in
from manipgym.registry.ids import find_id


class Benchmark(StepBenchmark):  # type: ignore[misc]
    """The episodes of `manipgym evaluate`, under vla-eval's own runner.

    It takes what vla-eval's LIBERO class takes, so that a model server can set those.

    Args:
        suite: Ids, or names such as "libero_goal" and "libero_plus", as for `evaluate`.
        task_ids, category, difficulty_level, split: Which tasks, as for `evaluate`.
        **keywords: For the env, such as `image_size` and `pack`.
    """

    render_backends = frozenset({"cpu", "gpu"})

    @classmethod
    def configure_render(cls, mode: str) -> dict[str, str]:
        """Nothing has to be set. The keyword `renderer` chooses ours."""
        return {}

    def __init__(
        self,
        suite: str = "libero_spatial",
        *,
        task_ids: Any = None,
        category: str | None = None,
        difficulty_level: int | None = None,
        split: str | None = None,
        seed: int = 7,
        env_seed: int | None = None,
        num_steps_wait: int = 10,
        max_steps: int | None = None,
        send_wrist_image: bool = False,
        send_state: bool = False,
        absolute_action: bool = False,
        quat_no_antipodal: bool = False,
        **keywords: Any,
    ) -> None:
        super().__init__()
        self._params = ObservationParams(
            seed,
            env_seed,
            num_steps_wait,
            max_steps,
            send_wrist_image,
            send_state,
            absolute_action,
            quat_no_antipodal,
        )
        needs = self._params.needs(find_id(ids_named(suite)[0]).benchmark.family)
        wanted = Settings.requested(
            suite,
            needs.keywords_with(keywords),
            **{"task_ids": task_ids, "category": category, "difficulty": difficulty_level},
            **{"protocol": needs.protocol, "seed": needs.seed, "max_steps": needs.max_steps},
            split=split,
            episodes=1,
        )
        self._plan, self._place = wanted.plan(), ("", "")
        self._jobs, self._settings = sorted(self._plan), wanted.resolved(self._plan)

    def get_tasks(self) -> list[dict[str, Any]]:
        """vla-eval groups results by `name`, which is therefore the task's and not its prompt."""
        return [
            {"name": f"{self._plan[job].name} {job.split}".strip(), "suite": job.env_id}
            | {"task_id": job.task_id, "number": number}
            for number, job in enumerate(self._jobs)
        ]

    def reset(self, task: dict[str, Any]) -> Any:
        """Start episode `episode_idx` of one of `get_tasks`."""
        job = self._jobs[task["number"]]
        if self._place != (place := (job.key.env_id, job.split)):
            self._env, self._place = self._settings.env_for(job), place
        self._limit, job = self._limit_of(job), job._replace(episode=task.get("episode_idx", 0))
        observation, self._info = begin(self._env, job, self._settings)
        self._film(observation)
        return observation

    def step(self, action: dict[str, Any]) -> StepResult:
        """The episode is done at a success, a failure by the task's rules, or its step limit."""
        observation, reward, terminated, truncated, info = self._env.step(actions_in(action))
        is_done = bool(terminated or truncated or self._env.episode.step >= self._limit)
        self._film(observation)
        self._recorder.record_step(reward=reward, done=is_done, success=info["is_success"])
        return StepResult(observation, reward, is_done, info)

    def make_obs(self, raw_obs: Any, task: dict[str, Any]) -> dict[str, Any]:
        """Under the keys of vla-eval's LIBERO class."""
        episode = self._env.episode
        request = Request(
            0, episode.step, raw_obs, self._info, self._env.observed_episode.readings()
        )
        return self._params.observation(request)

    def get_step_result(self, step_result: StepResult) -> dict[str, Any]:
        """`score` is the share of the goal, or EBench's score."""
        return {"success": step_result.info["is_success"], "score": step_result.info["score"]}

    def get_metric_keys(self) -> dict[str, str]:
        """Both are averaged."""
        return {"success": "mean", "score": "mean"}

    def get_metadata(self) -> dict[str, Any]:
        """With the longest step limit, and all of our settings."""
        return {
            "max_steps": max(map(self._limit_of, self._jobs)),
            "manipgym": self._settings.stored(),
        }

    def _limit_of(self, job: Job) -> int:
        return self._settings.step_limit(job.env_id) or self._plan[job].max_steps

    def _film(self, observation: Any) -> None:
        if self._recorder.is_active and isinstance(observation, dict):
            image: np.ndarray = observation[f"image_{self._env.rig.named(None)}"]
            self._recorder.record_video(self._env.upright(image))
