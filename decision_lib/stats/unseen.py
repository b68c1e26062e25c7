"""What an interval must allow for when not every outcome could be seen.

A row's value is split into hits and misses, whose sum is its part in the denominator. For a rate they are the times
that something happened and that it did not. For an amount the hits are the amount, and the misses are 1 less that.
"""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np

from decision_lib.core.arrays import Floats, Ints, Mask


class Possible(NamedTuple):
    """Some rows' values under each thing that could have been recorded for them."""

    rows: Ints
    blind: Mask  # of these rows: those about which nothing could be learned
    hits: Floats  # by possibility, then row
    misses: Floats | None = None  # of a ratio

    @property
    def parts(self) -> tuple[Floats, Floats]:
        return self.hits, 1 - self.hits if self.misses is None else self.misses

    def among(self, rows: Mask | None) -> Possible:
        return self if rows is None or (kept := rows[self.rows]).all() else self.take(kept)

    def take(self, kept: Mask | Ints) -> Possible:
        misses = None if self.misses is None else self.misses[:, kept]
        return Possible(self.rows[kept], self.blind[kept], self.hits[:, kept], misses)


class Extremes(NamedTuple):
    """The least and the most that one row could add. A row seen with the chance π stands for 1 / π rows."""

    least_hits: float
    most_hits: float
    least_misses: float
    most_misses: float

    @classmethod
    def between(cls, low: float, high: float) -> Self:
        return cls(low, high, 1 - high, 1 - low)

    @classmethod
    def of(cls, possible: Possible, ratio: bool) -> Extremes:
        """A ratio is a share, so any row may have the values from 0 to 1."""
        least, most = float(possible.hits.min(initial=np.inf)), float(possible.hits.max(initial=-np.inf))
        if not ratio:
            return cls.between(least, most)
        misses = possible.parts[1]
        return cls.between(0, 1).widened(cls(least, most, float(misses.min(initial=0)), float(misses.max(initial=0))))

    def widened(self, other: Extremes) -> Extremes:
        return Extremes(*(end(pair) for end, pair in zip((min, max) * 2, zip(self, other, strict=True), strict=True)))

    def pseudo_row(self, upper: bool) -> tuple[float, float]:
        """Return the hits and the denominator of the row that pulls a mean furthest up, or down."""
        hits, misses = (self.most_hits, self.least_misses) if upper else (self.least_hits, self.most_misses)
        return hits, hits + misses


class UnseenSums(NamedTuple):
    """Sums by cell. The first four say how far the blind rows' hits and misses may lie from what was taken for them."""

    fewer_hits: Floats
    more_hits: Floats
    fewer_misses: Floats
    more_misses: Floats
    w2: Floats  # over the units' own weights, which a ratio's power sums do not keep
    w3: Floats

    def at_worst(self, mean: Floats, weight: Floats, upper: bool) -> Floats:
        """Return a mean as it would be if every blind row pulled it up, or down (Manski's bounds).

        Examples
        --------
        Ten of 100 rows were taken to cost 2, and may cost from 0 to 5:

        >>> sums = UnseenSums(*np.array([20.0, 30, 30, 20, 100, 100]))
        >>> [float(sums.at_worst(np.array(1.0), np.array(100.0), upper)) for upper in (False, True)]
        [0.8, 1.3]
        """
        hits, total = self._changes(upper)
        return np.where(weight + total > 0, (mean * weight + hits) / (weight + total), np.inf if upper else -np.inf)

    def to_reach(self, limit: float, weight: Floats, upper: bool) -> Floats:
        """Return the mean that `at_worst` moves to a limit."""
        hits, total = self._changes(upper)
        return (limit * (weight + total) - hits) / weight

    def _changes(self, upper: bool) -> tuple[Floats, Floats]:
        hits, misses = (self.more_hits, -self.fewer_misses) if upper else (-self.fewer_hits, self.more_misses)
        return hits, hits + misses
