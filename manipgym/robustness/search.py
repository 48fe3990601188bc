"""Which episodes a stress test plays, round by round, and what it concludes.

Each round depends only on the results of those before, so the search repeats, and resumes, with any
number of workers.
"""

import collections
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from manipgym.evaluation.episodes import Trial
from manipgym.evaluation.folder import Record
from manipgym.evaluation.plan import Job, chance
from manipgym.evaluation.results import cell_of
from manipgym.robustness.axes import AXES, perturb_text
from manipgym.robustness.threshold import Threshold

Play = Callable[[Sequence[Trial]], list[Record]]
Findings = dict[str, Any]

_PER_ROUND = 4
_SHARE_FOR_AXES = 0.72
_SHARES = np.arange(1, 21) / 20
"""Of each axis's breaking point, in a combination."""
_LIKELY_BROKEN = 0.9
_DROP_TRIES = 3


def starts_wanted(budget: int) -> tuple[int, int]:
    """To try unperturbed, and to keep fresh for confirming."""
    return min(max(budget // 12, 6), 200), min(max(budget // 50, 4), 50)


class _Line:
    """Perturbations in order of strength, and the episodes that have been played along them."""

    def __init__(
        self, levels: np.ndarray, strengths_at: Callable[[float], Mapping[str, float]]
    ) -> None:
        self.threshold, self.strengths_at = Threshold(levels), strengths_at
        self.records: dict[int, list[Record]] = collections.defaultdict(list)
        self.turns = itertools.count()
        self.tried: set[Trial] = set()


class Search:
    """No trial is played twice, and `budget` limits how many there are."""

    def __init__(self, starts: Sequence[Job], budget: int, play: Play) -> None:
        self._starts, self._budget, self._play_new = list(starts), budget, play
        self.records: dict[Trial, Record] = {}
        self.solved: list[Job] = []
        self.examples: dict[str, list[Trial]] = {}
        """By axis, and under "combination": the failures, nearest to the breaking point first."""

    def run(self, axes: Sequence[str], has_prompts: bool) -> Findings:
        found = {"baseline": self._baseline()}
        found["language"] = self._language() if has_prompts and self.solved else None
        lines = {
            name: _Line(AXES[name].levels, lambda s, name=name: {name: s})  # type: ignore[misc]
            for name in axes
        }
        self._narrow(list(lines.values()), int(self._left * (_SHARE_FOR_AXES if axes[1:] else 1)))
        found["axes"] = {name: self._axis_findings(name, line) for name, line in lines.items()}
        found["combination"] = self._combination(found["axes"]) if self.solved else None
        return found

    @property
    def _left(self) -> int:
        return self._budget - len(self.records)

    def _play(self, trials: Sequence[Trial]) -> dict[Trial, Record]:
        """Without those that are past the budget, or have ended in an error."""
        new = [trial for trial in dict.fromkeys(trials) if trial not in self.records][: self._left]
        self.records |= zip(new, self._play_new(new), strict=True)
        return {t: r for t in trials if (r := self.records.get(t)) and not r["error"]}

    def _solve(self, count: int) -> list[Record]:
        """The next unused starts, unperturbed."""
        jobs, self._starts = self._starts[:count], self._starts[count:]
        return list(self._play([Trial(job, "") for job in jobs]).values())

    def _baseline(self) -> Any:
        tried, kept = starts_wanted(self._budget)
        kept = min(kept, len(self._starts) // 3)
        records = self._solve(min(tried, len(self._starts) - kept))
        if sum(record["is_success"] for record in records) < tried / 2:
            records += self._solve(min(tried, len(self._starts) - kept))
        self.solved = [Job.of(record) for record in records if record["is_success"]]
        return cell_of(records) if records else None

    def _language(self) -> Findings:
        jobs, found = self.solved[: max(self._budget // 40, 4)], dict[str, Any]()
        for prompt in ("blank", "other"):
            played = self._play([Trial(job, f"prompt={prompt}") for job in jobs])
            found[prompt] = cell_of(list(played.values())) if played else None
        rates = [cell["success_rate"] for cell in found.values() if cell]
        ignores = len(rates) == 2 and all(r["value"] >= 0.8 and r["low"] > 0.5 for r in rates)
        listens = any(rate["high"] < 0.75 for rate in rates)
        return found | {"listens": True if listens else False if ignores else None}

    def _narrow(self, lines: list[_Line], episodes: int) -> None:
        """Until each is settled, or the episodes are spent."""
        end = len(self.records) + episodes
        while lines := [line for line in lines if not line.threshold.is_settled]:
            if (count := min(_PER_ROUND, (end - len(self.records)) // len(lines))) < 1:
                return
            wanted = [
                (line, level, trial)
                for line in lines
                for level in line.threshold.next_levels(count)
                if (trial := self._new_trial(line, level))
            ]
            played = self._play([trial for _, _, trial in wanted])
            for line, level, trial in wanted:
                if trial in played:
                    line.threshold.add(level, played[trial]["is_success"])
                    line.records[level].append(played[trial] | {"trial": trial})
            lines = list(dict.fromkeys(line for line, _, _ in wanted))

    def _new_trial(self, line: _Line, level: int) -> Trial | None:
        """Episodes repeat exactly, so the same start at the same strength would tell nothing."""
        strengths = line.strengths_at(line.threshold.levels[level])
        for turn in itertools.islice(line.turns, len(self.solved)):
            job = self.solved[turn % len(self.solved)]
            trial = Trial(job, perturb_text(strengths, 0 if len(strengths) > 1 else chance(job)))
            if trial not in line.tried:
                line.tried.add(trial)
                return trial
        return None

    def _axis_findings(self, name: str, line: _Line) -> Findings:
        threshold, levels = line.threshold, line.threshold.levels.tolist()
        tried = {levels[level]: line.records[level] for level in sorted(line.records)}
        breaking_point = threshold.strength_at(0.5) if tried else None
        failed = [(s, r) for s, records in tried.items() for r in records if not r["is_success"]]
        kinds = collections.Counter(record["failure"] for _, record in failed)
        failed.sort(key=lambda pair: abs(pair[0] - (breaking_point or 0)))
        self.examples[name] = [record["trial"] for _, record in failed if breaking_point]
        return {
            "unit": AXES[name].unit,
            "highest": levels[-1],
            "breaking_point": breaking_point,
            "interval": list(threshold.interval()) if tried else [0, None],
            "episodes": sum(map(len, tried.values())),
            "curve": [{"strength": strength} | cell_of(each) for strength, each in tried.items()],
            "fitted": list(zip(levels, threshold.mean_rates().round(4).tolist(), strict=True))
            * bool(tried),
            "failures": dict(kinds.most_common()),
        }

    def _combination(self, axes: Mapping[str, Findings]) -> Findings | None:
        """All axes rise together until it breaks. Those that are not needed are then dropped."""
        reach = {name: axis["breaking_point"] or axis["highest"] for name, axis in axes.items()}
        noises = [name for name in reach if AXES[name].dimension == "noise"]
        for name in sorted(noises, key=reach.__getitem__)[1:]:  # there is one at a time
            del reach[name]
        kept = 2 * starts_wanted(self._budget)[1]
        if (
            len(reach) < 2
            or (share := self._breaking_share(reach, (self._left - kept) // 4)) is None
        ):
            return None
        strengths = _scaled(reach, share)
        # The axes that the policy stands best by themselves are the first to go.
        for name in sorted(strengths, key=lambda name: -reach[name] / axes[name]["highest"]):
            rest = {other: strength for other, strength in strengths.items() if other != name}
            if rest and self._left >= kept + _DROP_TRIES and self._always_breaks(rest):
                strengths = rest
        if len(strengths) < len(reach):
            reach = {name: reach[name] for name in strengths}
            share = self._breaking_share(reach, self._left - kept) or share
        return {"share": share} | self._confirmed(_scaled(reach, share), kept // 2)

    def _breaking_share(self, reach: Mapping[str, float], episodes: int) -> float | None:
        line = _Line(_SHARES, lambda share: _scaled(reach, share))
        self._narrow([line], episodes)
        if not line.records or line.threshold.strength_at(0.5) is None:
            return None
        return line.threshold.strength_at(_LIKELY_BROKEN) or 1.0

    def _always_breaks(self, strengths: Mapping[str, float]) -> bool:
        text = perturb_text(strengths)
        jobs = sorted(self.solved, key=lambda job: chance(job, text))[:_DROP_TRIES]
        played = self._play([Trial(job, text) for job in jobs]).values()
        return bool(played) and not any(record["is_success"] for record in played)

    def _confirmed(self, strengths: Mapping[str, float], count: int) -> Findings:
        text = perturb_text(strengths)
        fresh = [Job.of(record) for record in self._solve(count) if record["is_success"]]
        played = self._play([Trial(job, text) for job in fresh])
        self.examples["combination"] = [t for t, r in played.items() if not r["is_success"]]
        cell = cell_of(list(played.values())) if played else None
        is_confirmed = bool(cell and cell["success_rate"]["value"] <= 0.5)
        return {
            "strengths": strengths,
            "perturb": text,
            "fresh": cell,
            "is_confirmed": is_confirmed,
        }


def _scaled(reach: Mapping[str, float], share: float) -> dict[str, float]:
    """Each is rounded down to its axis's levels, and left out if that leaves nothing."""
    levels = {name: AXES[name].levels for name in reach}
    milder = {name: each[each <= share * reach[name] + 1e-9] for name, each in levels.items()}
    return {name: each[-1].item() for name, each in milder.items() if len(each)}
