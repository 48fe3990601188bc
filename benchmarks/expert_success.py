"""Play every validation episode of the EBench tasks with its expert, and print the table."""

import argparse
import multiprocessing
import sys
from collections import Counter

import gymnasium as gym

import manipgym
from manipgym.registry.ebench.ids import id_of
from manipgym.registry.ebench.splits import episode_count
from manipgym.registry.ebench.versions import VERSIONS

SPLITS = ("val_train", "val_unseen")
LEAST_OVERALL = 0.9


def play(env_id: str, split: str, task_id: int, episode: int) -> tuple[bool, int]:
    """Whether it succeeds, and after how many steps it ends."""
    env = gym.make(f"manipgym:{env_id}", split=split, obs_type="state")
    env.reset(options={"task_id": task_id, "episode": episode})
    expert, steps, has_ended = manipgym.expert(env), 0, False
    while not has_ended:
        _, _, terminated, truncated, info = env.step(expert())
        steps, has_ended = steps + 1, terminated or truncated
    return info["is_success"], steps


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task-ids", help="such as 0,1,2 or 19-25")
    parser.add_argument(
        "--version", type=int, choices=range(len(VERSIONS)), default=VERSIONS[-1].number
    )
    parser.add_argument("--workers", type=int, help="default: one for each core")
    arguments = parser.parse_args()
    env_id, missed = id_of("generalist", arguments.version), False
    solved: Counter[str] = Counter()
    played: Counter[str] = Counter()
    print("| `task_id` | Task | Budget | Most steps used | `val_train` | `val_unseen` |")
    print("|--:|---|--:|--:|--:|--:|")
    with multiprocessing.Pool(arguments.workers) as pool:
        for task in manipgym.tasks(env_id, task_ids=arguments.task_ids):
            cells, used = [], [0]
            for split in SPLITS:
                count = episode_count(task, split)
                jobs = [(env_id, split, task.task_id, number) for number in range(count)]
                successes = [steps for succeeded, steps in pool.starmap(play, jobs) if succeeded]
                missed |= len(successes) / count < (0.8 if task.is_mobile else 0.6)
                cells.append(f"{len(successes)}/{count}")
                used += successes
                solved[split] += len(successes)
                played[split] += count
            row = [task.task_id, f"`{task.name}`", task.max_steps, max(used), *cells]
            print("|", " | ".join(map(str, row)), "|", flush=True)
    print("| | All | | |", " | ".join(f"{solved[s]}/{played[s]}" for s in SPLITS), "|")
    return int(missed or any(solved[split] < LEAST_OVERALL * played[split] for split in SPLITS))


if __name__ == "__main__":
    sys.exit(main())
