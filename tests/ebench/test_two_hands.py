"""Nine tasks are done with two hands, by the simulator's contacts and not by the plans."""

import itertools
from typing import NamedTuple

import numpy as np
import pytest

from manipgym.assets.models.household import PICTURE_FRAME
from manipgym.assets.models.kit import WHITE, box
from manipgym.assets.models.prop import Prop
from manipgym.envs.ebench.robot import SIDES, finger_bodies
from manipgym.experts.lift2.grips import grips_all_over
from manipgym.registry.ebench.long_horizon import DETERGENTS, GROCERIES
from support.ebench import begin, play_expert
from support.sweeps import assert_nearly_always

# As in EBench's demonstrations: who gives, and what.
HANDOVERS = {
    "frame_against_pen_holder": ("right", ["frame"]),
    "detergent": ("left", list(DETERGENTS)),
    "fruit": ("right", ["apple1", "apple2", "apple3"]),
    "shop": ("right", list(GROCERIES)),
    "flip_cup_collect_cookies": ("left", ["cup"]),
}
# Who holds what, and the joints that the other hand meanwhile moves, by at least so many m or rad.
HOLDS = {
    "peg_in_hole": ("left", "socket", ["peg"], 0.15),
    "put_glass_in_glassbox": ("right", "glasses", ["glasses/left_temple"], 1.2),
    "dishwasher": ("left", "bowl1", ["dishwasher/door"], 0.5),
    "collect_coffee_beans": ("left", "jar", ["bean1", "bean2", "bean3"], 0.05),
}


class Moment(NamedTuple):
    touching: dict[str, set[str]]
    """For each body, those that it touches."""
    qpos: np.ndarray

    def pinchers(self, name):
        return {
            side for side in SIDES if self.touching.get(name, set()) >= set(finger_bodies(side))
        }

    def is_aloft(self, name):
        return all(body.startswith(SIDES) for body in self.touching.get(name, ()))


def watch(env):
    """Whether the expert succeeds, and each step's contacts."""
    model, data, moments = env.unwrapped.model, env.unwrapped.data, []
    bodies = [model.body(number).name for number in model.geom_bodyid]

    def note(*_):
        touching = {}
        for first, second in data.contact.geom.tolist():
            touching.setdefault(bodies[first], set()).add(bodies[second])
            touching.setdefault(bodies[second], set()).add(bodies[first])
        moments.append(Moment(touching, data.qpos.copy()))

    return play_expert(env, note)["is_success"], moments


def is_handed_over(moments, giver, name):
    """From the giver alone to both to the other alone, with nothing else to rest on."""
    (taker,) = set(SIDES) - {giver}
    for is_aloft, run in itertools.groupby(moments, lambda moment: moment.is_aloft(name)):
        holders = (moment.pinchers(name) for moment in run)
        if is_aloft and all(each in holders for each in ({giver}, {giver, taker}, {taker})):
            return True
    return False


def moved_while_held(model, moments, holder, held, joint):
    """How far, over the steps at which the holder has its object and the other hand is at work."""
    (worker,) = set(SIDES) - {holder}
    first = model.joint(joint).qposadr[0]
    size = min(len(model.joint(joint).qpos0), 3)
    places = [
        moment.qpos[first : first + size]
        for moment in moments
        if holder in moment.pinchers(held)
        and moment.touching.get(joint, set()) & set(finger_bodies(worker))
    ]
    return np.linalg.norm(places[-1] - places[0]) if places else 0


def uses_two_hands(name, number, version=1, **keywords):
    env = begin(name, "val_unseen", number, version, **keywords)
    succeeded, moments = watch(env)
    if name in HANDOVERS:
        giver, objects = HANDOVERS[name]
        return succeeded, all(is_handed_over(moments, giver, each) for each in objects)
    holder, held, joints, least = HOLDS[name]
    model = env.unwrapped.model
    return succeeded, any(moved_while_held(model, moments, holder, held, j) > least for j in joints)


IN_CI = ("frame_against_pen_holder", "peg_in_hole")


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[] if n in IN_CI else [pytest.mark.sweep]) for n in HANDOVERS | HOLDS],
)
def test_version_1_succeeds_with_two_hands(name):
    assert_nearly_always(lambda number: all(uses_two_hands(name, number)), first=1, least=4, of=5)


@pytest.mark.parametrize("name", IN_CI)
def test_version_0_keeps_to_one_hand(name):
    assert not uses_two_hands(name, 0, version=0)[1]


@pytest.mark.sweep
@pytest.mark.parametrize("mode", ["absolute", "joint"])
@pytest.mark.parametrize("name", HANDOVERS | HOLDS)
def test_two_hands_work_in_the_other_modes(name, mode):
    def succeeds(number):
        return all(uses_two_hands(name, number, control_mode=mode))

    assert_nearly_always(succeeds, first=1, least=4, of=5)


def test_grips_are_found_only_across_what_fits_between_the_fingers():
    grips = grips_all_over(Prop(box((0.2, 0.03, 0.1), WHITE)))
    assert len(grips) > 10
    for point, axis, width in grips:
        np.testing.assert_allclose([point[1], abs(axis[1]), width], [0, 1, 0.03], atol=1e-9)
    # The frame's moulding, and its backing alone.
    thicknesses = {round(g.width, 4) for g in grips_all_over(PICTURE_FRAME) if g.axis[2]}
    assert thicknesses == {0.025, 0.008}
