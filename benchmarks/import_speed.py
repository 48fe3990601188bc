"""Frames a second of CPU time for importing at 256 px, beside LIBERO drawing the same states.

It takes each file's first demonstration.
A frame is both cameras. Our time is of the whole import: reading, drawing, encoding and writing.
LIBERO's is of `set_init_state` alone. This file also runs under LIBERO's Python, as its worker.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py

SIZE, TARGET = 256, 10


def upstream_fps(path: Path, every: int) -> float:
    from libero.libero import get_libero_path
    from libero.libero.envs import OffScreenRenderEnv

    name = f"{path.parent.name}/{path.stem.removesuffix('_demo')}.bddl"
    problem = f"{get_libero_path('bddl_files')}/{name}"
    env = OffScreenRenderEnv(bddl_file_name=problem, camera_heights=SIZE, camera_widths=SIZE)
    with h5py.File(path) as file:
        states = file["data/demo_0/states"][::every]
    env.set_init_state(states[0])
    began = time.process_time()
    for state in states:
        env.set_init_state(state)
    return len(states) / (time.process_time() - began)


def our_fps(path: Path) -> float:
    import manipgym

    with tempfile.TemporaryDirectory() as folder:
        # To load the kernels and build the scene, which LIBERO is not timed for either.
        manipgym.import_demos(path, f"{folder}/first", image_size=SIZE, episodes=1)
        began = time.process_time()
        frames = manipgym.import_demos(path, f"{folder}/timed", image_size=SIZE, episodes=0).frames
        return frames / (time.process_time() - began)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original_python", help="the Python with LIBERO; see docs/development.md")
    parser.add_argument("folder", type=Path, help="with SUITE/TASK_demo.hdf5 in it")
    parser.add_argument("--every", type=int, default=8, help="LIBERO draws only each n-th state")
    arguments, ratios = parser.parse_args(), []
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the worker inherits it
    print("| Suite | LIBERO | manipgym | Ratio |\n|---|--:|--:|--:|")
    for path in sorted(arguments.folder.glob("*/*_demo.hdf5")):
        line = [arguments.original_python, __file__, "worker", path, str(arguments.every)]
        software = dict.fromkeys(("MUJOCO_GL", "PYOPENGL_PLATFORM"), "osmesa")
        result = subprocess.run(line, env=os.environ | software, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"LIBERO failed:\n{result.stderr}")
        theirs, ours = float(result.stdout.split()[-1]), our_fps(path)
        ratios.append(ours / theirs)
        print(
            f"| `{path.parent.name}` | {theirs:.1f} | {ours:.0f} | {ratios[-1]:.1f} |", flush=True
        )
    mean = statistics.geometric_mean(ratios)
    print(f"| Geometric mean | | | **{mean:.1f}** |")
    return int(mean < TARGET)


if __name__ == "__main__":
    if sys.argv[1:2] == ["worker"]:
        print(upstream_fps(Path(sys.argv[2]), int(sys.argv[3])))
    else:
        sys.exit(main())
