"""Print a digest of the states, frames and infos of short episodes of every id.

Run it before and after a change that should move no bit, and compare the outputs.
"""

import hashlib
from typing import Any

import gymnasium as gym
import numpy as np

import manipgym

STEPS = 12
PICTURES = {"image_size": 96, "depth": True, "segmentation": True, "renderer": "cpu"}
CASES: dict[str, dict[str, Any]] = {
    "pictures": PICTURES,
    "perturbed": PICTURES | {"perturb": "all"},
    "expert": {"obs_type": "state", "reward_type": "dense", "control_mode": "absolute"},
}


def digest(env_id: str, case: str, seed: int) -> str:
    pack = {"pack": "stand-in"} if env_id.startswith("Libero") else {}
    checksum = hashlib.sha256()
    with gym.make(env_id, **CASES[case], **pack) as env:
        base: Any = env.unwrapped
        env.action_space.seed(seed)
        result: tuple[Any, ...] = env.reset(seed=seed)
        act = manipgym.expert(env) if case == "expert" else env.action_space.sample
        for _ in range(STEPS * (8 if case == "expert" else 1)):
            observation, *rest = result
            arrays = observation if isinstance(observation, dict) else {"state": observation}
            for name, array in (arrays | base.snapshot().arrays).items():
                checksum.update(name.encode() + np.asarray(array).tobytes())
            checksum.update(repr(rest).encode())
            result = env.step(act())
    return checksum.hexdigest()[:16]


def main() -> None:
    ids = sorted(i for i, spec in gym.registry.items() if "manipgym" in str(spec.entry_point))
    for seed, env_id in enumerate(ids):
        print(env_id, *(digest(env_id, case, seed) for case in CASES), flush=True)


if __name__ == "__main__":
    main()
