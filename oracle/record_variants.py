"""Record what upstream makes of each variant's name: `python record_variants.py OUT.npz`.

Upstream's constructors run up to the point where they would load a scene, so no pack is needed.
"""

import contextlib
import hashlib
import io
import sys
from unittest import mock

import numpy as np
import upstream
from liberoplus.liberoplus import benchmark
from liberoplus.liberoplus.envs.arenas.style import get_texture_filename
from liberoplus.liberoplus.envs.bddl_base_domain import BDDLBaseDomain
from robosuite.models.robots.robot_model import REGISTERED_ROBOTS


def settings_of(suite: str, name: str) -> tuple[list[float], np.ndarray, str]:
    """The main camera's pose, the arm's home joints, and the scene's files."""
    with mock.patch.object(BDDLBaseDomain, "__init__", return_value=None) as constructor:
        problem = upstream.make(suite, name).env
    given, arena = constructor.call_args.kwargs, mock.Mock()
    problem._setup_camera(arena)
    cameras = {call.kwargs["camera_name"]: call.kwargs for call in arena.set_camera.call_args_list}
    styles = [
        get_texture_filename(p, given["scene_properties"][f"{p}_style"]) for p in ("floor", "wall")
    ]
    return (
        [*cameras["agentview"]["pos"], *cameras["agentview"]["quat"]],
        REGISTERED_ROBOTS[given["robots"][0]].init_qpos.fget(None),
        "|".join([given["scene_xml"], *styles]),
    )


def record(suite: str) -> dict[str, np.ndarray]:
    names = upstream.task_names(suite)
    with contextlib.redirect_stdout(io.StringIO()):
        tasks = benchmark.get_benchmark_dict()[suite]().tasks
    prompts = "\n".join(f"{task.name}: {task.language}" for task in tasks)
    cameras, homes, files = zip(*(settings_of(suite, name) for name in names), strict=True)
    return {
        "prompts_sha256": np.array(hashlib.sha256(prompts.encode()).hexdigest()),
        "cameras": np.array(cameras),
        "home_joints": np.array(homes),
        "files": np.array(files, "S"),
    }


if __name__ == "__main__":
    suites = (*upstream.SUITES, "libero_90")
    arrays = {f"{suite}/{key}": value for suite in suites for key, value in record(suite).items()}
    np.savez_compressed(sys.argv[1], **arrays)
