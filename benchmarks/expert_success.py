"""Play every validation episode of the EBench tasks with its expert, and print the table."""

import argparse
import multiprocessing
import sys

import gymnasium as gym

import manipgym
from manipgym.registry.ebench.splits import episode_count

ENV_ID = "EBench-Generalist-v0"
SPLITS = ("val_train", "val_unseen")


def play(split: str, task_id: int, episode: int) -> tuple[bool, int]:
    """Whether it succeeds, and after how many steps it ends."""
    env = gym.make(f"manipgym:{ENV_ID}", split=split, obs_type="state")
    env.reset(options={"task_id": task_id, "episode": episode})
    expert, steps, has_ended = manipgym.expert(env), 0, False
    while not has_ended:
        _, _, terminated, truncated, info = env.step(expert())
        steps, has_ended = steps + 1, terminated or truncated
    return info["is_success"], steps


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task-ids", help="such as 0,1,2 or 19-25")
    missed = False
    print("| `task_id` | Task | Budget | Most steps used | `val_train` | `val_unseen` |")
    print("|--:|---|--:|--:|--:|--:|")
    with multiprocessing.Pool() as pool:
        for task in manipgym.tasks(ENV_ID, task_ids=parser.parse_args().task_ids):
            cells, used = [], [0]
            for split in SPLITS:
                count = episode_count(task, split)
                results = pool.starmap(play, [(split, task.task_id, n) for n in range(count)])
                successes = [steps for succeeded, steps in results if succeeded]
                missed |= len(successes) / count < (0.8 if task.is_mobile else 0.6)
                cells.append(f"{len(successes)}/{count}")
                used += successes
            row = [task.task_id, f"`{task.name}`", task.max_steps, max(used), *cells]
            print("|", " | ".join(map(str, row)), "|", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
