"""The mean of one measure in each cell, with its interval."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.confidence import TAIL
from decision_lib.record.figures import Estimate, Undefined
from decision_lib.stats.bounds import PowerSums, PseudoUnit, clopper_pearson, fieller, gaffke
from decision_lib.stats.clusters import DesignEffect
from decision_lib.stats.measure import Sampling
from decision_lib.stats.support import Support
from decision_lib.stats.unseen import UnseenSums

MATERIAL_WIDTH = 1 / 3  # the share of an interval that blind rows must account for, for its value to be a mere guess


@dataclass(frozen=True)
class Basis:
    """What each cell's interval rests on."""

    units: PowerSums  # the rows, or else the subjects
    lowest: PseudoUnit
    highest: PseudoUnit
    effect: DesignEffect  # of the clusters that the units come in
    by_subject: Mask  # the units are subjects
    by_period: Mask  # periods have a part in the effect
    shifts: Floats  # by class: what `class_shifts` took from the units' values
    effective_n: Floats

    @staticmethod
    def of(units: PowerSums, lowest: PseudoUnit, highest: PseudoUnit) -> Basis:
        cells = len(units.w)
        nowhere, effective = np.zeros(cells, bool), np.where(units.w > 0, units.w**2 / units.w2, 0)
        return Basis(
            units, lowest, highest, DesignEffect.none(cells), nowhere, nowhere, np.zeros((2, cells)), effective
        )

    def where(self, cells: Mask, otherwise: Basis) -> Basis:
        return _each_column(partial(np.where, cells), self, otherwise)

    def take(self, cells: Ints | Mask) -> Basis:
        return _each_column(lambda own: own[..., cells], self)


def _each_column(change: Callable[..., Any], *bases: Basis) -> Basis:
    def changed(first: Any, *others: Any) -> Any:
        return type(first)(*map(change, first, *others)) if isinstance(first, tuple) else change(first, *others)

    return Basis(*map(changed, *(vars(basis).values() for basis in bases)))


@dataclass(frozen=True)
class Means:
    n: Floats
    count: Floats  # of a rate
    sums: PowerSums  # of the rows
    support: Support
    sampling: Sampling
    basis: Basis
    unseen: UnseenSums | None = None  # where the support has `extremes`

    @cached_property
    def value(self) -> Floats:
        mean = np.divide(self.sums.wx, self.sums.w, out=np.full(len(self.n), np.nan), where=self.sums.w > 0)
        return np.asarray(mean.clip(self.support.low, self.support.high) if self.unseen else mean)

    @property
    def counted(self) -> bool:
        """Whether it is a rate of rows that all weigh the same."""
        return self.support.is_rate and self.sampling.plain

    @property
    def standard_error(self) -> Floats:
        scatter = self.basis.units.scatter.clip(min=0) * self.basis.effect.ratio.clip(min=1)
        return np.asarray(np.sqrt(scatter) / np.where(self.sums.w > 0, self.sums.w, np.nan))

    def bounds(self, tail: float = TAIL) -> tuple[Floats, Floats]:
        """Return Clopper and Pearson's bounds for a plain rate, and else Gaffke's; each is wrong `tail` of the time."""
        inflation = self.basis.effect.inflation(tail)
        if self.counted:
            return clopper_pearson(self.count / inflation, self.n / inflation, tail)
        units = self.basis.units.times(1 / inflation)
        low, high = (self._at_worst(self._bound(units, upper, tail), upper) for upper in (False, True))
        return np.minimum(low, self.value), np.maximum(high, self.value)

    @np.errstate(divide="ignore", invalid="ignore")
    def _bound(self, units: PowerSums, upper: bool, tail: float) -> Floats:
        pseudo, level = (self.basis.highest, 1 - tail) if upper else (self.basis.lowest, tail)
        if self.support.is_ratio:
            return fieller(units, pseudo.weight * pseudo.value, pseudo.weight * pseudo.size, level)
        bound, certain = gaffke(units, pseudo.value, level, pseudo.weight), self._certain(units, pseudo)
        return np.where(certain, self.value, bound)

    def _certain(self, units: PowerSums, pseudo: PseudoUnit) -> Mask:
        """Return where no unit differs from the mean but for rounding, which would give the bound a width."""
        spread = units.scatter + (pseudo.weight * (pseudo.value - self.value)) ** 2
        return np.asarray(spread <= 1e-13 * self.sums.w2x2)

    @np.errstate(divide="ignore", invalid="ignore")
    def _at_worst(self, mean: Floats, upper: bool) -> Floats:
        moved = self.unseen.at_worst(mean, self.sums.w, upper) if self.unseen else mean
        return moved.clip(self.support.low, self.support.high)

    def estimates(self, undefined: Undefined = Undefined.NOTHING_TO_COMPUTE) -> list[Estimate]:
        approximate = bool(self.unseen) or self.support.by_row or not self.sampling.plain
        lows, highs = self.bounds()
        unknown = self._at_worst(self.value, True) - self._at_worst(self.value, False) > MATERIAL_WIDTH * (highs - lows)
        effective = self.basis.effective_n * (self.sums.w > 0)
        columns = (self.value, lows, highs, self.n, self.count, effective, unknown, self.basis.by_period)
        return [
            Estimate(
                value=value,
                low=low,
                high=high,
                n=round(n),
                count=round(count) if self.support.is_rate else None,
                approximate=approximate or by_period,
                effective_n=None if self.sampling.plain and not self.support.is_ratio else effective_n,
                bounds_only=bounds_only,
                clustered_by=self.sampling.period if by_period else None,
            )
            if effective_n
            else Estimate(n=round(n), count=round(count) if self.support.is_rate else None, reason=undefined)
            for value, low, high, n, count, effective_n, bounds_only, by_period in zip(
                *map(np.ndarray.tolist, columns), strict=True
            )
        ]

    def _mapped(self, change: Callable[[Floats], Floats], basis: Basis) -> Means:
        sums, unseen = PowerSums(*map(change, self.sums)), self.unseen and UnseenSums(*map(change, self.unseen))
        return replace(self, n=change(self.n), count=change(self.count), sums=sums, basis=basis, unseen=unseen)

    def take(self, cells: Ints | Mask) -> Means:
        return self._mapped(lambda column: column[cells], self.basis.take(cells))

    def times(self, factor: float | Array) -> Means:
        """Return what so many times the rows would give, if they looked the same: in as many times the clusters."""
        effect = self.basis.effect._replace(df=self.basis.effect.df * np.maximum(factor, 1))
        basis = replace(self.basis, units=self.basis.units.times(factor), effect=effect)
        return self._mapped(lambda column: column * factor, basis)
