"""A gate's two questions: the tests that could show a breach, and the bounds that could clear it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.confidence import ALPHA, TAIL
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.spec.gates import Gate
from decision_lib.stats.means import Means
from decision_lib.stats.tails import UnitBins

FEW_WEIGHTED_ROWS = 100  # fewer may well lack the heavy rows altogether, which no interval can allow for
_MOST_PAIRED = 30  # more groups than this are compared by their two furthest bounds, which asks a little more


class Bounded(NamedTuple):
    """Each group's value and bounds; or, by audit and then group, what they might come to in other audits."""

    value: Floats
    low: Floats
    high: Floats

    @staticmethod
    def of(means: Means, tail: float, luck: Floats | float = 0.0) -> Bounded:
        """`luck` moves each group by so many standard errors."""
        return Bounded(*(own + luck * means.standard_error for own in (means.value, *means.bounds(tail))))


@dataclass(frozen=True)
class GateTest(ABC):
    gate: Gate
    rows: Ints
    groups: Means  # one cell, for a gate without `by`
    units: list[UnitBins]
    to_clear: Means  # the groups of at least `min_rows`, then the pool of the others

    @cached_property
    def defined(self) -> Mask:
        return np.asarray(self.groups.sums.w > 0)

    @property
    @abstractmethod
    def undefined(self) -> Undefined | int:
        """Why no number of such rows could clear the gate; or else in how many groups the metric is undefined."""

    @abstractmethod
    def p_values(self) -> Floats:
        """NaN where there is nothing to test."""

    @abstractmethod
    def within_limit(self, bounded: Bounded) -> Mask:
        """Return whether the one-sided bounds of all groups keep to the limit."""

    @abstractmethod
    def beyond_limit(self, groups: Means, level: float, luck: Floats) -> Mask:
        """Return whether the bounds of the groups would show a breach."""

    @property
    def lacks_rows(self) -> bool:
        """Whether only the fewness of some weighted rows stands in the way of a pass."""
        within = not self.undefined and self.within_limit(Bounded.of(self.to_clear, ALPHA))
        return bool(within and too_few(self.to_clear).any())

    def clears(self, factor: float = 1, luck: Floats | float = 0.0) -> Mask:
        """`factor` asks what so many times the rows would show, if they looked the same."""
        means = self.to_clear.times(factor)
        possible = not (self.undefined or too_few(means).any())
        return self.within_limit(Bounded.of(means, ALPHA, luck)) & possible

    def chance_of_settling(self, factor: float, level: float) -> float:
        """Return how often a fresh audit of so many times the rows would pass or fail, if the figures seen are true."""
        groups = self.groups.take(self.defined).times(factor)
        passes = self.clears(factor, self._luck[:, : len(self.to_clear.n)])
        return float(max(passes.mean(), self.beyond_limit(groups, level, self._luck[:, : len(groups.n)]).mean()))

    @cached_property
    def _luck(self) -> Floats:
        """By audit and group: evenly spaced normal quantiles, shuffled the same way each time."""
        quantiles = special.ndtri((np.arange(200) + 0.5) / 200)
        return np.random.default_rng(0).permuted(np.outer(quantiles, np.ones(len(self.rows))), axis=0)


def too_few(means: Means) -> Mask:
    return np.asarray((means.n < FEW_WEIGHTED_ROWS) & means.sampling.weighted)


class LevelTest(GateTest):
    """Every group must keep to the limit."""

    @property
    def undefined(self) -> Undefined | int:
        return int(np.count_nonzero(self.to_clear.sums.w == 0))

    def p_values(self) -> Floats:
        test = UnitBins.p_above if self.gate.max is not None else UnitBins.p_below
        return np.where(self.defined, [test(units, self.gate.limit) for units in self.units], np.nan)

    def bounds(self, bounded: Bounded) -> Floats:
        """Return the one-sided bounds that must clear the limit."""
        return bounded.low if self.gate.max is None else bounded.high

    def cleared(self, means: Means) -> Mask:
        return np.asarray((self._excess(self.bounds(Bounded.of(means, ALPHA))) <= 0) & ~too_few(means))

    def within_limit(self, bounded: Bounded) -> Mask:
        return np.asarray((self._excess(self.bounds(bounded)) <= 0).all(axis=-1))

    def beyond_limit(self, groups: Means, level: float, luck: Floats) -> Mask:
        _, low, high = Bounded.of(groups, level, luck)
        return np.asarray((self._excess(high if self.gate.max is None else low) > 0).any(axis=-1))

    def _excess(self, values: Floats) -> Floats:
        return values - self.gate.limit if self.gate.max is not None else self.gate.limit - values


class SpreadTest(GateTest):
    """The highest group and the lowest must lie close: as a gap, or as a ratio."""

    @property
    def undefined(self) -> Undefined | int:
        if len(self.to_clear.n) < 2:
            return Undefined.ONE_GROUP
        if missing := int(np.count_nonzero(self.to_clear.sums.w == 0)):
            return missing
        return 0 if self._comparable else Undefined.NO_RATIO

    @property
    def _comparable(self) -> bool:
        values = self.groups.value[self.defined]
        return len(values) > 1 and (self.gate.compare == "gap" or bool(values.min() >= 0 < values.max()))

    def _highest_allowed(self, lowest: Floats | float) -> Floats | float:
        return lowest + self.gate.limit if self.gate.compare == "gap" else lowest / self.gate.limit

    def p_values(self) -> Floats:
        """Return the least level at which simultaneous intervals for all groups lie too far apart."""
        if not self._comparable:
            return np.array([np.nan])
        groups, units = (
            self.groups.take(self.defined),
            [u for u, kept in zip(self.units, self.defined, strict=True) if kept],
        )
        low, high = groups.bounds(ALPHA / 2 / len(units))
        top, bottom = int(low.argmax()), int(high.argmin())
        start, end, p_value = float(groups.value[bottom]), float(groups.value[top]), 1.0
        for _ in range(30):  # the best value to tell them apart at is where both tests are equally sure
            middle = (start + end) / 2
            below, above = units[bottom].p_below(middle), units[top].p_above(float(self._highest_allowed(middle)))
            start, end = (middle, end) if below > above else (start, middle)
            p_value = min(p_value, max(below, above))
        return np.array([min(2 * len(units) * p_value, 1.0)])

    @np.errstate(divide="ignore", invalid="ignore")
    def furthest(self, bounded: Bounded) -> Floats:
        """Return the widest gap, or the least ratio, that any pair's bounds allow when joined (Zou and Donner 2008).

        Every pair must clear the limit, so none needs an adjustment for the others.
        """
        value, low, high = bounded if self.gate.compare == "gap" else np.log(np.maximum(bounded, 0))
        if (groups := value.shape[-1]) > _MOST_PAIRED:
            widest = high.max(axis=-1) - low.min(axis=-1)
        else:
            upper, lower = np.nonzero(~np.eye(groups, dtype=bool))
            arms = np.hypot((high - value)[..., upper], (value - low)[..., lower])
            widest = (value[..., upper] - value[..., lower] + arms).max(axis=-1, initial=0)
        return np.asarray(widest if self.gate.compare == "gap" else np.nan_to_num(np.exp(-widest)))

    def within_limit(self, bounded: Bounded) -> Mask:
        furthest = self.furthest(bounded)
        return furthest <= self.gate.limit if self.gate.compare == "gap" else furthest >= self.gate.limit

    def beyond_limit(self, groups: Means, level: float, luck: Floats) -> Mask:
        if not self._comparable:
            return np.zeros(len(luck), bool)
        _, low, high = Bounded.of(groups, level / 2 / len(groups.n), luck)
        return np.asarray(low.max(axis=-1) > self._highest_allowed(high.min(axis=-1)))

    def estimate(self, pooled: bool) -> Estimate:
        """Return the gap or the ratio. How far apart the groups are at least, simultaneous intervals for all must show.

        Small groups are `pooled` for passing; a breach is found among single ones.
        """
        groups = self.to_clear if pooled else self.groups
        groups = groups.take(groups.sums.w > 0)
        n = round(groups.n.sum())
        if len(groups.n) < 2 or not self._comparable:
            return Estimate(n=n)
        value, (low, high) = groups.value, groups.bounds(ALPHA / 2 / len(groups.n))
        furthest = float(self.furthest(Bounded.of(groups, TAIL)))
        if self.gate.compare == "gap":
            return Estimate(value=np.ptp(value), low=max(low.max() - high.min(), 0), high=furthest, n=n)
        most = min(high.min() / low.max(), 1) if low.max() > 0 else 1
        return Estimate(value=value.min() / value.max(), low=furthest, high=most, n=n)
