"""A success rate's 95 % interval that holds at every count at once, so a run may stop on it.

The episodes are drawn without replacement from a finite plan. A total is ruled out once the draws
are 40 times as likely under a total that is one `margin` away. Under the true total that ratio is
a martingale, so by Ville's inequality it ever gets there with a chance of 2.5 % on either side.
"""

import bisect
import math

from manipgym._util.statistics import Estimate

_LOG_ODDS = math.log(40)


def sequential_rate(successes: int, played: int, planned: int, margin: float) -> Estimate:
    """Of the whole plan. It narrows to plus or minus `margin` sooner than to any other width."""
    step = max(round(margin * planned), 1)
    low = _least_total(successes, played, planned, step)
    high = planned - _least_total(played - successes, played, planned, step)
    value = successes / played
    return {"value": value, "low": min(low / planned, value), "high": max(high / planned, value)}


def is_within(estimate: Estimate, margin: float) -> bool:
    return max(estimate["value"] - estimate["low"], estimate["high"] - estimate["value"]) <= margin


def _least_total(successes: int, played: int, planned: int, step: int) -> int:
    failures = played - successes

    def log_likelihood(total: int) -> float:
        if total > planned - failures:
            return -math.inf
        return _log_falling(total, successes) + _log_falling(planned - total, failures)

    def is_plausible(total: int) -> bool:
        return log_likelihood(min(total + step, planned)) - log_likelihood(total) < _LOG_ODDS

    possible = range(successes, planned - failures + 1)
    return successes + bisect.bisect_left(possible, True, key=is_plausible)


def _log_falling(count: int, drawn: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(count - drawn + 1)
