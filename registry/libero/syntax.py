"""BDDL's nested lists, with the line of every item."""

import re
from typing import Any

MAX_PROBLEM_CHARACTERS = 1 << 20
MAX_NESTING = 32
_MAX_QUOTED_CHARACTERS = 60
_COMMENT = re.compile(";.*")


class Group(list[Any]):
    """The words and groups between a pair of parentheses."""

    __slots__ = ("head", "line", "lines")
    head: str
    """The word that it starts with, if any."""
    line: int
    lines: list[int]
    """Of each item."""

    def __str__(self) -> str:
        return f"({' '.join(map(str, self))})"

    def unexpected(self, index: int, wanted: str) -> ValueError:
        """The error for an item that is wrong, or that the group is too short to have."""
        if index >= len(self):
            return fault(self.line, f"{quoted(self)} lacks {wanted}")
        return fault(self.lines[index], f"expected {wanted}, not {quoted(self[index])}")

    def words(self) -> list[str]:
        """All after the head, which must be words."""
        for item in (items := self[1:]):
            if type(item) is not str:
                raise self.unexpected(self.index(item, 1), f"a name or the ) of ({self.head}")
        return items

    def groups(self, wanted: str, start: int = 1) -> list["Group"]:
        for item in (items := self[start:]):
            if type(item) is str:
                raise self.unexpected(self.index(item, start), wanted)
        return items


def fault(line: int, message: str) -> ValueError:
    return ValueError(f"line {line}: {message}")


def quoted(item: Group | str) -> str:
    text = str(item)
    return text if len(text) <= _MAX_QUOTED_CHARACTERS else f"{text[:_MAX_QUOTED_CHARACTERS]}..."


def read_groups(text: str) -> Group:
    """All of a text as one group, in lower case and without its comments."""
    if len(text) > MAX_PROBLEM_CHARACTERS:
        raise ValueError(f"it is over {MAX_PROBLEM_CHARACTERS:,} characters")
    text = text.removeprefix("\ufeff").lower().replace("\r\n", "\n").replace("\r", "\n")
    spaced = _COMMENT.sub("", text).replace("(", " ( ").replace(")", " ) ").replace("\n", " ; ")
    group, line = Group(), 1
    group.line, group.lines = line, []
    outer: list[Group] = []
    for token in spaced.split():
        if token == ";":  # with the comments gone, it stands for a line's end
            line += 1
        elif token == ")":
            if not outer:
                raise fault(line, "one parenthesis too many is closed, here or earlier")
            group = outer.pop()
        elif token == "(":
            if len(outer) == MAX_NESTING:
                raise fault(line, f"it nests deeper than {MAX_NESTING} levels")
            inner = Group()
            inner.head, inner.line, inner.lines = "", line, []
            group.append(inner)
            group.lines.append(line)
            outer.append(group)
            group = inner
        else:
            if not group:
                group.head = token
            group.append(token)
            group.lines.append(line)
    if outer:
        raise _unclosed(group)
    return group


def _unclosed(group: Group) -> ValueError:
    """Later groups close in the place of the one that lacks its ), so they come last within it."""
    if group.head == "define" and isinstance(group[-1], Group):
        group = group[-1]
    hint = " (a ; starts a comment)" if group.head == ":language" else ""
    return fault(group.line, f"a closing parenthesis is missing in or after {quoted(group)}{hint}")
