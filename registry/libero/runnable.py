"""Checking a user's problem, and reducing it to what LIBERO makes of it."""

import dataclasses
import inspect
import warnings

from manipgym.registry.libero.arenas import Arena
from manipgym.registry.libero.extensions import LIBEROS_PREDICATES, Test, predicate_named
from manipgym.registry.libero.outline import outline_of
from manipgym.registry.libero.own_kinds import SETTINGS_FILE, SHIPPED_KINDS, users_kind
from manipgym.registry.libero.problem import PREDICATES, Lines, Predicate, Problem
from manipgym.registry.libero.syntax import fault

MAX_THINGS, MAX_GOALS = 100, 1000
_ALWAYS, _NEVER = Predicate("true", ""), Predicate("false", "")


def runnable(problem: Problem, arena: Arena, lines: Lines, source: str) -> Problem:
    """With the user's kinds and predicates, and without what LIBERO passes over."""
    check = _Check(problem, arena, lines, source)
    return dataclasses.replace(
        check.problem,
        initial=check.initial(),
        goal=check.goal(),
        extra_kinds=check.users_kinds,
        extra_predicates=check.users_predicates,
    )


class _Check:
    def __init__(self, problem: Problem, arena: Arena, lines: Lines, source: str) -> None:
        self._lines, self._source, self._workspace = lines, source, arena.workspace
        self.users_predicates: dict[str, Test] = {}
        fixtures = arena.fixtures_among(problem.fixtures)
        self._surfaces = {arena.workspace, *problem.fixtures} - set(fixtures)
        self._things = {**fixtures, **problem.objects}
        if not 0 < (count := len(self._things)) <= MAX_THINGS:
            raise ValueError(f"It has {count} objects and fixtures. Give 1 to {MAX_THINGS}.")
        kinds = {kind: users_kind(kind) for kind in sorted(set(self._things.values()))}
        self.users_kinds = {name: kind for name, kind in kinds.items() if kind}
        known = SHIPPED_KINDS | self.users_kinds
        for name, kind in self._things.items():
            if kind not in known:
                cure = "Add others with --objects FOLDER, register_objects or MANIPGYM_OBJECTS."
                listed = ", ".join(sorted(SHIPPED_KINDS))
                raise fault(lines[name], f"{name} is a {kind}. The kinds are {listed}. {cure}")
        self._outlines = {name: outline_of(known[kind]) for name, kind in self._things.items()}
        regions = {  # a thing's region is its model's, whatever ranges it is given
            name: dataclasses.replace(each, rectangles=()) if each.owner in self._things else each
            for name, each in problem.regions.items()
        }
        self.problem = dataclasses.replace(problem, regions=regions, extra_kinds=known)

    def initial(self) -> tuple[Predicate, ...]:
        kept = []
        for predicate in self.problem.initial:
            if reason := self._why_passed_over(predicate):
                self._warn(predicate, f"{predicate} in :init has no effect, since {reason}")
            else:
                self._check(predicate)
                kept.append(predicate)
        placed: set[str] = set()
        for predicate in sorted((p for p in kept if p.target), key=self.problem.stage_of):
            if predicate.subject in placed:
                message = f"{predicate.subject} is placed twice in :init. Keep one On or In."
                raise fault(self._lines[predicate], message)
            if (support := self.problem.owner_of(predicate.target)) in self._things.keys() - placed:
                message = f"{predicate.subject} is placed before what it stands on, {support}."
                raise fault(self._lines[predicate], f"{message} Place that first, in a region.")
            placed.add(predicate.subject)
        for name in [name for name in self._things if name not in placed]:
            self._warn(name, f"nothing in :init places {name}, so it starts at the world's origin")
        return tuple(kept)

    def goal(self) -> tuple[Predicate, ...]:
        if (count := len(self.problem.goal)) > MAX_GOALS:
            raise ValueError(f"Its goal has {count:,} predicates. Give at most {MAX_GOALS:,}.")
        if not count:
            self._warn(self.problem.name, "the goal is empty, so it always holds")
        return tuple(map(self._as_judged, self.problem.goal)) or (_ALWAYS,)

    def _as_judged(self, predicate: Predicate) -> Predicate:
        if predicate.name in ("true", "false", "printjointstate"):
            return _NEVER if predicate.name == "false" else _ALWAYS
        if predicate.name in PREDICATES and not predicate.target and self._is_rigid(predicate):
            holds = predicate.name in ("close", "turnoff")
            verdict = f"{predicate} {'always' if holds else 'never'} holds"
            self._warn(predicate, f"{verdict}, since {predicate.subject} has no joint")
            return _ALWAYS if holds else _NEVER
        self._check(predicate)
        if predicate.name not in LIBEROS_PREDICATES and (test := predicate_named(predicate.name)):
            try:
                inspect.signature(test).bind(*predicate.arguments)
            except TypeError as error:
                message = f"{predicate} does not fit its function: {error}."
                raise fault(self._lines[predicate], message) from error
            self.users_predicates[predicate.name] = test
        return predicate

    def _why_passed_over(self, predicate: Predicate) -> str:
        if predicate.name not in PREDICATES:
            return f"only {', '.join(PREDICATES)} arrange a scene"
        for name in predicate.arguments:
            region = self.problem.regions.get(name)
            needed = region.owner if region and not region.rectangles else name
            if needed not in self._lines and needed not in self._surfaces:
                return f"{needed} is not declared"
        subject, target = predicate[1:]
        if not target:
            is_missing = subject in self.problem.regions and not self._is_site(subject)
            return f"{subject} is no part of a model" * is_missing
        is_stacking = predicate.name == "on" and target in self.problem.objects
        return f"{target} is no region" * (target not in self.problem.regions and not is_stacking)

    def _check(self, predicate: Predicate) -> None:
        line, names = self._lines[predicate], predicate.arguments
        for name in filter(self.problem.regions.__contains__, names):
            self._check_region(name)
        if self._surfaces & set(names) or (
            predicate.name in ("on", "in") and predicate.subject not in self._things
        ):
            raise fault(line, f"{predicate} has to put an object at a region or another object.")
        if predicate.name in PREDICATES and not predicate.target:
            owner = self.problem.owner_of(predicate.subject)
            if (
                owner in self._surfaces
                or predicate.name not in self.problem.kind(owner).joint_states
            ):
                cure = f"For a kind of your own, give the joint's ranges in {SETTINGS_FILE}."
                message = f"{predicate} needs a cabinet, microwave or stove that can do that."
                raise fault(line, f"{message} {cure}")

    def _check_region(self, name: str) -> None:
        region = self.problem.regions[name]
        if region.owner in self._things and not self._is_site(name):
            sites = ", ".join(filter(None, self._outlines[region.owner].joints_by_site)) or "none"
            message = f"The region {name} is no part of its target, whose regions are: {sites}."
            raise fault(self._lines[name], message)
        if region.owner not in (self._surfaces if region.rectangles else self._things):
            raise fault(
                self._lines[name],
                f"The region {name} needs :ranges on {self._workspace}, or an object or fixture "
                "as its :target.",
            )

    def _is_site(self, region: str) -> bool:
        outline = self._outlines.get(self.problem.owner_of(region))
        return bool(outline and self.problem.site_of(region) in outline.joints_by_site)

    def _is_rigid(self, predicate: Predicate) -> bool:
        if (name := predicate.subject) in self.problem.regions and self._is_site(name):
            sites = self._outlines[self.problem.owner_of(name)].joints_by_site
            return not sites[self.problem.site_of(name)]
        is_fixture = name in self.problem.fixtures and name in self._things
        return is_fixture and not self._outlines[name].joints

    def _warn(self, about: str | Predicate, message: str) -> None:
        place = f"The problem {self._source}, line {self._lines[about]}"
        warnings.warn(f"{place}: {message}, as in LIBERO.", stacklevel=1)
