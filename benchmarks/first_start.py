"""What a first frame costs on one core: bytes fetched into an empty cache, and time compiling."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

PROGRAM = """
import sys, time, gymnasium
sys.modules["robosuite"] = None  # an installed one would spare its download
gymnasium.make("manipgym:Libero-Spatial-v0", renderer="cpu").reset(seed=0)
print(time.process_time())
"""
WHOLE_WHEELS_MB, MOST_SHARE = 575, 0.5


def processor_s(cache: str) -> float:
    environment = os.environ | {"MANIPGYM_CACHE": cache, "XDG_CACHE_HOME": cache}
    command = [sys.executable, "-c", PROGRAM]
    return float(subprocess.check_output(command, env=environment).split()[-1])


def main() -> int:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as cache:
        before = psutil.net_io_counters().bytes_recv  # the whole machine's, so keep it quiet
        processor_s(cache)
        fetched_mb = (psutil.net_io_counters().bytes_recv - before) / 1e6
        shutil.rmtree(Path(cache, "kernels"))
        compiling_s = processor_s(cache) - processor_s(cache)
    print(f"Fetched {fetched_mb:.0f} MB (target {MOST_SHARE * WHOLE_WHEELS_MB:.0f}).")
    print(f"Compiling takes {compiling_s:.1f} s.")
    return int(fetched_mb > MOST_SHARE * WHOLE_WHEELS_MB)


if __name__ == "__main__":
    sys.exit(main())
