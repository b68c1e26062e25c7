"""The least and the most that a row not yet seen could be: one that could exist, in that cell, under that policy."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.stats.support import Support

ENOUGH_ROWS = 100  # to take the actions that they got for all that a policy does
# How far the ends reach beyond the rows seen. With less, skewed costs are not covered; with more, intervals are wider
# than half as much again as they need be.
FEW_STAKES, FEW_ERRORS, FURTHEST = 30, 25, 3


class Ends(NamedTuple):
    low: Floats
    high: Floats

    def within(self, low: Floats | float, high: Floats | float) -> Ends:
        return Ends(*(np.clip(end, low, high) for end in self))


class StakeSums(NamedTuple):
    """Sums over rows that might each have been anything from `least` to `most`. The stake s is the difference."""

    s: Floats
    s2: Floats
    s2_least: Floats
    s2_most: Floats
    errors: Floats  # the rows that came to their most

    @np.errstate(divide="ignore", invalid="ignore")
    def ends(self, seen: Ends, unlimited: bool = False) -> Ends:
        """Return ends that lie beyond the values seen, and beyond those of a row that weighs in the variance.

        The single highest stake would not do: it grows with the rows without end, and is seldom at risk. The fewer the
        rows that matter, (Σs)² / Σs², the less they say of the next, and the further the ends reach. Where costs are
        `unlimited`, only the dear errors tell how large the next may be.

        Examples
        --------
        None of 10 rows cost anything, though each might have cost 5:

        >>> [float(end) for end in StakeSums(*np.array([50.0, 250, 0, 1250, 0])).ends(Ends(0, 0))]
        [0.0, 20.0]
        """
        further = FEW_STAKES * self.s2 / self.s**2
        if unlimited:
            further = np.maximum(further, np.minimum((FEW_ERRORS / self.errors) ** 2, FURTHEST))
        low, high = np.minimum(seen.low, self.s2_least / self.s2), np.maximum(seen.high, self.s2_most / self.s2)
        return Ends(low - further * np.abs(low), high + further * np.abs(high))


def ends_of(support: Support, n: Floats, mean: Floats, stakes: StakeSums, seen: Ends) -> Ends:
    """A cell in which nothing was at stake, as where two policies agreed throughout, borrows the ends of all cells."""
    low, high = support.low, support.high
    if n.sum() >= ENOUGH_ROWS and support.taken.low < support.taken.high:
        low, high = support.taken
    if not support.by_row:
        return Ends(np.full(len(n), low), np.full(len(n), high))
    if not stakes.s2.any():
        return Ends(*(np.where(np.isfinite(end), end, mean) for end in (low, high)))
    unlimited = bool(np.isfinite(low) and np.isinf(high))  # an amount's cost; the difference of two has limits by row
    pooled = StakeSums(*np.sum(stakes, axis=1, keepdims=True)).ends(Ends(seen.low.min(), seen.high.max()), unlimited)
    return Ends(*np.where(stakes.s2 > 0, stakes.ends(seen, unlimited), pooled)).within(low, high)


@np.errstate(divide="ignore", invalid="ignore")
def dear(ends: Ends, stakes: StakeSums) -> Floats:
    """Return the size from which a row counts as a dear one: half of the worst, or of a typical stake."""
    return np.asarray(np.fmin(np.maximum(-ends.low, ends.high), stakes.s2 / stakes.s) / 2)
