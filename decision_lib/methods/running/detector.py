"""The running test: a CUSUM of weekly bets against the limit (an e-detector; Shin, Ramdas and Rinaldo 2023)."""

from datetime import date
from typing import NamedTuple

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints
from decision_lib.core.confidence import ALPHA
from decision_lib.methods.running.contrasts import Contrasts, contrasts_of, over
from decision_lib.methods.running.dependence import inflation, subject_variance
from decision_lib.methods.running.weeks import Weeks
from decision_lib.spec.gates import Gate

THRESHOLD = 4.95  # a CUSUM of normal weeks reaches it in 5% of years
FEWEST_WEEKS = 3  # that a breach must last
MOST_STAKED = 0.75  # of the capital, on one row


class Breach(NamedTuple):
    since: date  # a Monday
    groups: tuple[str, ...]  # one, or the two that lie too far apart


def lasting_breaches(gate: Gate, weeks: Weeks) -> list[Breach]:
    """Return the breaches that stand after the last week, the oldest first."""
    contrasts = contrasts_of(gate, weeks)
    starts = standing_since(evidence(contrasts, weeks))[-1]
    return sorted(
        Breach(weeks.mondays[starts[each]], tuple(weeks.groups[term.groups[each]] for term in contrasts.terms))
        for each in np.flatnonzero(starts >= 0)
    )


def evidence(contrasts: Contrasts, weeks: Weeks) -> Floats:
    """Return, by week and contrast, the share that the week gives of the evidence that a breach needs."""
    needed = THRESHOLD + np.log(contrasts.family)
    return np.asarray(np.minimum(log_winnings(contrasts, weeks) / needed, 1 / FEWEST_WEEKS))


def log_winnings(contrasts: Contrasts, weeks: Weeks) -> Floats:
    """Return, by week and contrast, the log of what a bet on a breach of one standard error multiplies a capital by.

    If row i adds x to the week's excess, a stake θ wins Π(1 + θx), whose mean is at most 1 while the limit holds. The
    rows are taken as k equal jumps j with the same Σx² and Σx³, which is exact for one kind of rare error:

        Σ ln(1 + θx) = θ · excess − k · (θj − ln(1 + θj))

    Where days, weeks or subjects make the variance φ times the rows' own v, the rest is taken as normal, and costs
    θ²(φ − 1)v / 2. What recurring subjects add never averages out, so a margin for it comes off every week's excess.
    """
    terms = contrasts.at_the_limit()
    squares = contrasts.total([term.scale**2 * term.sums.squares(mean) for term, mean in terms])
    cubes = contrasts.total([term.scale**3 * term.sums.cubes(mean) for term, mean in terms])
    worst = np.max([term.worst_row(mean) for term, mean in terms], axis=0)
    # Pooled over the weeks so far, since one week may hold none of the dear errors.
    variance = over((contrasts.size**2 * squares).cumsum(axis=0), contrasts.size.cumsum(axis=0) * contrasts.size)
    phi = inflation(contrasts, weeks, variance)
    stake = over(np.ones(()), np.maximum(np.sqrt(phi * variance), worst / MOST_STAKED))
    jump = np.maximum(stake * over(cubes, squares), -MOST_STAKED)
    curvature = np.where(np.abs(jump) < 1e-4, 0.5, over(jump - np.log1p(jump), jump**2))
    lasting, freedom = subject_variance(contrasts, weeks.panels)
    margin = np.sqrt(lasting) * special.stdtrit(freedom.clip(min=1), 1 - ALPHA / contrasts.family)
    spread = squares * curvature + (phi - 1) * np.maximum(squares, variance) / 2
    return np.asarray(stake * (contrasts.excess - margin) - stake**2 * spread)


def standing_since(evidence: Floats) -> Ints:
    """Return, as of each week, the week in which each column's standing breach most likely began, or −1.

    The sum of the evidence is kept between 0 and 1. A breach stands from when it reaches 1 until it is back at 0, so
    it takes as much evidence to lift as to raise.

    Examples
    --------
    >>> standing_since(np.array([[0.3, -0.6, 0.4, 0.4, 0.4, -0.5, -0.5]]).T).ravel().tolist()
    [-1, -1, -1, -1, 2, 2, -1]
    """
    total, start, stands = (np.zeros(evidence.shape[1], kind) for kind in (float, np.intp, bool))
    since = np.full(evidence.shape, -1)
    for week, added in enumerate(evidence):
        start = np.where(total > 0, start, week)
        total = (total + added).clip(0, 1)
        stands = (stands | np.isclose(total, 1)) & (total > 0)
        since[week, stands] = start[stands]
    return since
