"""Save what vla-eval's own LIBERO class observes: `python record_vla_eval.py OUT.npz`.

The same file runs on the original LIBERO, and on us under `manipgym run --as libero`.
"""

import sys
from typing import Any

import numpy as np

TASK_ID, STEPS = 3, 12
COMMON = {"suite": "libero_goal", "send_state": True, "send_wrist_image": True}
SETTINGS = {
    "relative": {"env_seed": 0, "quat_no_antipodal": True},
    "absolute": {"absolute_action": True},
}


def actions(mode: str) -> np.ndarray:
    moves = np.random.RandomState(0).uniform(-1, 1, (STEPS, 7))
    around = np.array([-0.1, 0, 1.15, 2.2, 2.2, 0, 0])
    return moves if mode == "relative" else around + 0.1 * moves


def observed(benchmark: Any, mode: str, episode: int) -> dict[str, np.ndarray]:
    from vla_eval.recording import NullEpisodeRecorder

    benchmark._recorder = NullEpisodeRecorder()  # as its runner sets it
    task = benchmark.get_tasks()[TASK_ID] | {"episode_idx": episode}
    seen = [benchmark.make_obs(benchmark.reset(task), task)]
    for action in actions(mode):
        seen.append(benchmark.make_obs(benchmark.step({"actions": action}).obs, task))
    found = {key: np.array([each[key] for each in seen]) for key in seen[0] if key != "images"}
    found |= {f"image_{name}": image[::3, ::3] for name, image in seen[-1]["images"].items()}
    return {f"{mode} {episode}/{key}": value for key, value in found.items()}


if __name__ == "__main__":
    from vla_eval.benchmarks.libero.benchmark import LIBEROBenchmark

    found = {}
    for mode, settings in SETTINGS.items():
        benchmark = LIBEROBenchmark(**COMMON, **settings)
        found |= observed(benchmark, mode, 0) | observed(benchmark, mode, 1)
        benchmark.cleanup()
    np.savez_compressed(sys.argv[1], **found)
