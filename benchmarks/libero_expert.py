"""Play start states of LIBERO's or LIBERO-PRO's tasks with the expert, and count the successes."""

import argparse
import multiprocessing
import sys

import gymnasium as gym

import manipgym
from manipgym._util.choices import integers
from manipgym.evaluation.plan import ids_named

BASE_IDS = [f"Libero-{suite}-v0" for suite in ("Spatial", "Object", "Goal", "Long")]
SHARE_OF_TASKS_NEEDED, SHARE_NEEDED = 0.9, 0.8


def succeeds(env_id: str, task_id: int, row: int) -> bool:
    env = gym.make(env_id, task_ids=task_id, obs_type="state")
    env.reset(seed=row, options={"init_state": row})
    expert, has_ended = manipgym.expert(env), False
    while not has_ended:
        _, _, terminated, truncated, info = env.step(expert())
        has_ended = terminated or truncated
    return info["is_success"]


def successes(env_id: str, task_id: int, rows: list[int]) -> int:
    return sum(succeeds(env_id, task_id, row) for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", default=BASE_IDS, help="such as libero_pro")
    parser.add_argument("--init-states", default="0-9")
    arguments, good = parser.parse_args(), []
    rows = integers("--init-states", arguments.init_states)
    print("| Id |", " | ".join(map(str, range(10))), "|\n|---|" + "--:|" * 10)
    with multiprocessing.Pool() as pool:
        for env_id in ids_named(arguments.ids):
            jobs = [(env_id, task.task_id, rows) for task in manipgym.tasks(env_id)]
            counts = pool.starmap(successes, jobs, chunksize=1)
            good += [count >= SHARE_NEEDED * len(rows) for count in counts]
            print(f"| `{env_id}` |", " | ".join(map(str, counts)), "|", flush=True)
    share = f"{SHARE_NEEDED:.0%} of {len(rows)} start states"
    print(f"{sum(good)} of {len(good)} tasks succeed on at least {share}.")
    return int(sum(good) < SHARE_OF_TASKS_NEEDED * len(good))


if __name__ == "__main__":
    sys.exit(main())
