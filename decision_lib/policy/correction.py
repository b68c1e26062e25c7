"""Estimating what rows would have contributed, had their outcomes been seen."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.methods.problems.capabilities import OfOutcome


@dataclass(frozen=True)
class Contribution:
    """What each row adds to a mean, and what the corrected rows would have added had something else been recorded."""

    values: Array
    possible: Floats | None = None  # by possibility, then corrected row

    def times(self, factor: Array, corrected: Ints) -> Contribution:
        possible = None if self.possible is None else self.possible * factor.take(corrected)
        return Contribution(self.values * factor, possible)


@dataclass(frozen=True)
class Correction:
    """The doubly robust estimate of a function c of the outcome (Dudík, Langford and Li 2011).

    With m its mean under the forecast, π the chance of seeing the outcome and S whether it was seen, a row contributes
    m + S (c − m) / π. That is unbiased for c, however wrong the forecast is.

    Examples
    --------
    Of two rows that each had an even chance, the first was seen, and was an event:

    >>> forecast, stretch = np.array([[0.9, 0.9], [0.1, 0.1]]), np.array([2.0, 2])
    >>> correction = Correction(np.array([1.0, 0]), np.arange(2), (0, 1), forecast, stretch, np.array([True, False]))
    >>> correction.of(lambda outcome: 10 * outcome).values.tolist()
    [19.0, 1.0]
    """

    outcome: Floats  # of all rows; any value where none was seen
    rows: Ints  # those to correct, which the fields below are about
    examples: tuple[float, ...]  # an outcome in each state
    chances: Floats  # by state and row
    stretch: Floats  # 1 / π
    seen: Mask

    @cached_property
    def terms(self) -> list[tuple[Floats, Floats]]:
        """Shares and outcomes such that each row contributes Σ share · c(outcome). The last ones are the examples."""
        own, shares = np.ones(len(self.outcome)), np.zeros((len(self.examples), len(self.outcome)))
        own[self.rows] = self.stretch * self.seen
        shares[:, self.rows] = (1 - own[self.rows]) * self.chances
        examples = np.array(self.examples, float)[:, None]
        if np.isfinite(examples).all():  # they are classes, so a row's own outcome is one of them
            return list(zip(shares + own * (self.outcome == examples), examples, strict=True))
        return [(own, self.outcome), *zip(shares, examples, strict=True)]

    def values(self, function: OfOutcome) -> Floats:
        return self._sum(function(outcome) for _, outcome in self.terms)

    def of(self, function: OfOutcome) -> Contribution:
        results = [np.broadcast_to(function(outcome), len(self.outcome)) for _, outcome in self.terms]
        by_state = np.array([result.take(self.rows) for result in results[-len(self.examples) :]], float)
        expected = self.mean(by_state)
        return Contribution(self._sum(results), expected + self.stretch * (by_state - expected))

    def mean(self, by_state: Floats) -> Floats:
        return np.asarray(np.einsum("kn,kn->n", self.chances, by_state))

    def _sum(self, results: Iterable[Array]) -> Floats:
        return reduce(np.add, (share * result for (share, _), result in zip(self.terms, results, strict=True)))
