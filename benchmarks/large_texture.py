"""What a large texture of the pack costs: `python benchmarks/large_texture.py [cpu|gl] [CHECKOUT]`.

For each size, new processes in turn reset a variant whose floor has a made-up texture. The first
finds it undecoded. Each has shown another variant of the same task before, and does so in between.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import manipgym
from manipgym.assets.settings import cache_folder

WORKER = """import sys, time, zlib, gymnasium, manipgym
env = gymnasium.make("LiberoPlus-Object-v0", pack="official", renderer=sys.argv[1])
for visit in ("first", "second"):
    env.reset(seed=0, options={"task_id": 22})
    start_s = time.process_time()
    frame = env.reset(seed=0, options={"task_id": int(sys.argv[2])})[0]["image_agentview"]
    print(f"{visit} reset {time.process_time() - start_s:.3f} s,", end=" ")
peak_mb = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1e3
print(f"peak {peak_mb:.0f} MB, frame {zlib.crc32(frame.tobytes()):08x}")
"""


def main(renderer: str = "cpu", checkout: str = str(Path(__file__).parents[1])) -> None:
    manipgym.fetch_assets()
    variants = manipgym.tasks("LiberoPlus-Object-v0", category="background")
    task = next(task for task in variants if task.background.floor.endswith("K"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for inner in ("cache", "scenes/lights", "textures"):
            (folder / inner).mkdir(parents=True)
        for path in cache_folder().iterdir():
            if path.name not in ("decoded", "staging"):
                (folder / "cache" / path.name).symlink_to(path)
        variables = {"MANIPGYM_CACHE": str(folder / "cache"), "MANIPGYM_DATA": name}
        variables |= {"MANIPGYM_SOURCES": "none", "PYTHONPATH": str(Path(checkout).resolve())}
        for size in (512, 6144):
            coarse = np.random.default_rng(0).integers(0, 256, (size // 8, size // 8, 3), np.uint8)
            picture = Image.fromarray(coarse).resize((size, size))
            picture.save(folder / f"textures/{task.background.floor}.png", compress_level=1)
            for process in range(1, 5):
                print(f"{size} px, process {process}:", end=" ", flush=True)
                command = [sys.executable, "-c", WORKER, renderer, str(task.task_id)]
                subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
