"""lift2's step with `cpu` beside MuJoCo's renderer on OSMesa, and how drawing grows with pixels."""

import itertools
import os
import statistics
import sys
import time

import gymnasium as gym

import manipgym

TASKS = ("Dishwasher", "SoapToDish", "PegInHole")
LEAST_RATIO, MOMENTS, STEPS_APART = 9, 8, 30
SIDES_PX = (64, 128, 256, 512, 1024)


def step_ms(env_id: str, **keywords: object) -> float:
    """At moments spread over the start of the expert's episode, each after a drawn step."""
    env, taken_s = gym.make(env_id, **keywords).unwrapped, []
    env.reset(seed=0)
    expert = manipgym.expert(env)
    for _ in range(MOMENTS):
        with env.unobserved():
            for _ in range(STEPS_APART):
                env.step(expert())
        env.observe()
        action, began = expert(), time.perf_counter()
        env.step(action)
        taken_s.append(time.perf_counter() - began)
    return 1000 * statistics.fmean(taken_s)


def main() -> int:
    os.environ["MUJOCO_GL"] = "osmesa"
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Four 480 x 640 cameras | OSMesa, ms | `cpu`, ms | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for task in TASKS:
        theirs, ours = (step_ms(f"EBench-{task}-v0", renderer=name) for name in ("gl", "cpu"))
        ratios.append(theirs / ours)
        print(f"| `EBench-{task}-v0` | {theirs:.0f} | {ours:.0f} | **{ratios[-1]:.1f}** |")

    print(f"\n| Step with `cpu`, ms | {' | '.join(f'{side} px' for side in SIDES_PX)} |")
    print(f"|---|{'--:|' * len(SIDES_PX)}")
    growths = []
    for env_id in ("Libero-Long-v0", "EBench-SoapToDish-v0"):
        times_ms = [step_ms(env_id, renderer="cpu", image_size=side) for side in SIDES_PX]
        growths += [larger / smaller for smaller, larger in itertools.pairwise(times_ms)]
        print(f"| `{env_id}` | {' | '.join(f'{ms:.1f}' for ms in times_ms)} |")
    return int(min(ratios) < LEAST_RATIO or max(growths) > 4)


if __name__ == "__main__":
    sys.exit(main())
