"""EBench's score: ordered stages of alternatives, whose sub-goals have to hold for a while."""

from collections.abc import Callable, Mapping

import numpy as np

from manipgym.registry.ebench.goals import Condition, Not, Stage

MAX_SUB_GOALS = 12
"""In one stage, over all its alternatives."""


class Score:
    def __init__(self, stages: tuple[Stage, ...]) -> None:
        self._stages = stages
        self._sub_goals = [[goal for way in stage for goal in way] for stage in (*stages, ())]
        self.stage = 0
        """The one being tested. Earlier ones are frozen, and later ones count nothing."""
        self._steps_in_stage = 0
        self._held_steps = [0] * MAX_SUB_GOALS
        self._frozen = 0.0
        self.value = 0.0
        self.standing = np.zeros(1 + MAX_SUB_GOALS)
        """The stage and its flags, kept up to date in place."""

    @property
    def is_success(self) -> bool:
        return self.stage == len(self._stages)

    def flags(self) -> list[bool]:
        """For each sub-goal of the current stage."""
        return [
            held > goal.hold_steps
            for held, goal in zip(self._held_steps, self._sub_goals[self.stage], strict=False)
        ]

    def holding(self) -> list[bool]:
        """For each sub-goal of the current stage, whether its count has begun."""
        return [held > 0 for held in self._held_steps[: len(self._sub_goals[self.stage])]]

    def described(self) -> list[tuple[str, bool]]:
        """Each sub-goal in words, and its flag. Which way a past stage took is not kept."""
        rows, flags, holding = [], iter(self.flags()), iter(self.holding())
        for number, stage in enumerate(self._stages):
            title = f"stage {number + 1}: " if len(self._stages) > 1 else ""
            if number < self.stage and len(stage) > 1:
                rows.append((f"{title}one of {len(stage)} ways", True))
                continue
            for index, way in enumerate(stage):
                for goal in way:
                    text = title + f"way {index + 1}: " * (len(stage) > 1) + goal.describe()
                    is_met, is_held = number < self.stage, False
                    if number == self.stage:
                        is_met, is_held = next(flags), next(holding)
                    rows.append((text + ", being held" * (is_held and not is_met), is_met))
        return rows

    def advance(self, holds: Callable[[Condition | Not], bool]) -> None:
        """Call after each control step."""
        steps, earlier_counts = self._steps_in_stage, self._held_steps.copy()
        self._steps_in_stage += 1
        for index, goal in enumerate(self._sub_goals[self.stage]):
            if steps % goal.check_every:
                continue
            if all(map(holds, goal.conditions)):
                self._held_steps[index] += goal.check_every
            elif not goal.latched:
                self._held_steps[index] = 0
        if self._held_steps != earlier_counts:
            self._add_up()
            self._note_standing()

    def _add_up(self) -> None:
        flags, best, is_complete = iter(self.flags()), 0.0, False
        for alternative in self._stages[self.stage]:
            raised = [goal for goal in alternative if next(flags)]
            best = max(best, round(sum(goal.weight for goal in raised) / len(alternative), 5))
            is_complete |= len(raised) == len(alternative)
        total = self._frozen + best
        if is_complete:
            self.stage, self._frozen = self.stage + 1, total
            self._steps_in_stage, self._held_steps = 0, [0] * MAX_SUB_GOALS
        self.value = 1.0 if self.is_success else total / len(self._stages)

    def _note_standing(self) -> None:
        flags = self.flags()
        self.standing[:] = self.stage, *flags, *[0] * (MAX_SUB_GOALS - len(flags))

    def save(self) -> dict[str, np.ndarray]:
        counts = [self.stage, self._steps_in_stage, *self._held_steps]
        return {
            "score_counts": np.array(counts),
            "score_values": np.array([self._frozen, self.value]),
        }

    def load(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.stage, self._steps_in_stage, *self._held_steps = arrays["score_counts"].tolist()
        self._frozen, self.value = arrays["score_values"].tolist()
        self._note_standing()
