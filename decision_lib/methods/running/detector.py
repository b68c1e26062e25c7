"""The running test: a CUSUM of weekly bets against the limit (an e-detector; Shin, Ramdas and Rinaldo 2023)."""

from datetime import date
from typing import NamedTuple

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints
from decision_lib.core.confidence import ALPHA
from decision_lib.methods.running.contrasts import Contrasts, contrasts_of, over
from decision_lib.methods.running.dependence import inflations, subject_variance
from decision_lib.methods.running.weeks import Weeks
from decision_lib.spec.gates import Gate

# Together these keep false breaches under 5% of years in simulations. With fewer weeks, a model whose weeks differ
# would be in breach before it is known that they do.
THRESHOLD, FEWEST_WEEKS, LONGEST_RUN = 4.3, 5, 12
CLEAR = 1 / 3  # of the evidence needed: about two standard errors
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
    """Return, by week and contrast, the share that the week gives of the evidence that a breach needs.

    However wildly the weeks differ, a long run of them, each clearly over the limit by its own rows, is a breach.
    """
    bets = Bets.on(contrasts, weeks)
    # Small gains between rare large losses overshoot a threshold less, and so reach it more often.
    needed = THRESHOLD + np.log(contrasts.family) - bets.skewness.clip(-1, 0)
    alone, among_others = (bets.log_winnings(phi) / needed for phi in inflations(contrasts, weeks, bets.variance))
    clear = alone >= CLEAR
    run = clear.cumsum(axis=0) - np.maximum.accumulate(clear.cumsum(axis=0) * ~clear)
    least = np.select([run >= LONGEST_RUN + np.log2(contrasts.family), clear], [1, 1e-9], -np.inf)
    return np.asarray(np.maximum(np.minimum(among_others, 1 / FEWEST_WEEKS), least))


class Bets(NamedTuple):
    """What the weekly bets rest on, by week and contrast. Row i adds x to its week's excess over the limit."""

    excess: Floats  # less a margin for what recurring subjects add, which never averages out
    squares: Floats  # Σx²
    cubes: Floats  # Σx³
    worst: Floats  # the largest −x that there could be
    variance: Floats  # these two are pooled over the weeks so far, since one week may hold none of the dear errors
    skewness: Floats

    @staticmethod
    def on(contrasts: Contrasts, weeks: Weeks) -> "Bets":
        terms, size = contrasts.at_the_limit(), contrasts.size
        squares = contrasts.total([term.scale**2 * term.sums.squares(mean) for term, mean in terms])
        cubes = contrasts.total([term.scale**3 * term.sums.cubes(mean) for term, mean in terms])
        worst = np.max([term.worst_row(mean) for term, mean in terms], axis=0)
        variance = over((size**2 * squares).cumsum(axis=0), size.cumsum(axis=0) * size)
        skewness = over((size**3 * cubes).cumsum(axis=0), size.cumsum(axis=0) * size**2 * variance**1.5)
        lasting, freedom = subject_variance(contrasts, weeks.panels)
        margin = np.sqrt(lasting) * special.stdtrit(freedom.clip(min=1), 1 - ALPHA / contrasts.family)
        return Bets(contrasts.excess - margin, squares, cubes, worst, variance, skewness)

    def log_winnings(self, phi: Floats) -> Floats:
        """Return the log of what a bet on a breach of one standard error multiplies a capital by.

        A stake θ wins Π(1 + θx), whose mean is at most 1 while the limit holds. The rows are taken as k equal jumps j
        with the same Σx² and Σx³, which is exact for one kind of rare error:

            Σ ln(1 + θx) = θ · excess − k · (θj − ln(1 + θj))

        Where days, weeks or subjects make the variance φ times the rows' own v, the rest is taken as normal, and costs
        θ²(φ − 1)v / 2.
        """
        stake = over(np.ones(()), np.maximum(np.sqrt(phi * self.variance), self.worst / MOST_STAKED))
        jump = np.maximum(stake * over(self.cubes, self.squares), -MOST_STAKED)
        curvature = np.where(np.abs(jump) < 1e-4, 0.5, over(jump - np.log1p(jump), jump**2))
        spread = self.squares * curvature + (phi - 1) * np.maximum(self.squares, self.variance) / 2
        return np.asarray(stake * self.excess - stake**2 * spread)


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
