"""Problem files in the place of an id, for the commands."""

import os
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import gymnasium as gym

from manipgym._util import choices
from manipgym.assets.blob import sha256
from manipgym.registry.ids import find_id
from manipgym.registry.libero.own_files import Paths, own_tasks

_USUAL_ID = "Libero-Long-v0"


def is_of_files(env_id: str) -> bool:
    return bool(re.fullmatch("Own_[0-9a-f]{12}", env_id))


def id_for(given: Paths, bddl_file: Paths | None = None) -> str:
    """For a command that takes one id, or problem files."""
    first, *others = ids_for(given, bddl_file, find_id) or [""]
    if others:
        raise ValueError(f"{first} and {others[0]} are both named. Give one id, or only problems.")
    return first


def ids_for(given: Paths, bddl_file: Paths | None, check: Callable[[str], object]) -> list[str]:
    """The names among `given`, and a new id for its files. `check` refuses what is no name."""
    names, paths = list[str](), list[str]()
    for item in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if isinstance(item, os.PathLike):
            paths.append(os.fspath(item))
            continue
        for part in [str(item)] if _exists(str(item)) else choices.names(str(item)):
            (paths if _is_path(part, check) else names).append(part)
    if bddl_file is None:
        return names + ([_registered(paths, _USUAL_ID)] if paths else [])
    if paths or len(names) != 1:
        raise ValueError("Give bddl_file beside one id, or give the files in the id's place.")
    return [_registered(bddl_file, names[0])]


def _is_path(given: str, check: Callable[[str], object]) -> bool:
    try:
        check(given)
    except ValueError:
        looks_like_one = given.lower().endswith((".bddl", os.sep)) or given.startswith((".", "/"))
        if looks_like_one and not _exists(given):
            raise ValueError(f"There is no file or folder {given}. Check its spelling.") from None
        return _exists(given)
    if _exists(given) and any(Path(given).glob("*.bddl")):
        warnings.warn(f"{given} is taken as an id. For the folder, write ./{given}.", stacklevel=1)
    return False


def _exists(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 - these take any text


def _registered(paths: Paths, base_id: str) -> str:
    """The id is named after its content, so an edited problem never has its earlier self's."""
    base, tasks = find_id(base_id), own_tasks(paths)
    base.check_options({"bddl_file": paths})
    content = [base.name, *((task.base_name, task.fingerprint()) for task in tasks)]
    name, spec = f"Own_{sha256(repr(content).encode())[:12]}", gym.spec(base.name)
    gym.registry.pop(name, None)
    gym.register(
        name,
        spec.entry_point,
        max_episode_steps=base.step_limit,
        kwargs=spec.kwargs | {"bddl_file": tasks},
        additional_wrappers=spec.additional_wrappers,
        disable_env_checker=True,
    )
    return name
