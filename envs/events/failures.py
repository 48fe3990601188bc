"""From an episode's events to how far it got, and to the one way in which it failed."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

FAILURES = {
    "never_reached": "never came near what the goal names",
    "wrong_object": "took something else",
    "missed_grasp": "reached the object, but never lifted it",
    "dropped": "lost the object on the way",
    "misplaced": "brought the object to the wrong place",
    "unfinished": "left a drawer, door, knob or later stage undone",
    "undone": "met a part of the goal, and then lost it",
    "invalid_state": "made the simulation invalid",
    "other": "failed in another way",
}
STAGES = ("started", "reached", "grasped", "moved", "placed", "succeeded")
"""An episode that has passed one has passed all before it."""
_STAGE_OF_EVENT = {"reached": 1, "grasped": 2, "lifted": 3, "moved": 3, "placed": 4, "finished": 4}
_AFTER_CARRYING = {
    **dict.fromkeys(("released", "held_at_target", "moved"), "misplaced"),
    **{"dropped": "dropped", "held": "other"},
}


class Event(NamedTuple):
    name: str
    step: int
    object: str
    thing: int = -1
    """The object's number in `Signals.things`."""

    def plain(self) -> dict[str, Any]:
        return {"event": self.name, "step": self.step, "object": self.object}


def stage_of(events: Sequence[Event], of_goal: Collection[int], is_success: bool) -> str:
    passed = (_STAGE_OF_EVENT.get(event.name, 0) for event in events if event.thing in of_goal)
    return STAGES[-1 if is_success else max(passed, default=0)]


def failure_of(
    events: Sequence[Event], is_loose: Mapping[int, bool], of_goal: Collection[int], first_step: int
) -> Event:
    """The earliest fault that was never made good. `is_loose` has the things still to be done."""
    faults = [
        fault
        for thing, loose in is_loose.items()
        for fault in _fault_with([event for event in events if event.thing == thing], loose)
    ]
    handled = [event for event in events if event.name in ("grasped", "lifted", "moved")]
    last_right = max((event.step for event in handled if event.thing in is_loose), default=-1)
    faults += [
        event._replace(name="wrong_object")
        for event in handled
        if event.thing not in of_goal and event.step > last_right
    ]
    if faults:
        return min(faults, key=lambda fault: fault.step)
    if done := [event for event in events if event.name in ("placed", "finished")]:
        return Event("unfinished", done[-1].step, "")
    step = next((event.step for event in events if event.name == "stalled"), first_step)
    return Event("never_reached" if is_loose else "other", step, "")


def _fault_with(events: list[Event], is_loose: bool) -> Iterator[Event]:
    """At most one, from the events of one thing that is not where it belongs."""
    last = {event.name: event for event in events}
    last_met = max((last[n].step for n in ("placed", "finished") if n in last), default=-1)
    if "undone" in last and last["undone"].step > last_met:
        yield last["undone"]
    elif not is_loose:
        tries = [event for event in events if event.name in ("reached", "moved", "released")]
        yield from (event._replace(name="unfinished") for event in tries[-1:])
    elif carried := last.get("lifted") or last.get("moved"):
        later = (e for e in events if e.step >= carried.step and e.name in _AFTER_CARRYING)
        ending = next((event for event in later if event.name != "moved"), carried)
        yield ending._replace(name=_AFTER_CARRYING.get(ending.name, "other"))
    elif "reached" in last:
        yield last["reached"]._replace(name="missed_grasp")
