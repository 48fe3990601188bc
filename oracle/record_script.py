"""Record what an evaluation script sees of upstream. Pictures are kept of the last moment only."""

import sys

import numpy as np
from liberoplus.liberoplus import benchmark, get_libero_path
from liberoplus.liberoplus.envs import OffScreenRenderEnv
from script_loop import observations

if __name__ == "__main__":
    found = observations(benchmark, get_libero_path, OffScreenRenderEnv)
    kept = {k: v for k, v in found.items() if v.ndim < 3 or "/2/stepped/" in k}
    np.savez_compressed(sys.argv[1], **kept)
