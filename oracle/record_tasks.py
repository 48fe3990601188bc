"""Record upstream's placements, settled states and verdicts: `python record_tasks.py OUT.npz`.

Covers the 130 original tasks, and robot and layout variants from each suite.
"""

import re
import sys

import mujoco
import numpy as np
import upstream

PROBES_PER_VERDICT = 5
MAX_TRIES = 150
# Joint values on both sides of every threshold, by the joint's name.
JOINT_PROBES = {
    "level": (-0.155, -0.141, -0.139, -0.07, -0.001, 0.001, 0.004),
    "button": (-0.004, -0.001, 0.001, 0.49, 0.51, 1.5),
    "microjoint": (-2.0, -1.31, -1.29, -0.006, -0.004, 0.0),
}


def cases() -> list[tuple[str, str]]:
    found = []
    for suite in upstream.SUITES:
        names = upstream.task_names(suite)
        found += [(suite, base) for base in sorted(set(map(upstream.base_name, names)))]
        for pattern in (r"_initstate_[1-9]\d*$", r"_level\d_sample\d$"):
            matching = [name for name in names if re.search(pattern, name)]
            found += [(suite, name) for name in matching[7 :: len(matching) // 3]]
    return found + [("libero_90", name) for name in upstream.task_names("libero_90")]


def move_joints(env, target: str, rng: np.random.Generator) -> None:
    for joint in env.env.get_object(target).joints:
        values = next(v for key, v in JOINT_PROBES.items() if key in joint)
        env.sim.data.set_joint_qpos(joint, rng.choice(values))


def move_near(env, subject: str, target: str, rng: np.random.Generator) -> None:
    position = env.env.object_states_dict[target].get_geom_state()["pos"].copy()
    position[:2] += rng.normal(size=2) * rng.choice([0.003, 0.02, 0.05])
    position[2] += rng.uniform(-0.04, 0.1)
    joint = env.env.get_object(subject).joints[-1]
    pose = env.sim.data.get_joint_qpos(joint).copy()
    pose[:3] = position
    env.sim.data.set_joint_qpos(joint, pose)


def propose(env, start: np.ndarray, pending: list, rng: np.random.Generator) -> np.ndarray:
    """A state near the goal: `start` with the pending predicates' objects and joints moved."""
    model, data = env.sim.model._model, env.sim.data._data
    data.qpos[:], data.qvel[:] = start, 0
    for predicate in sorted(pending, key=len):
        env.sim.forward()
        (move_joints if len(predicate) == 2 else move_near)(env, *predicate[1:], rng)
    if any(len(predicate) == 3 for predicate in pending) and rng.random() < 0.7:
        for _ in range(150):
            data.qpos[:9], data.qvel[:9] = start[:9], 0
            mujoco.mj_step(model, data)
    return data.qpos.astype(np.float32)


def probe_goal(env, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """States on both sides of the goal, with upstream's verdict on each predicate."""
    goal = env.env.parsed_problem["goal_state"]
    best, best_holds = env.sim.data.qpos.copy(), [False] * len(goal)
    kept = {True: [], False: []}
    for _ in range(MAX_TRIES):
        pending = [p for p, holds in zip(goal, best_holds, strict=True) if not holds]
        qpos = propose(env, best, pending if pending and rng.random() < 0.8 else goal, rng)
        env.sim.data.qpos[:] = qpos
        env.sim.forward()
        holds = [bool(env.env._eval_predicate(predicate)) for predicate in goal]
        kept[bool(env.check_success())].append((qpos, holds))
        if sum(best_holds) <= sum(holds) < len(goal):
            best, best_holds = qpos, holds
        if min(map(len, kept.values())) >= PROBES_PER_VERDICT:
            break
    probes = kept[True][:PROBES_PER_VERDICT] + kept[False][-PROBES_PER_VERDICT:]
    return np.array([qpos for qpos, _ in probes]), np.array([holds for _, holds in probes])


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
