"""What `show` says that a task of LIBERO-PRO changes."""

from manipgym.commands.previews import LiberoPreview, moved_regions
from manipgym.registry.libero.problem import Problem
from manipgym.registry.libero.tasks import LiberoTask


class ProPreview(LiberoPreview):
    def changes(self, task: LiberoTask, base: LiberoTask) -> str:
        ours, theirs = task.problem(), base.problem()
        if task.category == "object":  # which renames things, so that nothing else can be compared
            added, removed = (", ".join(_more(*pair)) for pair in ((ours, theirs), (theirs, ours)))
            return f"{added} in place of {removed}" if added else "nothing"
        changes = [*moved_regions(ours, theirs)]
        changes += [f"starts with {each}" for each in ours.initial if each not in theirs.initial]
        if ours.language != theirs.language:
            changes.append(f"the instruction, which was {base.instruction!r}")
        if ours.goal != theirs.goal:
            now, before = (" and ".join(map(str, each.goal)) for each in (ours, theirs))
            changes.append(f"the goal is {now}, and was {before}")
        return "; ".join(changes) or "nothing"


def _more(problem: Problem, other: Problem) -> list[str]:
    """The kinds of the things that the other problem lacks."""
    things, others = ({**each.objects, **each.fixtures} for each in (problem, other))
    return sorted({kind for name, kind in things.items() if others.get(name) != kind})
