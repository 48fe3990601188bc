"""`diagnose`'s CPU time and peak memory on a dataset, and on one of ten times its size.

Both are copies of a recording, which is read once as ours and once as anyone's LeRobot dataset.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import manipgym

MOST_GROWTH = 1.3


def cost(root: Path) -> tuple[float, float]:
    """In seconds and MB."""
    command = [sys.executable, "-m", "manipgym", "diagnose", root, "--model", "copy-last-frame"]
    command += ["--out", root.with_name("report"), "--horizon", "16", "--workers", "1"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("diagnose failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    recording, costs = parser.parse_args().recording, {}
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 10):
            root = Path(folder, f"times{copies}")
            episodes = sum(manipgym.merge([recording], root) for _ in range(copies))
            costs["recording", copies] = cost(root)
            shutil.rmtree(root / "manipgym")
            costs["LeRobot", copies] = cost(root)
            for kind in ("recording", "LeRobot"):
                seconds, peak_mb = costs[kind, copies]
                print(f"{kind}, {episodes:,} episodes: {seconds:.1f} s, {peak_mb:.0f} MB")
    pairs = (zip(costs[kind, 1], costs[kind, 10], strict=True) for kind in ("recording", "LeRobot"))
    return int(any(large > MOST_GROWTH * small for pair in pairs for small, large in pair))


if __name__ == "__main__":
    sys.exit(main())
