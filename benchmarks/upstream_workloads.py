"""Time noise, resets and start-up, and weigh memory, upstream and here in turn on one core."""

import argparse
import os
import statistics
import sys
from pathlib import Path

import gymnasium as gym
from beside_upstream import measured

import manipgym
from manipgym.registry.libero.ids import CATEGORIES

sys.path.insert(0, str(Path(__file__).parents[1] / "oracle"))
import motions

BOWL_TO_PLATE = ("akita_black_bowl_1", (0, 0.045, 0.03), "plate_1")
SOUP_TO_BASKET = ("alphabet_soup_1", (0, 0, 0.01), "basket_1")
TASKS = {
    "Spatial": (984, BOWL_TO_PLATE),
    "Object": (1042, SOUP_TO_BASKET),
    "Goal": (1098, BOWL_TO_PLATE),
    "Long": (1101, SOUP_TO_BASKET),
}
NOISES = ("motion_blur", "gaussian_blur", "zoom_blur", "fog", "glass_blur")
# What the workers measure, its title, and the ratio that its geometric mean has to reach.
AT_LEAST = {
    **{f"{noise}_ms": (f"Step with {noise.replace('_', ' ')}, ms", 10) for noise in NOISES},
    "variant_ms": ("Moving to another variant, ms", 50),
    "base_task_ms": ("Moving to another base task, ms", 15),
    "start_s": ("From starting Python to the first observation, s", 5),
    "episode_s": ("An episode of 220 steps, looking every 8, s", 30),
    "memory_mb": ("Peak memory, MB", 4),
}
MOST_OVER_BARE, MOST_GROWTH = 1.25, 1.1


def grasping_actions(env_id: str, task_id: int, motion: tuple) -> list[list[float]]:
    """100 actions that reach for an object, grasp it and carry it."""
    env = gym.make(env_id, obs_type="state").unwrapped
    env.reset(seed=0, options={"task_id": task_id, "init_state": 0})
    height_m = env.data.body(f"{motion[0]}_main").xpos[2:]
    start_m, actions = float(height_m[0]), []
    for action in motions.pick_and_carry(env.data, *motion):
        env.step(action)
        actions.append(action.tolist())
    if height_m[0] < start_m + 0.1:
        sys.exit(f"The motion no longer lifts its object in {env_id}, so it would time no grasp.")
    return actions


def job_for(suite: str) -> dict:
    env_id, (task_id, motion) = f"LiberoPlus-{suite}-v0", TASKS[suite]
    everything = manipgym.tasks(env_id)
    task = everything[task_id]
    others = [t for t in everything if t.base_name == task.base_name and t is not task]
    noisy = sorted((t for t in others if t.noise), key=lambda t: abs(t.noise.severity - 5))
    bases = {t.base_name: t for t in everything if t.camera and t.base_name != task.base_name}

    def first(candidates: object) -> tuple[int, str]:
        return next((each.task_id, each.name) for each in candidates)

    return {
        "env_id": env_id,
        "suite": task.suite,
        "task": first([task]),
        "variants": [first(t for t in others if t.category == name) for name in CATEGORIES],
        "other_bases": [first([each]) for each in bases.values()],
        "noises": {name: first(t for t in noisy if t.noise.family == name) for name in NOISES},
        "actions": grasping_actions(env_id, task_id, motion),
    }


def rounded(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def print_row(title: str, pairs: list[tuple[float, float]], target: str) -> list[float]:
    """Returns the ratios, and last their geometric mean."""
    ratios = [first / second for first, second in pairs]
    ratios.append(statistics.geometric_mean(ratios))
    cells = " | ".join(f"{rounded(first)} / {rounded(second)}" for first, second in pairs)
    print(f"| {title} | {cells} | **{ratios[-1]:.3g}** | {target} |")
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("oracle_python", help="the Python with upstream; see docs/development.md")
    oracle_python = parser.parse_args().oracle_python
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the workers inherit it
    jobs, results = {suite: job_for(suite) for suite in TASKS}, []
    for suite, job in jobs.items():
        measured(sys.executable, "ours", "with_cameras", job)  # to compile kernels, decode assets
        ours, theirs = {}, {}
        for work in ("whole_suite", "without_cameras", "first_observation", "with_cameras"):
            ours |= measured(sys.executable, "ours", work, job)
        for work in ("with_cameras", "first_observation"):  # by then, its caches are warm too
            theirs |= measured(oracle_python, "upstream", work, job)
        results.append((theirs, ours))
        print(suite, *results[-1], file=sys.stderr)

    print(f"| Upstream / manipgym | {' | '.join(TASKS)} | Ratio | Target |\n|---|{'--:|' * 6}")
    is_met = True
    for key, (title, target) in AT_LEAST.items():
        ratios = print_row(
            title, [(theirs[key], ours[key]) for theirs, ours in results], str(target)
        )
        is_met &= ratios[-1] >= target
    for title, keys, most in (
        (
            "Our step without cameras / 25 bare `mj_step`, ms",
            ("blind_ms", "bare_ms"),
            MOST_OVER_BARE,
        ),
        (
            "Our memory after the suite / after a fifth of it, MB",
            ("late_mb", "early_mb"),
            MOST_GROWTH,
        ),
    ):
        pairs = [(ours[keys[0]], ours[keys[1]]) for _, ours in results]
        is_met &= print_row(title, pairs, f"at most {most}")[-1] <= most
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
