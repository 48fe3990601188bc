"""Time libero_script.py on the original LIBERO and under `manipgym run`, on one pinned core."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

SCRIPT = str(Path(__file__).with_name("libero_script.py"))
MOST_STATE_ERROR = 1e-5


def timed(*command: str) -> tuple[float, np.ndarray]:
    """The seconds from start to exit, and the states that it printed."""
    variables, started = os.environ | {"MUJOCO_GL": "osmesa"}, time.perf_counter()
    result = subprocess.run(command, env=variables, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{command[0]} failed:\n{result.stderr}")
    return time.perf_counter() - started, np.concatenate(json.loads(result.stdout.splitlines()[-1]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original_python", help="the Python with LIBERO; see docs/development.md")
    original_python = parser.parse_args().original_python
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    under_run = [sys.executable, "-m", "manipgym", "run", "--as", "libero", "--", sys.executable]
    timed(*under_run, SCRIPT)  # to compile kernels and decode assets
    after_s, ours = timed(*under_run, SCRIPT)
    before_s, theirs = timed(original_python, SCRIPT)
    error = np.abs(ours - theirs).max()
    print(f"Before: {before_s:.1f} s. After: {after_s:.1f} s. Ratio: {before_s / after_s:.1f}.")
    print(f"The episodes' last states differ by at most {error:.1e}.")
    return int(error > MOST_STATE_ERROR)


if __name__ == "__main__":
    sys.exit(main())
