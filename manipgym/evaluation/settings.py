"""All that decides a run's episodes and their results, as plain data."""

import json
from typing import Any

import numpy as np

from manipgym._util import choices
from manipgym.assets.pack import HOW_TO_GET, open_pack
from manipgym.assets.settings import DataError
from manipgym.envs.libero.pack_policy import POLICIES, PackPolicy
from manipgym.envs.render.cameras import checked_size
from manipgym.evaluation.plan import Plan
from manipgym.evaluation.player import ENV_KEYWORDS, env_for, versions
from manipgym.evaluation.protocols import PROTOCOLS
from manipgym.registry.ids import LIBERO_IDS
from manipgym.registry.keywords import check_family_keywords
from manipgym.registry.selection import category_named

Settings = dict[str, Any]


def filter_settings(task_ids: Any, category: Any, difficulty: Any) -> Settings:
    """In one spelling, so that the same request typed another way resumes."""
    settings: Settings = {}
    if task_ids is not None:
        settings["task_ids"] = choices.integers("task_ids", task_ids)
    if category is not None:
        settings["category"] = sorted(set(map(category_named, choices.names(category))))
    if difficulty is not None:
        settings["difficulty"] = choices.integers("difficulty", difficulty)
    return settings


def protocol_settings(env_id: str, protocol: str | None, given: Settings) -> Settings:
    """The protocol's own, with what the user has `given` in their place."""
    check_family_keywords(env_id, given | {"protocol": protocol})
    if env_id not in LIBERO_IDS:
        return {"seed": 0} | given
    name = choices.choose("protocol", protocol or "openvla", PROTOCOLS)
    usual = PROTOCOLS[name]
    chunk = {"chunk_steps": usual.chunk_steps} if usual.chunk_steps else {}
    return {"protocol": name, "seed": usual.seed, **chunk, **usual.keywords()} | given


def check_env_keywords(keywords: Settings) -> None:
    for name in keywords:
        if name not in ENV_KEYWORDS:
            raise ValueError(f"Unknown keyword {name!r}. The env's are {', '.join(ENV_KEYWORDS)}.")


def resolved(settings: Settings, plan: Plan, earlier: Settings) -> tuple[Settings, int]:
    """With `auto` answered, as it was `earlier` if the run is resumed; and the action size."""
    settings, job = dict(settings), next(iter(plan))
    if choices.plain(str(settings.get("renderer", "auto"))) == "auto" and "renderer" in earlier:
        settings["renderer"] = earlier["renderer"]
    env = env_for(job, settings)
    actual = env.keywords() | {"renderer": env.renderer}
    settings |= {name: actual[name] for name in ENV_KEYWORDS if name in actual and name in settings}
    settings |= {name: actual[name] for name in ("obs_type", "control_mode", "renderer")}
    if "image_size" in settings:
        settings["image_size"] = _plain_size(settings["image_size"])
    if not job.split:
        has_layouts = "layout" in env.perturbed_dimensions
        settings["pack"] = _pack_for(plan, settings.get("pack", "auto"), has_layouts)
    kept = {
        name: value for name, value in settings.items() if value is not None and value is not False
    }
    text = json.dumps(kept | versions(), default=lambda value: np.asarray(value, object).tolist())
    return json.loads(text), len(env.action_spec.is_grip)


def _plain_size(given: Any) -> Any:
    sizes = (
        {checked_size(size) for size in given.values()}
        if isinstance(given, dict)
        else {checked_size(given)}
    )
    if len(sizes) > 1:
        return given
    ((height, width),) = sizes
    return height if height == width else [height, width]


def _pack_for(plan: Plan, given: str, has_layouts: bool) -> str:
    """A score on stand-ins is not the benchmark's, so they are never a fallback."""
    needy = {task for task in plan.values() if task.needs_pack or has_layouts}
    if choices.choose("pack", given, POLICIES) == "stand-in":
        return "stand-in"
    if needy:
        try:
            open_pack()
        except DataError as error:
            raise DataError(
                f"{len(needy):,} of the selected variants need LIBERO-plus's asset pack, but "
                f"{error}. {HOW_TO_GET} Or accept stand-ins, whose scores are not the "
                "benchmark's, with --pack stand-in."
            ) from error
    return "official"


def fetch_for(settings: Settings, tasks: list[Any]) -> None:
    """Ahead of the work, so that it does not meet the network hours in."""
    if settings.get("pack") == "official":
        PackPolicy("official").prefetch(tasks)
