"""A gate's two questions: the tests that could show a breach, and the bounds that could clear it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from decision_lib.core.arrays import Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.confidence import ALPHA, TAIL
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.spec.gates import Gate
from decision_lib.stats.means import Means
from decision_lib.stats.relative import ratio_bounds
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
        """`luck` moves each group by so many standard errors. More dear errors also make an interval wider."""
        own = Bounded(means.value, *means.bounds(tail))
        if not np.any(luck):
            return own
        value, wider = own.value + luck * means.standard_error, np.exp(luck * means.basis.units.skewness / 2)
        return Bounded(*(value + wider * (end - own.value) for end in own))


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

    def _highest_allowed(self, lowest: float) -> float:
        return lowest + self.gate.limit if self.gate.compare == "gap" else lowest / self.gate.limit

    def _lowest_allowed(self, highest: float) -> float:
        return highest - self.gate.limit if self.gate.compare == "gap" else highest * self.gate.limit

    def _keeps(self, spread: Floats) -> Mask:
        return spread <= self.gate.limit if self.gate.compare == "gap" else spread >= self.gate.limit

    def p_values(self) -> Floats:
        """Test the pair that lies most clearly apart, allowing for all the pairs that might have.

        If they kept to the limit, the lower would truly be some value, and the higher at most what that allows. Each
        would then have strayed by so many standard errors; the test takes the value at which that is least in all.
        """
        if not self._comparable:
            return np.array([np.nan])
        groups, units = self.groups.take(self.defined), list(compress(self.units, self.defined))
        low, high = groups.bounds(ALPHA / _pairs(groups))
        top, bottom = int(low.argmax()), int(high.argmin())
        lowest, highest = groups.value[bottom], self._lowest_allowed(groups.value[top])
        if highest <= lowest:
            return np.array([1.0])

        def strayed(share: float) -> float:
            value = lowest + share * (highest - lowest)
            chances = units[bottom].p_below(value), units[top].p_above(self._highest_allowed(value))
            return float(np.hypot(*special.ndtri(np.clip(chances, 1e-300, 0.5))))

        least = optimize.minimize_scalar(strayed, bounds=(0, 1), options={"xatol": 1e-3}).fun
        return np.array([min(_pairs(groups) * special.ndtr(-least), 1.0)])

    def nearest(self, bounded: Bounded) -> Floats:
        """Return the least gap, or the highest ratio, that the joined bounds of that pair allow."""
        top, bottom = (
            Bounded(*(np.take_along_axis(own, group, -1)[..., 0] for own in bounded))
            for group in (bounded.low.argmax(-1, keepdims=True), bounded.high.argmin(-1, keepdims=True))
        )
        if self.gate.compare == "ratio":
            return np.fmin(ratio_bounds(*np.maximum([*bottom, *top], 0))[2], 1)
        return np.maximum(top.value - bottom.value - np.hypot(top.value - top.low, bottom.high - bottom.value), 0)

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
        return self._keeps(self.furthest(bounded))

    def beyond_limit(self, groups: Means, level: float, luck: Floats) -> Mask:
        if not self._comparable:
            return np.zeros(len(luck), bool)
        return ~self._keeps(self.nearest(Bounded.of(groups, level / _pairs(groups), luck)))

    def estimate(self, pooled: bool) -> Estimate:
        """Return the gap or the ratio, between the nearest and the furthest that the groups may lie.

        Small groups are `pooled` for passing; a breach is found among single ones.
        """
        groups = self.to_clear if pooled else self.groups
        groups = groups.take(groups.sums.w > 0)
        n = round(groups.n.sum())
        if len(groups.n) < 2 or not self._comparable:
            return Estimate(n=n)
        values, gap = groups.value, self.gate.compare == "gap"
        value = np.ptp(values) if gap else values.min() / values.max()
        ends = value, self.nearest(Bounded.of(groups, ALPHA / _pairs(groups))), self.furthest(Bounded.of(groups, TAIL))
        return Estimate(value=value, low=float(min(ends)), high=float(max(ends)), n=n)


def _pairs(groups: Means) -> int:
    """Either of two may be the higher."""
    return len(groups.n) * (len(groups.n) - 1)
