"""Play start states of LIBERO's 40 base tasks with the expert, and print the successes."""

import argparse
import multiprocessing
import sys

import gymnasium as gym

import manipgym
from manipgym._util.choices import integers
from manipgym.policies.host import play

SUITES = ("Spatial", "Object", "Goal", "Long")
TASKS_NEEDED, SHARE_NEEDED = 36, 0.8


def successes(suite: str, task_id: int, rows: list[int]) -> int:
    env = gym.make(f"Libero-{suite}-v0", task_ids=task_id, obs_type="state")
    starts = (env.reset(seed=row, options={"init_state": row}) for row in rows)
    return sum(list(play("expert", env, first))[-1][1]["is_success"] for first in starts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--init-states", default="0-9")
    rows, good = integers("--init-states", parser.parse_args().init_states), 0
    print("| Suite |", " | ".join(map(str, range(10))), "|\n|---|" + "--:|" * 10)
    with multiprocessing.Pool() as pool:
        for suite in SUITES:
            jobs = [(suite, task.task_id, rows) for task in manipgym.tasks(f"Libero-{suite}-v0")]
            counts = pool.starmap(successes, jobs, chunksize=1)
            good += sum(count >= SHARE_NEEDED * len(rows) for count in counts)
            print(f"| {suite} |", " | ".join(map(str, counts)), "|", flush=True)
    print(f"{good} of 40 tasks succeed on at least {SHARE_NEEDED:.0%} of {len(rows)} start states.")
    return int(good < TASKS_NEEDED)


if __name__ == "__main__":
    sys.exit(main())
