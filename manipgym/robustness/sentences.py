"""A stress test's findings in plain words, and as a table."""

from collections.abc import Iterator
from typing import Any

from manipgym.envs.events.failures import FAILURES
from manipgym.reports.tables import Table

_NAMED = 3


def amount(strength: float, axis: dict[str, Any]) -> str:
    unit = axis["unit"].removesuffix("s" * (strength == 1))
    if unit.startswith("share"):
        return f"{100 * strength:g} %{unit.removeprefix('share')}"
    return f"{unit} {strength:g}" if unit == "severity" else f"{strength:g} {unit}"


def weakest_first(report: dict[str, Any]) -> dict[str, Any]:
    """The axes that break it, by how much of their range that takes."""
    broken = [item for item in report["axes"].items() if item[1]["breaking_point"]]
    return dict(sorted(broken, key=lambda item: item[1]["breaking_point"] / item[1]["highest"]))


def sentences_of(report: dict[str, Any]) -> Iterator[str]:
    yield f"Unperturbed, the policy succeeds in {_count(report['baseline'])} episodes."
    if not (report["baseline"] and report["baseline"]["successes"]):
        yield "So there is nothing to break. Choose tasks that it solves, or raise the budget."
        return
    broken = list(weakest_first(report).items())
    for name, axis in broken[:_NAMED]:
        kind = next(iter(axis["failures"]), None)
        how = f": it mostly {FAILURES[kind]}" if kind else ""
        yield f"It breaks when {name} reaches {amount(axis['breaking_point'], axis)}{how}."
    if broken[_NAMED:]:
        yield f"It also breaks under {', '.join(name for name, _ in broken[_NAMED:])}."
    if held := [n for n, a in report["axes"].items() if a["episodes"] and not a["breaking_point"]]:
        yield f"No breaking point was found within the range of {', '.join(held)}."
    if language := report["language"]:
        verb = {True: "listens", False: "does not listen", None: "may or may not listen"}
        yield (
            f"It {verb[language['listens']]} to the instruction: it solves "
            f"{_count(language['blank'])} of those starts with none, and "
            f"{_count(language['other'])} with another task's."
        )
    if combination := report["combination"]:
        axes, strengths = report["axes"], combination["strengths"].items()
        parts = ", ".join(f"{name} at {amount(s, axes[name])}" for name, s in strengths)
        verdict = "confirm" if combination["is_confirmed"] else "do not confirm"
        yield (
            f"The mildest combination that was found to break it has {parts}. Fresh starts "
            f"{verdict} that: it then solves {_count(combination['fresh'])} that it otherwise does."
        )


def _count(cell: dict[str, Any] | None) -> str:
    return f"{cell['successes']:,} of {cell['episodes']:,}" if cell else "0 of 0"


def axes_table(report: dict[str, Any]) -> Table:
    rows = [["", "Unit", "Breaks at", "From", "To", "Tried up to", "Episodes", "Commonest failure"]]
    for name, axis in (weakest_first(report) | report["axes"]).items():
        highest = max((point["strength"] for point in axis["curve"]), default=None)
        figures = (axis["breaking_point"], *axis["interval"], highest, axis["episodes"])
        texts = ("-" if figure is None else f"{figure:g}" for figure in figures)
        rows.append([name, axis["unit"], *texts, next(iter(axis["failures"]), "-")])
    return Table("Breaking points, with their 95 % intervals", rows)
