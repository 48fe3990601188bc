"""Watching and driving an env, or going through a folder's episodes, in the browser."""

import argparse
import contextlib
import os
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

from typing_extensions import Unpack

from manipgym._util import choices
from manipgym._util.imports import load, refusing_quiet_exit
from manipgym.commands import terminal
from manipgym.commands.clips import clips_in
from manipgym.envs.base import base_of
from manipgym.envs.options import MakeOptions, named_options
from manipgym.policies.arguments import PolicyArgs
from manipgym.policies.loading import Policy, configured, env_keywords_for, load_policy, policy_name
from manipgym.registry.ids import RegisteredId, find_id
from manipgym.registry.libero.own_ids import id_for
from manipgym.viewer import require_viser
from manipgym.viewer.players import ClipPlayer, LivePlayer

PageFor = Callable[[Any], Any]
"""Makes the page, given the server."""


@named_options()
@refusing_quiet_exit("policy")
def view(
    target: str | PathLike[str],
    *,
    policy: str | Policy | None = None,
    policy_args: PolicyArgs | None = None,
    task_id: int | None = None,
    init_state: int | None = None,
    episode: int | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    host: str | None = None,
    port: int | None = None,
    **keywords: Unpack[MakeOptions],
) -> None:
    """Serve a page that shows an env or stored episodes, print its address, and wait for Ctrl-C.

    Args:
        target: An id, your own BDDL problems, or the folder of a recording or an evaluation.
        policy: "module:attr", "lerobot:PATH", "vla-eval://host:port" or "ws://host:port"; in
            Python, also the policy. The page offers it beside "expert" and "random". For an
            evaluation, it plays the failures whose actions were not kept.
        policy_args: Keyword arguments for the policy's class or function, such as seed=3.
        task_id: The task to begin with.
        init_state: LIBERO's stored start state. By default the seed picks one.
        episode: The number of an episode in EBench's `split`. By default the seed picks one.
        seed: Decides all that is left open; 0 by default.
        out: The recording that saved episodes are added to. By default it is named after the id.
        host: The address to listen on. By default 127.0.0.1, which only this machine reaches.
        port: By default the first free one from 8080.
        **keywords: For `gym.make`.
    """
    require_viser()
    policy, start = configured(policy, policy_args), {"init_state": init_state, "episode": episode}
    if found := _id_named(target):
        page_for = _live(found, policy, task_id, start, seed or 0, out, dict(keywords))
    else:
        given = {"task_id": task_id, **start, "seed": seed, "out": out, **keywords}
        if names := [name for name, value in given.items() if value is not None]:
            raise ValueError(f"A folder is shown as it was stored. Leave out {', '.join(names)}.")
        page_for = _stored(Path(target).expanduser(), policy)
    server = load("manipgym.viewer.server:Server")(host, port)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            page_for(server).run()
    finally:
        server.stop()


def _id_named(target: str | PathLike[str]) -> RegisteredId | None:
    """None for a folder that holds no problem."""
    folder = Path(target).expanduser()
    if os.path.isdir(folder) and not any(folder.glob("*.[bB][dD][dD][lL]")):  # noqa: PTH112
        with contextlib.suppress(ValueError):  # for a folder that is named like an id, write ./
            return find_id(target) if isinstance(target, str) else None
        return None
    return find_id(id_for(target))


def _live(
    found: RegisteredId,
    policy: str | Policy | None,
    task_id: int | None,
    start: dict[str, int | None],
    seed: int,
    out: str | PathLike[str] | None,
    keywords: dict[str, Any],
) -> PageFor:
    found.check_options(start)
    found.check_unwrapped("view")
    root = Path(out or f"{Path(found.name).name}-episodes").expanduser().absolute()
    if root.is_file():
        raise ValueError(f"{root} is a file. Name a folder for the recording.")
    step_limit = keywords.pop("max_episode_steps", found.step_limit)
    wanted = env_keywords_for(policy, found.benchmark.family, keywords)
    env = found.make(**wanted, max_episode_steps=-1)
    if task_id is None:
        preview = load(found.benchmark.preview)()
        task_id = preview.plain_tasks(base_of(env, "view").tasks)[0].task_id
    env.reset(seed=choices.at_least(0, "seed", seed), options={"task_id": task_id, **start})
    policies = {} if policy is None else {policy_name(policy): load_policy(policy)}
    policies |= {"expert": "expert"} if found.benchmark.expert else {}
    player = LivePlayer(env, policies | {"random": "random"}, step_limit)
    start = {name: value for name, value in start.items() if name in found.benchmark.options}
    return lambda server: load("manipgym.viewer.live_page:LivePage")(server, player, start, root)


def _stored(folder: Path, policy: str | Policy | None) -> PageFor:
    clips, summary = clips_in(folder, policy)
    player = ClipPlayer(clips)
    return lambda server: load("manipgym.viewer.page:ClipPage")(server, player, summary)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("target", metavar="ID_OR_FOLDER")
    terminal.add_options(parser, view, "task_id init_state split episode seed policy policy_args")
    terminal.add_options(parser, view, f"out host port pack control_mode {terminal.PICTURES}")
    terminal.add_extensions(parser)


def run(**arguments: Any) -> None:
    view(**arguments)
