"""What a variant changes, in words and beside its base task."""

import argparse
from os import PathLike
from pathlib import Path
from typing import Any

from PIL import Image
from typing_extensions import Unpack

from manipgym._util.files import replacing
from manipgym._util.imports import load
from manipgym.commands import terminal
from manipgym.envs.options import MakeOptions, named_options
from manipgym.registry.ids import find_id
from manipgym.registry.selection import tasks


@named_options()
def show(
    env_id: str,
    task_id: int,
    out: str | PathLike[str] | None = None,
    *,
    seed: int = 0,
    **keywords: Unpack[MakeOptions],
) -> dict[str, str]:
    """Describe a task, and save a picture of its start; for a variant, beside its base task's.

    Args:
        out: A PNG or JPG file. By default it is named after the task.
        seed: The episode's.
        **keywords: For `gym.make`.

    Returns:
        A line of text for each subject, and the file's path under "picture".
    """
    found = find_id(env_id)
    (task,) = tasks(env_id, task_ids=[task_id])
    path = Path(out or f"{Path(found.name).name}-task{task_id}.png").expanduser()
    with replacing(path, ".png", ".jpg") as partial:
        preview = load(found.benchmark.preview)()
        picture, description = preview.describe(found.name, task, seed, keywords)
        Image.fromarray(picture).save(partial, Image.registered_extensions()[path.suffix.lower()])
    return {"task": f"{task.task_id}: {task.name}", **description, "picture": str(path)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("env_id", metavar="ID")
    parser.add_argument("task_id", metavar="TASK_ID", type=int)
    terminal.add_options(parser, show, f"out seed pack {terminal.CAMERAS}")


def run(**arguments: Any) -> None:
    terminal.print_fields(show(**arguments))
