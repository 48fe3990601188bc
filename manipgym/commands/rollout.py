"""Running one episode into a video."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm

from manipgym._util import choices
from manipgym._util.files import replacing
from manipgym._util.video import VideoWriter
from manipgym.policies.host import Policy, load_policy, play
from manipgym.registry.ids import LIBERO_IDS, canonical_id
from manipgym.registry.keywords import check_family_keywords
from manipgym.registry.selection import tasks


@dataclass(frozen=True)
class Rollout:
    video: Path
    steps: int
    info: dict[str, Any]
    """After the last step."""


def rollout(
    env_id: str,
    out: str | PathLike[str] | None = None,
    *,
    policy: str | Policy | None = None,
    task_id: int | None = None,
    init_state: int | None = None,
    episode: int | None = None,
    seed: int = 0,
    steps: int | None = None,
    **keywords: Any,
) -> Rollout:
    """Film a policy, as `record` takes them, with the cameras upright and side by side.

    Without a policy, an EBench task is played by its expert, and a LIBERO task by a random wander.
    Without `task_id`, the seed picks a task, if possible one without noise or need of the pack.
    `keywords` go to `gym.make`.
    """
    env_id = canonical_id(env_id)
    is_libero = env_id in LIBERO_IDS
    check_family_keywords(env_id, keywords | {"init_state": init_state, "episode": episode})
    generator = np.random.default_rng(choices.at_least(0, "seed", seed))
    if task_id is None:
        filters = {name: keywords.get(name) for name in ("task_ids", "category", "difficulty")}
        selected = tasks(env_id, **filters)
        plain = [task for task in selected if not (is_libero and (task.needs_pack or task.noise))]
        candidates = plain or selected
        task_id = candidates[generator.integers(len(candidates))].task_id
    if is_libero and policy is None and keywords.get("control_mode", "relative") != "relative":
        raise ValueError("The random wander needs control_mode='relative'. Pass a policy.")
    if steps is not None:
        keywords["max_episode_steps"] = choices.at_least(1, "steps", steps)
    video = Path(out or f"{env_id}-task{task_id}-seed{seed}.mp4").expanduser()
    start = {"init_state": init_state or 0} if is_libero else {"episode": episode}

    with (
        replacing(video, ".mp4") as partial,
        gym.make(env_id, render_mode="rgb_array", **keywords) as env,
    ):
        first = env.reset(seed=seed, options={"task_id": task_id, **start})
        policy = load_policy(policy or (_wander(generator) if is_libero else "expert"))
        taken, info = _film(env, first, policy, partial)
    return Rollout(video, taken, info)


def _film(
    env: gym.Env[Any, Any], first: tuple[Any, dict[str, Any]], policy: str | Policy, path: Path
) -> tuple[int, dict[str, Any]]:
    limit = env.spec.max_episode_steps if env.spec else None
    with (
        VideoWriter(path, env.metadata["render_fps"]) as writer,
        tqdm(total=limit, unit="step", disable=None) as bar,
    ):
        writer.add(_video_frame(env, first[0]))
        steps = 0
        for observation, info in play(policy, env, first):  # noqa: B007 - the last is returned
            writer.add(_video_frame(env, observation))
            steps += 1
            bar.update()
    return steps, info


def _wander(generator: np.random.Generator) -> Policy:
    """Random actions that change slowly and drift back, so that the hand stays in view."""
    action, travelled = np.zeros(7), np.zeros(7)

    def act(_: Any) -> np.ndarray:
        action[:] = (
            0.9 * action - 0.01 * travelled + generator.normal(size=7) * ([0.1] * 3 + [0.03] * 4)
        )
        travelled[:] += action
        return action.clip(-1, 1).astype(np.float32)

    return act


def _video_frame(env: gym.Env[Any, Any], observation: Any) -> np.ndarray:
    upright = env.get_wrapper_attr("upright")
    images = [
        upright(observation[key]) for key in observation if str(key).startswith("image_")
    ] or [env.render()]
    # The codec needs even sides.
    height = -(-max(len(image) for image in images) // 2) * 2
    return np.hstack(
        [np.pad(i, ((0, height - len(i)), (0, i.shape[1] % 2), (0, 0))) for i in images]
    )
