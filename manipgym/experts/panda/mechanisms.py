"""What the Panda does to drawers, knobs and doors."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from manipgym.envs.libero.steps import Mechanism
from manipgym.experts.panda import search
from manipgym.experts.panda.grips import Grip
from manipgym.experts.panda.hand import Actions
from manipgym.experts.panda.skills import Skills
from manipgym.experts.poses import UP, hand_at, pose_of_body, shifted, turn_about
from manipgym.experts.scripted import required
from manipgym.registry.libero.problem import Predicate

# By kind: how far past its threshold a joint is taken, and how far the hand keeps ahead of it.
_OVERSHOOTS = {"flat_stove": 0.15, "microwave": 0.06}
_LEADS = {"flat_stove": 0.25, "microwave": 0.16}
_DRAWER_OVERSHOOT_M, _DRAWER_LEAD_M = 0.012, 0.03
_MAX_STEPS = 110


def work(skills: Skills, step: Predicate) -> Actions:
    episode, checker = skills.episode, skills.checker
    real, imagined = (
        Mechanism(episode.problem, step, episode.sim.model, data)
        for data in (episode.sim.data, checker.data)
    )
    start, first_pose = real.value, pose_of_body(real.body)
    goal = real.threshold + real.direction * _OVERSHOOTS.get(real.kind, _DRAWER_OVERSHOOT_M)
    is_pushed = step.name == "close"

    def hand_for(at: np.ndarray, value: float) -> np.ndarray:
        checker.set_joint(real.joint, value)
        moved = pose_of_body(imagined.body) @ np.linalg.solve(first_pose, at)
        return shifted(at, (moved - at)[:3, 3]) if is_pushed else moved

    def stays_clear(grasp: search.Grasp) -> bool:
        opening_m = grasp.width_m and grasp.width_m + 0.01
        is_clear = all(
            checker.try_pose(hand_for(grasp.at, value), opening_m)
            and (checker.gap_m() > -0.003 or checker.only_nudges(""))
            for value in np.linspace(start, real.threshold, 6)[1:]
        )
        checker.sync()
        return is_clear

    checker.sync()
    grips = _pushes(real) if is_pushed else _holds(real)
    grasps: Iterator[search.Grasp] = filter(
        stays_clear, search.grasps(checker, skills.hand.pose, grips)
    )
    if not is_pushed and real.kind not in _LEADS:
        hooks = search.grasps(checker, skills.hand.pose, _hooks(real))
        grasps = itertools.chain(grasps, filter(stays_clear, hooks))
    grasp = required(next(grasps, None), f"way to {step}")
    if not grasp.width_m:
        skills.hand.wanted_opening_m = 0
        yield from skills.reach(grasp.before)
        grasp = grasp._replace(at=shifted(grasp.at, -grasp.press_m * UP))
        yield from skills.hand.go(grasp.at, 0.008)
    else:
        yield from skills.take(grasp)
    lead = real.direction * _LEADS.get(real.kind, _DRAWER_LEAD_M + grasp.press_m / 2)
    for _ in range(_MAX_STEPS):
        if real.direction * (real.value - (real.threshold + goal) / 2) > 0 or (
            is_pushed and real.remaining_share() < 0
        ):
            break
        yield skills.hand.action_towards(hand_for(grasp.at, real.value + lead))
    yield from skills.let_go(grasp.opening_m, -0.05 * skills.hand.pose[:3, 2])


def _holds(mechanism: Mechanism) -> Iterator[Grip]:
    handle, (across, inwards, _) = mechanism.handle_position(), mechanism.axes
    for side in (1, -1):
        if mechanism.kind == "flat_stove":
            yield Grip(hand_at(handle + 0.004 * UP, side * across), 0.025)
        elif mechanism.kind == "microwave":
            for tilt_deg in (90, 70, 50):
                pointing = turn_about(across, tilt_deg) @ -UP
                yield Grip(hand_at(handle, side * across, pointing), 0.02)
        else:
            for tilt_deg, along_m in itertools.product(range(20, 91, 10), (0, -0.015, 0.015)):
                pointing = turn_about(across, tilt_deg) @ -UP
                closing = side * np.cross(across, pointing)
                point = handle + along_m * across + 0.003 * inwards
                yield Grip(hand_at(point, closing, pointing), 0.016, abs(along_m))


def _hooks(mechanism: Mechanism) -> Iterator[Grip]:
    """With closed fingertips behind the handle of a drawer that is too low to take hold of."""
    handle, (across, inwards, _) = mechanism.handle_position(), mechanism.axes
    for tilt_deg, side, behind_m, above_m in itertools.product(
        range(15, 61, 5), (1, -1), (0.018, 0.014, 0.01), (0.012, 0.016, 0.02)
    ):
        point = handle + behind_m * inwards + above_m * UP
        pose = hand_at(point, side * across, turn_about(across, tilt_deg) @ -UP)
        yield Grip(pose, 0, 100 * (above_m - behind_m), press_m=0.045)


def _pushes(mechanism: Mechanism) -> Iterator[Grip]:
    """With closed fingertips, just in front of a drawer's handle or the top of a door."""
    handle, (across, inwards, _) = mechanism.handle_position(), mechanism.axes
    point = handle - 0.022 * inwards
    if mechanism.kind == "microwave":
        point = handle - 0.05 * across + 0.08 * UP + 0.008 * inwards
    for tilt_deg, yaw_deg in itertools.product((0, 20, 35, 50, 65), range(0, 360, 30)):
        tilt = turn_about(across, tilt_deg)
        pose = hand_at(point, tilt @ turn_about(UP, yaw_deg) @ across, tilt @ -UP)
        yield Grip(pose, 0, math.radians(tilt_deg))
