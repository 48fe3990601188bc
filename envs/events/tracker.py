"""Turning an episode's signals into events, and those into an account of how it went."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from manipgym.envs.events.failures import Event, failure_of, stage_of
from manipgym.envs.events.signals import HELD, MOVED, NEAR, RAISED, TIPPED, Signals
from manipgym.envs.events.subjects import GoalPart

if TYPE_CHECKING:
    from manipgym.envs.episode import Episode

MAX_EVENTS = 1000
_GOAL_EVERY_S, _FALLING_S, _KEPT_S = 0.5, 0.3, 0.5
_FALL_M, _AT_TARGET_M = 0.03, 0.12
_ROUND_WITHIN = 0.8
"""A thing whose box is this near to a cube may roll, and has no way up."""


class _Release(NamedTuple):
    step: int
    height_m: float
    was_raised: bool
    has_slipped: bool
    is_at_target: bool


class EventTracker:
    """Follows one episode from its present step on. Call `after_step` after each further one."""

    def __init__(self, episode: "Episode", control_hz: float) -> None:
        self.episode, self.step, self._control_hz = episode, episode.step, control_hz
        self.events: tuple[Event, ...] = ()
        self._first_step, self._parts = episode.step, episode.goal_parts()
        bodies = [body for part in self._parts for body in part.bodies]
        self._signals = Signals(episode.sim, episode.scene, episode.hands, bodies, control_hz)
        self._things = self._signals.things
        self._of_goal = set(self._signals.body_things[bodies].tolist())
        self._first_positions_m = self._things["position_m"].copy()
        self._flags, self._is_hit = [0] * len(self._things), self._signals.is_hit.copy()
        self._was_stalled, self._score = False, None
        self._met_since = {part.key: -math.inf for part in self._parts if part.is_met}
        self._reached: set[int] = set()
        self._grasped_from_m: dict[int, float] = {}
        self._falling: dict[int, _Release] = {}
        self._goal_every = max(round(_GOAL_EVERY_S * control_hz), 1)

    def after_step(self, score: Any) -> None:
        self.step += 1
        has_changed = self._signals.update()
        # The score tells of most changes to the goal's parts, at no cost.
        if has_changed or score != self._score or not self.step % self._goal_every:
            self._score, self._parts = score, self.episode.goal_parts()
            if has_changed:
                self._follow_signals()
            self._follow_goal()
        for thing, release in list(self._falling.items()):
            if self.step >= release.step + _FALLING_S * self._control_hz:
                self._add(*self._landing(thing, self._falling.pop(thing)))
                self._signals.stand_upright(thing)

    def outcome(self, is_success: bool) -> dict[str, Any]:
        """As it stands at the present step. docs/failures.md explains the keys."""
        self._parts = self.episode.goal_parts()
        landings = [self._landing(*each) for each in self._falling.items()]
        events = sorted([*self.events, *landings], key=lambda event: event.step)
        held = np.flatnonzero(self._things["flags"] & RAISED).tolist()
        failure = Event("", self.step, "") if is_success else self._failure(events, held)
        totals, steps = self._signals.totals[0], self.step - self._first_step
        is_other = self._things["joint_address"] < 0
        is_other[[thing for thing in self._of_goal if thing >= 0]] = False
        moves_m = (self._things["position_m"] - self._first_positions_m)[is_other]
        measures = {
            "time_s": steps / self._control_hz,
            "path_length_m": totals["path_m"],
            "rms_jerk_m_per_s3": (totals["jerk_squares_m2"] / max(steps, 1)) ** 0.5
            * self._control_hz**3,
            "disturbance_m": np.linalg.norm(moves_m, axis=1).sum(),
        }
        return {
            "events": [event.plain() for event in events],
            "stage": stage_of(events, self._of_goal, is_success),
            "failure": failure.name,
            "failure_step": failure.step,
            "failure_object": failure.object,
            **{name: round(float(np.nan_to_num(value)), 4) for name, value in measures.items()},
        }

    def _failure(self, events: list[Event], held: list[int]) -> Event:
        if self.episode.has_failed:
            return Event("invalid_state", self.step, "")
        open_parts = (part for part in self._parts if part.is_due and not part.is_met)
        is_loose = {
            thing: self._things["joint_address"][thing] < 0
            for part in open_parts
            for thing in self._things_of(part)
        }
        endings = [
            self._event("held_at_target" if self._is_at_target(thing) else "held", thing)
            for thing in held
        ]
        return failure_of([*events, *endings], is_loose, self._of_goal, self._first_step)

    def _follow_signals(self) -> None:
        for thing, flags in enumerate(self._things["flags"].tolist()):
            if flags != (earlier := self._flags[thing]):
                self._flags[thing] = flags
                self._follow_thing(thing, flags & ~earlier, earlier & ~flags)
        for label in np.flatnonzero(self._signals.is_hit & ~self._is_hit):
            self._add("hit", self.step, self.episode.scene.labels[label])
        self._is_hit[:], totals = self._signals.is_hit, self._signals.totals[0]
        if totals["is_stalled"] and not self._was_stalled:
            held = np.flatnonzero(self._things["flags"] & HELD)
            name = self._name_of(held[0]) if len(held) else ""
            self._add("stalled", self.step - int(totals["still_steps"]), name)
        self._was_stalled = bool(totals["is_stalled"])

    def _follow_thing(self, thing: int, risen: int, fallen: int) -> None:
        record = self._things[thing]
        if risen & (NEAR | HELD) and thing in self._of_goal and thing not in self._reached:
            self._reached.add(thing)
            self._add(*self._event("reached", thing))
        if risen & HELD:
            self._falling.pop(thing, None)
            self._grasped_from_m.setdefault(thing, self._remaining_m(thing))
        for flag, name in ((HELD, "grasped"), (RAISED, "lifted"), (MOVED, "moved")):
            if risen & flag:
                self._add(*self._event(name, thing))
        if fallen & HELD:
            opening_m = self._signals.hands["opening_m"][record["hand"]]
            self._falling[thing] = _Release(
                self._first_step + int(record["touched_step"]) + 1,
                record["touched_z_m"],
                bool(fallen & RAISED),
                opening_m < record["held_opening_m"],
                self._is_at_target(thing),
            )
        is_round = record["half_size_m"].min() > _ROUND_WITHIN * record["half_size_m"].max()
        if risen & TIPPED and not is_round and thing not in self._falling:
            self._add(*self._event("knocked_over", thing))

    def _follow_goal(self) -> None:
        for part in self._parts:
            if part.is_met == (part.key in self._met_since):
                continue
            thing = next(iter(self._things_of(part)), -1)
            if part.is_met:
                self._met_since[part.key] = self.step
                is_worked = thing < 0 or self._things["joint_address"][thing] >= 0
                self._add(*self._event("finished" if is_worked else "placed", thing))
            elif self.step - (since := self._met_since.pop(part.key)) >= _KEPT_S * self._control_hz:
                self._add(*self._event("undone", thing))
            else:  # it only brushed the goal
                brushes = [self._event(name, thing, int(since)) for name in ("placed", "finished")]
                self.events = tuple(event for event in self.events if event not in brushes)

    def _landing(self, thing: int, release: _Release) -> Event:
        fall_m = release.height_m - self._things["position_m"][thing, 2]
        has_fallen = release.has_slipped or fall_m > _FALL_M
        is_dropped = release.was_raised and has_fallen and not release.is_at_target
        return self._event("dropped" if is_dropped else "released", thing, release.step)

    def _is_at_target(self, thing: int) -> bool:
        return self._remaining_m(thing) < min(_AT_TARGET_M, self._grasped_from_m[thing] / 2)

    def _remaining_m(self, thing: int) -> float:
        parts = (part for part in self._parts if thing in self._things_of(part))
        return min((p.remaining_m for p in parts if p.remaining_m is not None), default=math.inf)

    def _things_of(self, part: GoalPart) -> list[int]:
        return [thing for body in part.bodies if (thing := self._signals.body_things[body]) >= 0]

    def _name_of(self, thing: int) -> str:
        """A drawer or door has its body's name, to tell it from its neighbours."""
        body, scene = self._things["body"][thing], self.episode.scene
        if self._things["joint_address"][thing] >= 0:
            return self.episode.sim.model.body(body).name
        return scene.labels[scene.body_labels[body]]

    def _event(self, name: str, thing: int, step: int | None = None) -> Event:
        about = self._name_of(thing) if thing >= 0 else ""
        return Event(name, self.step if step is None else step, about, int(thing))

    def _add(self, *fields: Any) -> None:
        if len(self.events) < MAX_EVENTS:
            self.events += (Event(*fields),)
