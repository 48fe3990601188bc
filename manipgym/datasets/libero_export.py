"""Exporting recorded episodes as LIBERO's demonstration files, of which each has one task."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from manipgym._util.files import replacing
from manipgym.datasets.episodes import RecordedEpisode
from manipgym.datasets.hdf5 import Export, attributes_of, open_to_write
from manipgym.datasets.libero_files import SUFFIXES
from manipgym.envs.libero import model_xml, panda
from manipgym.envs.libero.env import LiberoEnv
from manipgym.envs.libero.perturbing import composed
from manipgym.envs.observations import VECTOR_KEYS
from manipgym.envs.spec import axis_angle

_CAMERAS = {"wrist": "eye_in_hand"}
_KINDS = {"image": "rgb", "depth": "depth_m"}
_ROBOSUITE_TYPE = 1
_NOT_IN_THE_FILES = (
    *("distractors", "mass", "friction", "shove"),
    *("action_delay", "observation_delay", "action_noise"),
)
"""The perturbations under which a file's actions, states and frames would not belong together."""


@contextlib.contextmanager
def libero_files(out: Path) -> Iterator[Export]:
    """`out` is one file, or a new folder for a `SUITE/TASK_demo.hdf5` of each task."""
    is_file, problems = out.suffix.lower() in SUFFIXES, set[str]()
    if not is_file and out.exists() and (out.is_file() or any(out.iterdir())):
        raise ValueError(
            f"Cannot export to {out}. Name a new folder, or a file that ends in .hdf5."
        )

    def export(env: gym.Env, options: dict[str, Any], episode: RecordedEpisode) -> None:
        base = env.unwrapped
        if not isinstance(base, LiberoEnv) or base.control_mode != "relative":
            raise ValueError(
                "LIBERO's files hold its own tasks, in relative control. Use the format robomimic."
            )
        observation, info = env.reset(options=options)
        if lost := [
            name for name in _NOT_IN_THE_FILES if name in base.episode.perturbations.active
        ]:
            raise ValueError(
                f"LIBERO's files cannot hold an episode's {' or '.join(lost)}. "
                "Use the format robomimic."
            )
        task = composed(base.episode.task, base.episode.perturbations)
        problems.add(problem := f"{task.suite}/{task.problem_name}")
        if is_file and len(problems) > 1:
            raise ValueError(
                f"One of LIBERO's files holds one task, but there are {sorted(problems)}. Name a "
                "folder to get a file for each, or choose episodes."
            )
        path = partial if is_file else partial / f"{problem}_demo.hdf5"
        path.parent.mkdir(parents=True, exist_ok=True)
        with open_to_write(path) as (file, append):
            if "data" not in file:
                file.create_group("data").attrs.update(_description(base, problem))
            data = file["data"]
            demo = data.create_group(f"demo_{len(data)}")
            demo.attrs.update(attributes_of(info), num_samples=len(episode))
            demo.attrs["model_file"] = model_xml.written(base.episode)
            demo.attrs["init_state"] = base.get_sim_state()
            for step, action in enumerate(episode.actions(), start=1):
                row, is_last = _row(base, observation), step == len(episode)
                observation, *_, info = env.step(action)
                ends = {"dones": is_last, "rewards": is_last and info["is_success"]}
                append(demo, row | {"actions": action} | {k: np.uint8(v) for k, v in ends.items()})
            data.attrs.update(num_demos=len(data), total=data.attrs["total"] + len(episode))

    with replacing(out, *SUFFIXES * is_file) as partial:
        yield export
        if not problems:
            raise ValueError("No episode matches its recording. Replay it without out to see why.")


def _row(env: LiberoEnv, observation: Any) -> dict[str, Any]:
    """From before the action, as in OpenVLA's regenerated files. Pictures start at the bottom."""
    sim, seen = env.episode.sim, {}
    for key, picture in observation.items() if isinstance(observation, dict) else ():
        if key not in VECTOR_KEYS:
            kind, camera = key.split("_", 1)
            name = f"{_CAMERAS.get(camera, camera)}_{_KINDS.get(kind, kind)}"
            seen[name] = env.upright(picture)[::-1].copy()
    joints, position = sim.judged_qpos.copy(), sim.observed_data.site(panda.GRIP_SITE).xpos.copy()
    quaternion = sim.observed_data.body(panda.HAND_BODY).xquat
    seen |= {
        "joint_states": joints[panda.ARM],
        "gripper_states": joints[panda.FINGERS],
        "ee_pos": position,
        "ee_ori": axis_angle(quaternion),
        "ee_states": np.concatenate([position, axis_angle(quaternion)]),
    }
    robot = np.concatenate([joints[panda.FINGERS], position, np.roll(quaternion, -1)])
    return {"obs": seen, "states": env.get_sim_state(), "robot_states": robot}


def _description(env: LiberoEnv, name: str) -> dict[str, Any]:
    task, problem = env.episode.task, env.episode.problem
    bddl_file, env_name = f"libero/libero/bddl_files/{name}.bddl", problem.name.title()
    about = {"problem_name": problem.name, "domain_name": "robosuite"}
    settings = {"robots": ["Panda"], "control_freq": 20, "bddl_file_name": bddl_file}
    arguments = {"type": _ROBOSUITE_TYPE, "env_name": env_name, "problem_name": problem.name}
    return {
        "total": 0,
        "env_name": env_name,
        "tag": "libero-v1",
        "macros_image_convention": "opengl",
        "bddl_file_name": bddl_file,
        "problem_info": json.dumps(about | {"language_instruction": problem.language}),
        "env_args": json.dumps(arguments | {"bddl_file": bddl_file, "env_kwargs": settings}),
    } | ({"bddl_file_content": task.own_text} if task.own_text else {})
