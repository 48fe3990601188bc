"""Experts with one planted flaw each. They read the simulator, and never the events."""

import itertools

import numpy as np

from manipgym.envs.ebench.robot import SIDES
from manipgym.envs.libero.steps import steps_of
from manipgym.experts.lift2.destinations import at
from manipgym.experts.lift2.expert import Lift2Expert
from manipgym.experts.panda.expert import PandaExpert
from manipgym.experts.panda.hand import OPEN_M
from manipgym.experts.poses import UP, shifted
from manipgym.experts.scripted import NoWayError, required
from manipgym.registry.libero.problem import Predicate


def until(done, actions):
    return itertools.takewhile(lambda _: not done(), actions)


class Flawed:
    """Each flaw is a method, named after the kind of failure that it should get."""

    has_given_up = False

    def _plan(self):
        try:
            yield from getattr(self, self.flaw)()
        except NoWayError:
            self.has_given_up = True


class FlawedPanda(Flawed, PandaExpert):
    def __init__(self, env, flaw):
        super().__init__(env)
        self.flaw, self.hand, self.steps = flaw, self._skills.hand, steps_of(env.episode.problem)
        self.carried = next((step for step in self.steps if step.target), None)

    def position(self, name):
        return self._libero.goal.position(name, self._libero.sim.data)

    def lift(self, step, height_m=0.035):
        position, first = self.position(step.subject), self.position(step.subject).copy()
        yield from until(lambda: position[2] > first[2] + 0.025, self._skills.move(step))
        yield from self.hand.go(shifted(self.hand.pose, (height_m - 0.025) * UP))
        required(position[2] > first[2] + 0.02 or None, "lift")

    def never_reached(self):
        yield from self.hand.go(shifted(self.hand.pose, np.array([0, 0.15, 0.05])))

    def wrong_object(self):
        named = {name for step in self.steps for name in step[1:]}
        loose = [name for name in self._libero.problem.objects if name not in named]
        other = min(loose, key=lambda name: np.linalg.norm(self.position(name)[:2]))
        yield from self.lift(Predicate(self.carried.name, other, self.carried.target))

    def missed_grasp(self):
        for action in itertools.islice(self._skills.move(self.carried), 90):
            yield np.append(action[:6], -1)

    def dropped(self):
        yield from self.lift(self.carried, 0.12)
        yield from self.hand.set_fingers(OPEN_M, self.hand.pose)

    def misplaced(self, by_m=0.1):
        """It sets the object down behind where it was."""
        yield from self.lift(self.carried)
        yield from self.hand.go(shifted(self.hand.pose, np.array([-by_m, 0, 0])))
        yield from self.hand.go(shifted(self.hand.pose, -0.06 * UP), speed=0.4)
        yield from self._skills.let_go(OPEN_M, 0.08 * UP)

    def unfinished(self):
        """It stops after the first of several steps, or with a drawer or knob part of the way."""
        if self.steps[1:]:
            return self._achieve(next(step for step in self.steps if not self._holds(step)))
        qpos, address = self._libero.sim.data.qpos, self._libero.goal.joint_addresses
        (index,) = address(self.steps[0].subject)
        return until(lambda: abs(qpos[index]) > 0.05, self._achieve(self.steps[0]))

    def undone(self):
        yield from self._achieve(self.carried)
        yield from itertools.islice(self._hold_still(), 15)
        yield from self.lift(self.carried, 0.2)


class FlawedLift2(Flawed, Lift2Expert):
    def __init__(self, env, flaw):
        super().__init__(env)
        self.flaw, self.motion, self.shapes = flaw, self._skills.motion, self._skills.shapes
        ways = env.episode.task.stages[0]
        conditions = [goal.conditions[0] for way in ways for goal in way]
        self.subjects = [getattr(each, "condition", each).subject for each in conditions]

    def follow(self, targets):
        return map(self._action_towards, targets)

    def lift(self, height_m):
        """By the task's own plan, whichever object that takes first."""
        first = {name: self.shapes[name].position.copy() for name in self.subjects}

        def raised():
            return [n for n in first if self.shapes[n].position[2] > first[n][2] + 0.025]

        yield from until(raised, Lift2Expert._plan(self))
        self.name, self.side = required(next(iter(raised()), None), "lift"), self._skills._side
        self.place = first[self.name]
        yield from self.follow(self.motion.slide(self.side, (height_m - 0.025) * UP))

    def never_reached(self):
        return self.follow(self.motion.slide("left", 0.1 * UP))

    def wrong_object(self):
        items = self._episode.task.items
        loose = [i.name for i in items if i.role == "object" and i.name not in self.subjects]
        other = required(next((name for name in loose if self.shapes[name].grips), None), "other")
        return self.follow(self._skills.pick(SIDES[int(self.shapes[other].position[1] < 0)], other))

    def missed_grasp(self):
        for action in itertools.islice(Lift2Expert._plan(self), 10 * self._episode.task.control_hz):
            action[[6, 13]] = -1
            yield action

    def dropped(self):
        yield from self.lift(0.1)
        yield from self.follow(self.motion.set_opening(self.side, 0.088))

    def misplaced(self):
        yield from self.lift(0.04)
        yield from self.follow(self._skills.place(at(self.place - (0.04, 0, 0), slack_m=0.02)))

    def unfinished(self):
        """It stops once the score has risen, and lets go of what it holds."""
        yield from until(lambda: self._episode.score.value > 0, self.one_by_one())

    def one_by_one(self):
        """The plan waits after each release, until that has been scored."""
        held = ""
        for action in Lift2Expert._plan(self):
            yield action
            if held and not self._skills._held:
                yield from itertools.repeat(self._action_towards(self.motion.targets), 90)
            held = self._skills._held

    def undone(self):
        first = {name: self.shapes[name].position.copy() for name in self.subjects}
        yield from self.unfinished()
        name = max(first, key=lambda n: np.linalg.norm(self.shapes[n].position - first[n]))
        best = self._episode.score.value
        yield from self.follow(self._skills.move(self._skills._side, name, at(first[name])))
        required(self._episode.score.value < best or None, "loss")

    def invalid_state(self):
        """The base drives backwards out of its range."""
        action = np.zeros(17)
        action[14] = -1
        return itertools.repeat(action)


def outcome_of(env, flaw, seed, options=None):
    """`env` is a `TrackEvents`. The episode goes on for three seconds after the flawed plan.

    None if the expert found no way to carry out its flaw.
    """
    env.reset(seed=seed, options=options)
    base = env.unwrapped
    policy = (FlawedLift2 if "EBench" in base.env_id else FlawedPanda)(base, flaw)
    idle_steps = 3 * base.metadata["render_fps"]
    while idle_steps and not any(env.step(policy())[2:4]):
        idle_steps -= policy.is_done
    return None if policy.has_given_up else env.outcome()
