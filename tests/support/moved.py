"""Checking where things stand with MuJoCo's own contacts and physics."""

import numpy as np

from manipgym.envs import mujoco


def positions(env):
    """Of every labelled thing but the robot, by label."""
    model, labels = env.episode.sim.model, env.episode.scene.body_labels
    roots = [body for body in np.unique(model.body_rootid) if labels[body] > 1]
    xpos = env.episode.sim.observed_data.xpos
    return {env.segmentation_labels[labels[body]]: xpos[body].copy() for body in roots}


def touching(env):
    """The pairs of labels whose things are within half a millimetre, less the work surface."""
    model, data, labels = env.model, env.data, env.episode.scene.body_labels
    model.opt.enableflags |= mujoco.mjtEnableBit.mjENBL_OVERRIDE
    model.opt.o_margin = 5e-4
    mujoco.mj_fwdPosition(model, data)
    model.opt.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_OVERRIDE)
    pairs = np.sort(labels[model.geom_bodyid[data.contact.geom]]).tolist()
    return {(env.segmentation_labels[a], env.segmentation_labels[b]) for a, b in pairs if a}


def drift_m(env, seconds=0.4):
    """How far each thing goes while the robot stands still."""
    before = positions(env)
    for _ in range(round(seconds * env.metadata["render_fps"])):
        info = env.step(np.zeros(env.action_space.shape))[4]
    assert not info["end_reason"]
    return {name: np.linalg.norm(at - before[name]) for name, at in positions(env).items()}


def check_start(env, seed, distance_cm, distractors, **options):
    """Returns how far each of the task's own things was displaced, in cm."""
    _, plain_info = env.reset(seed=seed, options=options)
    plain, plain_pairs, plain_drift = positions(env), touching(env), drift_m(env)
    wish = {"displace": distance_cm, "distractors": distractors}
    _, info = env.reset(seed=seed, options=options | {"perturb": wish})
    assert (info["is_success"], info["score"]) == (False, plain_info["score"])
    now = positions(env)
    assert len(now) == len(plain) + distractors
    assert touching(env) <= plain_pairs
    for name, moved_m in drift_m(env).items():
        assert moved_m < plain_drift.get(name, 0) + 0.003, name
    assert max(abs(now[name][2] - at[2]) for name, at in plain.items()) < 0.003
    moves = {name: 100 * np.hypot(*(now[name] - at)[:2]) for name, at in plain.items()}
    assert max(moves.values()) < distance_cm + 0.1
    return moves
