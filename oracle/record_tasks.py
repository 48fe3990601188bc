"""Record upstream's placements, settled states and verdicts: `python record_tasks.py OUT.npz`.

Covers the 130 original tasks, and robot and layout variants from each suite.
"""

import re
import sys

import numpy as np
import upstream
from probes import probe_goal


def cases() -> list[tuple[str, str]]:
    found = []
    for suite in upstream.SUITES:
        names = upstream.task_names(suite)
        found += [(suite, base) for base in sorted(set(map(upstream.base_name, names)))]
        for pattern in (r"_initstate_[1-9]\d*$", r"_level\d_sample\d$"):
            matching = [name for name in names if re.search(pattern, name)]
            found += [(suite, name) for name in matching[7 :: len(matching) // 3]]
    return found + [("libero_90", name) for name in upstream.task_names("libero_90")]


def record(suite: str, name: str, seed: int) -> dict[str, np.ndarray]:
    env = upstream.make(suite, name)
    row = 0 if "_level" in name else seed % 50
    env.seed(seed)
    env.reset()
    placed = env.sim.data.qpos.copy()
    upstream.settle(env, upstream.start_state(suite, name, row))
    fixtures = [env.env.obj_body_id[fixture] for fixture in env.env.fixtures_dict]
    arrays = {
        "episode": np.array([seed, row]),
        "placed": placed,
        "settled": env.sim.data.qpos.copy(),
        "fixtures": np.hstack([env.sim.model.body_pos, env.sim.model.body_quat])[fixtures],
    }
    arrays["probes"], arrays["verdicts"] = probe_goal(env, np.random.default_rng(seed))
    env.close()
    return arrays


def main(path: str) -> None:
    arrays = {}
    for seed, (suite, name) in enumerate(cases()):
        recorded = record(suite, name, seed)
        print(seed, suite, name, recorded["verdicts"].all(axis=1).astype(int), flush=True)
        arrays |= {f"{suite}/{name}/{key}": value for key, value in recorded.items()}
    np.savez_compressed(path, **arrays)


if __name__ == "__main__":
    main(sys.argv[1])
