"""States on both sides of the goal of an upstream env."""

import mujoco
import numpy as np

PROBES_PER_VERDICT = 5
MAX_TRIES = 150
# Joint values on both sides of every threshold, by the joint's name.
JOINT_PROBES = {
    "level": (-0.155, -0.141, -0.139, -0.07, -0.001, 0.001, 0.004),
    "button": (-0.004, -0.001, 0.001, 0.49, 0.51, 1.5),
    "microjoint": (-2.0, -1.31, -1.29, -0.006, -0.004, 0.0),
}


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
