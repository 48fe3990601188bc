"""BDDL problems: what a scene holds, where things start, and the goal."""

import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from manipgym.registry.libero.extensions import LIBEROS_PREDICATES, Test, predicate_named
from manipgym.registry.libero.objects import OBJECT_KINDS, ObjectKind
from manipgym.registry.libero.syntax import Group, fault, quoted, read_groups

PREDICATES = {"on": 2, "in": 2, "open": 1, "close": 1, "turnon": 1, "turnoff": 1}
"""Those that can be brought about, with their numbers of arguments."""
_COUNTED = PREDICATES | {"up": 1, "printjointstate": 1}
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_REQUIRED = ("problem", ":language", ":regions", ":fixtures", ":objects", ":init", ":goal")
_SECTIONS = (*_REQUIRED, ":obj_of_interest", ":domain", ":requirements")
_ATTRIBUTES = (":target", ":ranges", ":yaw_rotation", ":rgba")


class Predicate(NamedTuple):
    name: str
    subject: str
    target: str = ""
    """For a user's predicate, all the further arguments, with spaces between them."""

    @classmethod
    def of(cls, name: str, arguments: Sequence[str]) -> "Predicate":
        return cls(name, "".join(arguments[:1]), " ".join(arguments[1:]))

    @property
    def arguments(self) -> list[str]:
        return " ".join(self[1:]).split()

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.arguments)})"


class Rectangle(NamedTuple):
    """Metres, relative to the workspace's origin."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2


@dataclass(frozen=True)
class Region:
    """Rectangles on the workspace or, if there are none, a site of the owner's model."""

    owner: str
    rectangles: tuple[Rectangle, ...]
    yaw_range_rad: tuple[float, float]


@dataclass(frozen=True)
class Problem:
    """Everything is in lower case. `objects` and `fixtures` map names to kinds, in file order.

    Snapshots and recordings name a user's problem by a digest of its `repr`, which must not change.
    """

    name: str
    language: str
    regions: Mapping[str, Region]
    fixtures: Mapping[str, str]
    objects: Mapping[str, str]
    initial: tuple[Predicate, ...]
    goal: tuple[Predicate, ...]
    of_interest: tuple[str, ...] = ()
    extra_kinds: Mapping[str, ObjectKind] = field(default_factory=dict, repr=False)
    """Those that LIBERO lacks, or that take the place of its own."""
    extra_predicates: Mapping[str, Test] = field(default_factory=dict, repr=False)

    def kind(self, name: str) -> ObjectKind:
        """Of an object or fixture, or of the one that holds a region."""
        kind = self.kind_name(name)
        return self.extra_kinds.get(kind) or OBJECT_KINDS[kind]

    def kind_name(self, name: str) -> str:
        return self.objects.get(owner := self.owner_of(name)) or self.fixtures[owner]

    def owner_of(self, name: str) -> str:
        return self.regions[name].owner if name in self.regions else name

    def site_of(self, region: str) -> str:
        """Its name in its owner's model."""
        return region.removeprefix(f"{self.owner_of(region)}_")

    def stage_of(self, placing: Predicate) -> int:
        """Things are placed on the workspace, on sites, in sites and on objects, in that order."""
        region = self.regions.get(placing.target)
        if region is None:
            return 3
        return 0 if region.rectangles else 1 if placing.name == "on" else 2


Lines = dict[str | Predicate, int]
"""Where the problem's name, each declared name and each predicate first stand."""


def parse_problem(text: str, source: str) -> Problem:
    """Read all of a problem, or raise a ValueError that names `source` and the line."""
    return parse_with_lines(text, source)[0]


def parse_with_lines(text: str, source: str) -> tuple[Problem, Lines]:
    lines: Lines = {}
    try:
        sections = _sections(read_groups(text))
        used = set(re.findall(r"[^\s()]+", f"{sections[':init']} {sections[':goal']}"))
        problem = Problem(
            name=_only_word(sections["problem"]),
            language=_language(sections[":language"]),
            regions=_regions(sections[":regions"], lines),
            fixtures=_typed_names(sections[":fixtures"], lines, used),
            objects=_typed_names(sections[":objects"], lines, used),
            initial=tuple(_predicates(sections[":init"], lines, is_goal=False)),
            goal=tuple(_predicates(sections[":goal"], lines, is_goal=True)),
            of_interest=tuple(sections.get(":obj_of_interest", Group()).words()),
        )
    except ValueError as error:
        raise ValueError(f"Cannot read the problem {source}: {error}.") from error
    return problem, {problem.name: sections["problem"].line, **lines}


def _sections(whole: Group) -> dict[str, Group]:
    if not whole:
        raise ValueError("it is empty")
    define = whole[0]
    if isinstance(define, str) or define.head != "define":
        raise whole.unexpected(0, "(define (problem NAME) ...)")
    if whole[1:]:
        raise whole.unexpected(1, "nothing after the ) that ends (define")
    sections = _by_head(define.groups("a section in parentheses"), _SECTIONS, "section")
    for name in _REQUIRED:
        if name not in sections:
            raise fault(define.line, f"it lacks {name!r}")
    for name in {":domain", ":requirements"} & set(sections):
        sections[name].words()  # they change nothing, but must not hide what does
    return sections


def _by_head(groups: list[Group], known: tuple[str, ...], what: str) -> dict[str, Group]:
    found: dict[str, Group] = {}
    for group in groups:
        if (head := group.head) not in known:
            cure = f"Remove it, or use one of {', '.join(known)}"
            raise fault(group.line, f"{quoted(group)} is an unknown {what}. {cure}")
        first = found.setdefault(head, group)
        if first is not group and head != ":ranges":  # those add up, as upstream's do
            cure = "Keep one, with all that you mean in it"
            raise fault(group.line, f"{head} was already given on line {first.line}. {cure}")
    return found


def _only_word(group: Group) -> str:
    if len(words := group.words()) != 1:
        raise group.unexpected(2, "a ) after one name") if words else group.unexpected(1, "a name")
    return words[0]


def _language(section: Group) -> str:
    """Parentheses are part of the sentence, unless they hold another section."""
    for index, item in enumerate(section):
        if isinstance(item, Group) and "(:" in str(item):
            raise section.unexpected(index, "the ) that ends (:language")
    return " ".join(map(str, section[1:]))


def _declare(name: str, line: int, lines: Lines) -> None:
    if name in lines:
        earlier, later = sorted((lines[name], line))
        where = f", first on line {earlier}" if earlier < later else ""
        raise fault(later, f"{quoted(name)} is declared twice{where}. Rename or remove one")
    lines[name] = line


def _regions(section: Group, lines: Lines) -> dict[str, Region]:
    regions: dict[str, Region] = {}
    for group in section.groups("a region, as in (NAME (:target OWNER))"):
        if not group.head:
            raise group.unexpected(0, "a region's name")
        region = _region(group)
        name = f"{region.owner}_{group.head}"
        if regions.get(name) != region:  # an exact repeat loses nothing, and upstream takes it
            _declare(name, group.line, lines)
            regions[name] = region
    return regions


def _region(group: Group) -> Region:
    given = group.groups("an attribute, as in (:target OWNER)")
    attributes = _by_head(given, _ATTRIBUTES, "attribute of a region")
    if ":target" not in attributes:
        raise group.unexpected(len(group), "its (:target OWNER)")
    form = "(:ranges ((X_MIN Y_MIN X_MAX Y_MAX)))"
    rows = [row for each in given if each.head == ":ranges" for row in _rows(each, form)]
    rectangles = tuple(Rectangle(*_numbers(row, 4)) for row in rows)
    low = high = 0.0
    if yaw := attributes.get(":yaw_rotation"):
        form = "(:yaw_rotation ((LOW HIGH)))"
        if len(rows := _rows(yaw, form)) != 1:
            raise fault(yaw.line, f"a region has one range of yaw. Write {form}")
        low, high = _numbers(rows[0], 2)
    if rgba := attributes.get(":rgba"):
        if len(rgba) != 2 or isinstance(rgba[1], str):
            raise fault(rgba.line, f"expected (:rgba (RED GREEN BLUE ALPHA)), not {quoted(rgba)}")
        if _numbers(rgba[1], 4)[3] > 0:
            message = f"Regions are not drawn, so the :rgba on line {rgba.line} has no effect."
            warnings.warn(message, stacklevel=1)
    return Region(_only_word(attributes[":target"]), rectangles, (low, high))


def _rows(attribute: Group, form: str) -> list[Group]:
    wanted = f"numbers in two pairs of parentheses, as in {form}"
    if not attribute[1:]:
        raise attribute.unexpected(1, wanted)
    return [row for table in attribute.groups(wanted) for row in table.groups(wanted, start=0)]


def _numbers(row: Group, count: int) -> list[float]:
    try:
        numbers = list(map(float, row))
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise fault(row.line, f"expected {count} finite numbers such as -0.25, not {quoted(row)}")
    return numbers


def _typed_names(section: Group, lines: Lines, used: set[str]) -> dict[str, str]:
    """`a b - bowl c - plate` as {a: bowl, b: bowl, c: plate}."""
    lists: list[tuple[str, list[str]]] = []
    firsts: dict[str, list[str]] = {}
    names: list[str] = []
    remaining = enumerate(section.words(), start=1)
    for index, word in remaining:
        if word != "-":
            _declare(word, section.lines[index], lines)
            names.append(word)
            continue
        _, kind = next(remaining, (0, "-"))
        if not names or kind == "-":
            raise fault(section.lines[index], "a - needs names before it and their kind after it")
        earlier = firsts.setdefault(kind, names)
        if earlier is not names and used.isdisjoint(earlier):  # if they are used, upstream fails
            message = f"{', '.join(earlier)} on line {lines[earlier[0]]} is left out, as in LIBERO"
            warnings.warn(f"{message}, since {kind} is listed again.", stacklevel=1)
            earlier[:] = names
        else:
            lists.append((kind, names))
        names = []
    if names:
        raise fault(lines[names[0]], f"{quoted(names[0])} has no kind. Write NAME - KIND")
    return {name: kind for kind, listed in lists for name in listed}


def _predicates(conjunction: Group, lines: Lines, *, is_goal: bool) -> Iterator[Predicate]:
    """Those side by side all have to hold, with or without an `And` around them."""
    for group in conjunction.groups("a predicate in parentheses"):
        if (head := group.head) == "and":
            yield from _predicates(group, lines, is_goal=is_goal)
            continue
        is_users = is_goal and head not in LIBEROS_PREDICATES
        is_miscounted = _COUNTED.get(head, len(group) - 1) != len(group) - 1
        if not head or is_miscounted or (is_users and not predicate_named(head)):
            known = ", ".join(f"{name} ({count})" for name, count in _COUNTED.items())
            message = f"{quoted(group)} is none of the predicates, with their arguments: {known}"
            cure = "Add others with --predicates, register_predicate or MANIPGYM_PREDICATES"
            raise fault(group.line, f"{message}, true and false. {cure}")
        words = group.words() if is_goal or head in _COUNTED else list(map(str, group[1:]))
        for name in words if is_goal else ():
            if name not in lines and not (is_users and re.fullmatch(_NUMBER, name)):
                message = f"{quoted(group)} names {quoted(name)}, which is not declared"
                raise fault(group.line, message)
        predicate = Predicate.of(head, words)
        lines.setdefault(predicate, group.line)
        yield predicate
