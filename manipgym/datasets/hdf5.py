"""Exporting recorded episodes as a Minari dataset, or as robomimic's HDF5."""

import contextlib
import dataclasses
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym
import h5py
import numpy as np
from gymnasium import spaces

from manipgym._util.files import replacing
from manipgym.datasets.episodes import RecordedEpisode
from manipgym.envs.base import base_of

Export = Callable[[gym.Env, dict[str, Any], RecordedEpisode], None]
"""Plays an episode in an env, from the options of a reset, into the file."""

_MINARI_VERSION = "0.5.3"
_GYM_ENV_TYPE = 2


@contextlib.contextmanager
def minari_dataset(out: Path) -> Iterator[Export]:
    if not re.fullmatch(r"[-\w]+-v\d+", out.name) or (out / "data").exists():
        raise ValueError(
            f"Cannot export to {out}. Name a new folder as Minari does, such as "
            "~/.minari/datasets/stove-v0."
        )
    metadata: dict[str, Any] = {"dataset_id": out.name, "total_episodes": 0, "total_steps": 0}
    first_spaces: dict[str, spaces.Space[Any]] = {}

    def export(env: gym.Env, options: dict[str, Any], episode: RecordedEpisode) -> None:
        for key in ("observation_space", "action_space"):
            if first_spaces.setdefault(key, getattr(env, key)) != getattr(env, key):
                raise ValueError("The episodes' spaces differ. Export one dataset at a time.")
        metadata.setdefault("env_spec", _spec_of_all_tasks(env).to_json())
        group = file.create_group(f"episode_{metadata['total_episodes']}")
        observation, info = env.reset(options=options)
        group.attrs.update(
            attributes_of(info), id=metadata["total_episodes"], total_steps=len(episode)
        )
        group.attrs["seed"] = info["episode_seed"]
        append(group, {"observations": observation, "infos": _scores(info)})
        for action, column in zip(episode.actions(), episode["action"], strict=True):
            observation, reward, terminated, truncated, info = env.step(action)
            append(group, {"observations": observation, "infos": _scores(info), "actions": column})
            append(group, {"rewards": reward, "terminations": terminated, "truncations": truncated})
        metadata["total_episodes"] += 1
        metadata["total_steps"] += len(episode)

    with replacing(out / "data") as folder:
        folder.mkdir()
        with open_to_write(folder / "main_data.hdf5", track_order=True) as (file, append):
            yield export
        metadata |= {
            "minari_version": _MINARI_VERSION,
            "data_format": "hdf5",
            "jpeg_encoding": False,
        }
        metadata |= {key: json.dumps(_described(space)) for key, space in first_spaces.items()}
        (folder / "metadata.json").write_text(json.dumps(metadata))


@contextlib.contextmanager
def robomimic_file(out: Path) -> Iterator[Export]:
    masks: dict[str, list[bytes]] = {"success": [], "failure": []}

    def export(env: gym.Env, options: dict[str, Any], episode: RecordedEpisode) -> None:
        base, name = base_of(env, "The export"), f"demo_{len(demos)}"
        arguments = {"env_name": base.env_id, "type": _GYM_ENV_TYPE, "env_kwargs": base.keywords()}
        demos.attrs.setdefault("env_args", json.dumps(arguments))
        group = demos.create_group(name)
        observation, info = env.reset(options=options)
        group.attrs.update(attributes_of(info), num_samples=len(episode))
        for step, (action, column) in enumerate(
            zip(episode.actions(), episode["action"], strict=True), start=1
        ):
            state = base.get_sim_state()
            append(group, {"obs": _keyed(observation), "states": state, "actions": column})
            observation, reward, *_ = env.step(action)
            is_last = np.uint8(step == len(episode))
            append(group, {"next_obs": _keyed(observation), "rewards": reward, "dones": is_last})
        demos.attrs["total"] += len(episode)
        masks["success" if episode.summary["is_success"] else "failure"].append(name.encode())

    with replacing(out, ".hdf5", ".h5") as partial, open_to_write(partial) as (file, append):
        demos = file.create_group("data")
        demos.attrs["total"] = 0
        yield export
        for mask, names in masks.items():
            file[f"mask/{mask}"] = np.array(names, "S")


class _Disk(io.FileIO):
    """HDF5 crashes the process after a write has failed, so it is never told of one."""

    error: OSError | None = None

    def write(self, content: Any) -> int:
        rest = memoryview(content).cast("B")
        with self._noting_error():
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        return len(content)

    def truncate(self, size: int | None = None) -> int:
        with self._noting_error():
            super().truncate(size)
        return size or 0

    @contextlib.contextmanager
    def _noting_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = error


@contextlib.contextmanager
def open_to_write(path: Path, **options: Any) -> Iterator[tuple[h5py.File, Callable[..., None]]]:
    """With a function that appends a row, and raises once the disk has refused something."""

    def append(group: h5py.Group, row: Mapping[str, Any]) -> None:
        _append(group, row)
        if disk.error:
            raise disk.error

    is_there = path.exists()
    with _Disk(path, "r+" if is_there else "w+") as disk:
        try:
            with h5py.File(disk, "r+" if is_there else "w", **options) as file:
                yield file, append
        finally:
            if disk.error:  # and not what HDF5 has made of the missing bytes
                raise disk.error


def _append(group: h5py.Group, row: Mapping[str, Any]) -> None:
    for key, value in row.items():
        if isinstance(value, Mapping):
            _append(group.require_group(key), value)
            continue
        value = np.asarray(value)
        if key not in group:
            is_picture = value.ndim > 1
            group.create_dataset(
                key,
                (0, *value.shape),
                value.dtype,
                maxshape=(None, *value.shape),
                chunks=(1 if is_picture else 64, *value.shape),
                compression="lzf" if is_picture else None,
            )
        column = group[key]
        column.resize(len(column) + 1, axis=0)
        column[-1] = value


def _keyed(observation: Any) -> Mapping[str, Any]:
    return observation if isinstance(observation, dict) else {"state": observation}


def attributes_of(info: dict[str, Any]) -> dict[str, Any]:
    return {key: info[key] for key in ("task", "task_id", "instruction", "perturb")} | {
        "exact_assets": info.get("exact_assets", True)
    }


def _scores(info: dict[str, Any]) -> dict[str, Any]:
    return {key: info[key] for key in ("is_success", "score")}


def _spec_of_all_tasks(env: gym.Env) -> gym.envs.registration.EnvSpec:
    base = base_of(env, "The export")
    spec = gym.spec(base.env_id)
    return dataclasses.replace(spec, kwargs=spec.kwargs | base.keywords())


def _described(space: Any) -> dict[str, Any]:
    if isinstance(space, spaces.Dict):
        return {"type": "Dict", "subspaces": {key: _described(box) for key, box in space.items()}}
    bounds = {"low": space.low.tolist(), "high": space.high.tolist()}
    return {"type": "Box", "dtype": str(space.dtype), "shape": space.shape, **bounds}
