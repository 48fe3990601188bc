"""Time one side on one task: `python worker.py SIDE JOB.json`. Prints milliseconds as JSON.

It runs under either side's Python, so it imports only what that side has.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "oracle"))

Start = Callable[[], object]
Step = Callable[[np.ndarray], object]


def open_ours(job: dict) -> tuple[Start, Step]:
    import gymnasium as gym

    size = job["image_size"]
    keywords = {"image_size": size} if size else {"obs_type": "state"}
    env = gym.make(
        f"manipgym:{job['env_id']}", renderer="cpu", terminate_on_success=False, **keywords
    )
    return lambda: env.reset(seed=0, options={"task_id": job["task_id"], "init_state": 0}), env.step


def open_upstream(job: dict) -> tuple[Start, Step]:
    import upstream

    env = upstream.make(job["suite"], job["name"], job["image_size"])
    return lambda: upstream.begin(env, job["suite"], job["name"], seed=0), env.step


def main(side: str, job: dict) -> None:
    start, step = {"ours": open_ours, "upstream": open_upstream}[side](job)
    actions = np.array(job["actions"], np.float32)
    start()
    step(actions[0])  # whatever is compiled on first use
    start()
    began = time.perf_counter()
    for action in actions:
        step(action)
    print(json.dumps({"step_ms": 1000 * (time.perf_counter() - began) / len(actions)}))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(Path(sys.argv[2]).read_text()))
