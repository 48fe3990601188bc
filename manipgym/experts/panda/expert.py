"""Taking a goal's steps in order, and again where one has failed."""

from itertools import repeat

from manipgym.envs.libero.env import LiberoEnv
from manipgym.envs.libero.goal import kind_of
from manipgym.envs.libero.steps import Mechanism, steps_of
from manipgym.experts.panda.hand import OPEN_M, Actions
from manipgym.experts.panda.mechanisms import work
from manipgym.experts.panda.skills import Skills
from manipgym.experts.poses import UP
from manipgym.experts.scripted import Expert, NoWayError
from manipgym.registry.libero.problem import Predicate

_ATTEMPTS = 3
_SETTLING_STEPS = 8


class PandaExpert(Expert):
    def __init__(self, env: LiberoEnv) -> None:
        super().__init__(env)
        self._libero, self._skills = env.episode, Skills(env.episode, env.control_mode)

    def _plan(self) -> Actions:
        for _ in range(_ATTEMPTS):
            for step in steps_of(self._libero.problem):
                yield from self._achieve(step)

    def _achieve(self, step: Predicate) -> Actions:
        hand = self._skills.hand
        for attempt in range(_ATTEMPTS):
            if self._holds(step):
                return
            try:
                yield from self._skill_for(step, attempt)
            except NoWayError:
                yield from self._skills.let_go(OPEN_M, 0.06 * UP)
                yield from self._skills.straighten()
            pose = hand.pose
            for _ in range(_SETTLING_STEPS):
                if not self._holds(step):
                    yield hand.action_towards(pose)
        if not self._holds(step):
            raise NoWayError(f"{step} keeps failing")

    def _skill_for(self, step: Predicate, attempt: int) -> Actions:
        if not step.target:
            return work(self._skills, step)
        problem = self._libero.problem
        stays_on_table = step.target in problem.regions and problem.regions[step.target].rectangles
        is_dragged = stays_on_table and kind_of(problem, step.subject) == "plate" and attempt != 1
        return self._skills.drag(step) if is_dragged else self._skills.move(step)

    def _holds(self, step: Predicate) -> bool:
        problem, sim = self._libero.problem, self._libero.sim
        verdicts = dict(zip(problem.goal, self._libero.goal.verdicts(), strict=True))
        if step in verdicts:
            return verdicts[step]
        is_open = Mechanism(problem, step, sim.model, sim.data).remaining_share() < 0.1
        return is_open or all(held for p, held in verdicts.items() if p.name == "in")

    def _hold_still(self) -> Actions:
        return map(self._skills.hand.action_towards, repeat(self._skills.hand.pose))
