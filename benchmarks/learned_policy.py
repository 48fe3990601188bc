"""The example pixel policy on `cpu`, on `gl`, without pictures, and on the original LIBERO.

Run it from the repository's root. It resumes, and fails if a paired difference excludes 0.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import manipgym
from manipgym._util.statistics import paired_difference
from manipgym.evaluation.results import percent

EPISODES, UNSEEN_STARTS = 34, 20
Rows = dict[tuple[int, int], dict]


def evaluated(out: Path, **options: object) -> Rows:
    given = {"task_ids": "0,1,2,4,7,8", "image_size": 64, "episodes": EPISODES} | options
    manipgym.evaluate("Libero-Goal-v0", "examples.pixel_policy:Policy", out, **given)
    return keyed(map(json.loads, (out / "episodes.jsonl").read_text().splitlines()))


def keyed(rows: object) -> Rows:
    return {(row["task_id"], row["episode"]): row for row in rows}


def share(rows: Rows, episodes: int = EPISODES) -> str:
    verdicts = [row["is_success"] for (_, episode), row in rows.items() if episode < episodes]
    return f"{sum(verdicts)} of {len(verdicts)}"


def same_endings(first: Rows, second: Rows) -> int:
    return sum(first[key]["steps"] == second[key]["steps"] for key in first)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("original_python", help="the Python with LIBERO; see docs/development.md")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    ours = evaluated(arguments.out / "cpu")
    blind = evaluated(arguments.out / "blank", perturb="brightness=0", episodes=10)
    print(f"Unseen starts: {share(ours, UNSEEN_STARTS)}. With black pictures: {share(blind)}.")
    others = {"gl": evaluated(arguments.out / "gl", renderer="gl")}
    if not (stored := arguments.out / "upstream.json").exists():
        command = [arguments.original_python, "oracle/play_pixel_policy.py", str(EPISODES), stored]
        osmesa = dict.fromkeys(("MUJOCO_GL", "PYOPENGL_PLATFORM"), "osmesa")
        subprocess.run(command, env=os.environ | osmesa, check=True)
    others["upstream"], differs = keyed(json.loads(stored.read_text())), False
    for name, theirs in others.items():
        changes = [ours[key]["is_success"] - theirs[key]["is_success"] for key in ours]
        difference, _ = paired_difference(changes.count(1), changes.count(-1), len(changes))
        same_step = same_endings(ours, theirs)
        differs |= not difference["low"] <= 0 <= difference["high"]
        print(
            f"cpu {share(ours)}, {name} {share(theirs)}: {percent(difference)} points. "
            f"{changes.count(0)} verdicts agree, and {same_step} episodes end on the same step."
        )
    same_step = same_endings(others["gl"], others["upstream"])
    print(f"On gl and upstream, {same_step} episodes end on the same step.")
    return int(differs)


if __name__ == "__main__":
    sys.exit(main())
