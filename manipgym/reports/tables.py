"""Tables for spreadsheets, Markdown and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from manipgym._util.files import write_atomically

_NUMBER = r"-?\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?"
_WITH_INTERVAL = re.compile(rf"({_NUMBER}) \[({_NUMBER}), ({_NUMBER})\]")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}"}  # at a row's start, they would belong to the `\\` before
)


class Table(NamedTuple):
    title: str
    rows: list[list[str]]
    """The first is the heading."""
    marked: str | None = None
    """The name of a row that stands out."""


def write_tables(folder: Path, tables: Iterable[Table]) -> None:
    names: set[str] = set()
    for table in tables:
        # Counts are left out, so that a longer run writes over its earlier tables.
        name = "_".join(re.findall("[a-z]+", table.title.lower())[:8])[:80]
        while name in names:
            name += "_too"
        names.add(name)
        # The mark at the start tells Excel that it is UTF-8.
        write_atomically(folder / f"{name}.csv", as_csv(table).encode("utf-8-sig"))
        write_atomically(folder / f"{name}.md", as_markdown(table).encode())
        write_atomically(folder / f"{name}.tex", as_latex(table).encode())


def as_csv(table: Table) -> str:
    """A column with intervals becomes three columns of numbers."""
    columns: list[Iterable[str]] = []
    for heading, *cells in zip(*table.rows, strict=True):
        matches = [_WITH_INTERVAL.fullmatch(cell) for cell in cells]
        parts = [
            m.groups() if m else (cell, "", "") for m, cell in zip(matches, cells, strict=True)
        ]
        split = zip((heading, f"{heading} low", f"{heading} high"), *parts, strict=True)
        columns += split if any(matches) else [[heading, *cells]]
    text = io.StringIO()
    csv.writer(text).writerows(map(_spreadsheet_cell, row) for row in zip(*columns, strict=True))
    return text.getvalue()


def _spreadsheet_cell(text: str) -> str:
    if re.fullmatch(_NUMBER, text):
        return text.replace(",", "")
    return "" if text == "-" else f"'{text}" if re.match(r"\s*[=+@-]", text) else text


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[<>|&$~#]", r"\\\g<0>", " ".join(text.split()))

    heading, *rows = (f"| {' | '.join(map(escaped, row))} |" for row in table.rows)
    rule = "|---|" + "--:|" * (len(table.rows[0]) - 1)
    return "\n".join([f"**{escaped(table.title)}**", "", heading, rule, *rows, ""])


def as_latex(table: Table) -> str:
    """It needs no package."""

    def escaped(text: str) -> str:
        return " ".join(text.split()).translate(_LATEX)

    heading, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in table.rows)
    opening = rf"\begin{{tabular}}{{l{'r' * (len(table.rows[0]) - 1)}}}"
    body = [opening, r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    caption = rf"\caption{{{escaped(table.title)}}}"
    return "\n".join([r"\begin{table}", r"\centering", caption, *body, r"\end{table}", ""])
