"""Running one episode into a video."""

import argparse
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm
from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.files import replacing
from manipgym._util.imports import load, refusing_quiet_exit
from manipgym._util.video import VideoWriter
from manipgym.commands import terminal
from manipgym.envs.base import base_of
from manipgym.envs.options import MakeOptions, named_options
from manipgym.policies.actors import actor_of
from manipgym.policies.arguments import PolicyArgs
from manipgym.policies.loading import Policy, configured, env_keywords_for, load_policy
from manipgym.registry.ids import find_id
from manipgym.registry.libero.own_files import Paths
from manipgym.registry.libero.own_ids import id_for, is_of_files
from manipgym.registry.selection import task_with_id
from manipgym.runner.loop import First, Played, Rules, play


@dataclass(frozen=True)
class Rollout:
    """The film of one episode, and how that ended."""

    video: Path
    steps: int
    info: dict[str, Any]
    """After the last step."""


@named_options()
@refusing_quiet_exit("policy")
def rollout(
    env_id: Paths,
    out: str | PathLike[str] | None = None,
    *,
    policy: str | Policy | None = None,
    policy_args: PolicyArgs | None = None,
    task_id: int | None = None,
    init_state: int | None = None,
    episode: int | None = None,
    seed: int = 0,
    steps: int | None = None,
    **keywords: Unpack[MakeOptions],
) -> Rollout:
    """Film one episode as an MP4, with the cameras upright and side by side.

    Args:
        env_id: An id, or your own BDDL files or folders of them, as in docs/own_problems.md.
        out: The file. By default it is named after the task and the seed.
        policy: "expert", "random", "module:attr", "lerobot:PATH", "vla-eval://host:port" or
            "ws://host:port"; in Python, also the policy.
            By default EBench's expert, or a random wander on LIBERO.
        policy_args: Keyword arguments for the policy's class or function, such as seed=3.
        task_id: By default the seed picks one, if possible without noise or need of the pack.
        init_state: LIBERO's stored start state; 0 by default.
        episode: The number of an episode in EBench's `split`. By default the seed picks one.
        seed: Decides all that is left open.
        steps: In place of the id's step limit.
        **keywords: For `gym.make`.
    """
    found = find_id(id_for(env_id, keywords.pop("bddl_file", None)))
    start = {"init_state": init_state, "episode": episode}
    found.check_options(start)
    policy = configured(policy, policy_args)
    preview = load(found.benchmark.preview)()
    generator = np.random.default_rng(choices.at_least(0, "seed", seed))
    if steps is not None:
        keywords["max_episode_steps"] = choices.at_least(1, "steps", steps)
    wanted = env_keywords_for(policy, found.benchmark.family, keywords)
    with found.make(render_mode="rgb_array", **wanted) as env:
        base = base_of(env, "rollout")
        if task_id is None:
            candidates = preview.plain_tasks(base.tasks)
            task_id = candidates[generator.integers(len(candidates))].task_id
        options = preview.start(task := task_with_id(found.name, base.tasks, task_id))
        options |= {name: value for name, value in start.items() if value is not None}
        name = task.base_name if is_of_files(found.name) else f"{found.name}-task{task_id}"
        video = Path(out or f"{Path(name).name}-seed{seed}.mp4").expanduser()
        with replacing(video, ".mp4") as partial:
            first = env.reset(seed=seed, options={"task_id": task_id, **options})
            played = _film(
                env, first, load_policy(policy or preview.policy(base, generator)), partial
            )
    return Rollout(video, len(played.actions), played.info)


def _film(env: gym.Env, first: First, policy: str | Policy, path: Path) -> Played:
    with (
        VideoWriter(path, env.metadata["render_fps"]) as writer,
        tqdm(total=getattr(env.spec, "max_episode_steps", None), unit="step", disable=None) as bar,
    ):

        def add_frame(observation: Any) -> None:
            writer.add(_video_frame(env, observation))
            bar.update()

        writer.add(_video_frame(env, first[0]))
        actor = actor_of(policy, env, first[1]["episode_seed"])
        return play(env, first, actor, Rules(on_step=add_frame))


def _video_frame(env: gym.Env, observation: Any) -> np.ndarray:
    upright = env.get_wrapper_attr("upright")
    images = [
        upright(observation[key]) for key in observation if str(key).startswith("image_")
    ] or [env.render()]
    # The codec needs even sides.
    height = -(-max(len(image) for image in images) // 2) * 2
    return np.hstack(
        [np.pad(i, ((0, height - len(i)), (0, i.shape[1] % 2), (0, 0))) for i in images]
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("env_id", metavar="ID", nargs="+", help=terminal.ID_OR_FILES)
    terminal.add_options(parser, rollout, "task_id init_state split policy policy_args episode")
    terminal.add_options(parser, rollout, f"steps out seed pack {terminal.CAMERAS}")
    terminal.add_extensions(parser)


def run(**arguments: Any) -> None:
    result = rollout(**arguments)
    shown = ("task_id", "task", "instruction", "episode_seed", "init_state", "split", "episode")
    ending = ("exact_assets", "is_success", "score", "end_reason")
    fields = {key: result.info[key] for key in (*shown, *ending) if key in result.info}
    terminal.print_fields(fields | {"steps": result.steps, "video": result.video})
