"""From the sums of one measure to what its intervals rest on, which depends on how the rows were come by."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from decision_lib.core.arrays import Array, Floats, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.confidence import TAIL
from decision_lib.stats.adding import Adder, RowSums
from decision_lib.stats.bounds import PowerSums, PseudoUnit
from decision_lib.stats.clusters import DesignEffect, few_hold
from decision_lib.stats.ends import Ends, StakeSums, dear, ends_of
from decision_lib.stats.means import Basis, Means
from decision_lib.stats.measure import Sampling
from decision_lib.stats.strata import class_pseudo_units, class_shifts
from decision_lib.stats.support import Support


class Clusters(NamedTuple):
    """One measure's sums for each subject, or period, of each cell."""

    add: Adder  # into the cells
    rows: Floats
    w: Floats
    wx: Floats
    own_weight: Floats | None  # where `w` is an estimate
    peak: Floats | None  # the size of its largest row, unless the measure is a rate


@dataclass(frozen=True)
class Tally:
    support: Support
    sampling: Sampling
    columns: Array  # those of `RowSums`, by class and then cell
    seen: Ends
    class_weights: Floats  # of a pseudo-row of each class
    subjects: Clusters | None
    periods: Clusters | None

    @np.errstate(divide="ignore", invalid="ignore")
    def means(self) -> Means:
        rows, basis = self._rows, self._of_classes() if self.sampling.by_class else self._of_rows()
        if self.subjects:
            basis = self._with_subjects(basis, self.subjects)
        if periods := self.periods:
            independent = PowerSums(*np.where(basis.by_subject, basis.units, rows.powers))
            effect = DesignEffect.of_periods(periods.add, periods.w, periods.wx, independent)
            basis = replace(basis, effect=basis.effect.crossed(effect), by_period=effect.applies)
        unseen = rows.unseen if self.support.extremes else None
        return Means(rows.n, rows.hits, rows.powers, self.support, self.sampling, basis, unseen)

    @cached_property
    def _rows(self) -> RowSums:
        return RowSums.from_columns(self.columns.sum(axis=1))

    @cached_property
    def _mean(self) -> Floats:
        return np.nan_to_num(self._rows.powers.wx / self._rows.powers.w)

    @cached_property
    def _ends(self) -> Ends:
        stakes = StakeSums(*np.array(self._rows.stakes) / self._subject_effect.ratio.clip(min=1))
        return ends_of(self.support, self._rows.n, self._mean, stakes, self.seen)

    @cached_property
    def _subject_effect(self) -> DesignEffect:
        if not self.subjects:
            return DesignEffect.none(len(self._mean))
        return DesignEffect.of(self.subjects.add, self.subjects.w, self.subjects.wx, self._rows.powers)

    def _pseudo_units(self, weight: Floats) -> tuple[PseudoUnit, PseudoUnit]:
        (low, high), extremes, one = self._ends, self.support.extremes, np.ones(len(weight))
        if extremes and self.support.is_ratio:
            lowest, highest = (
                PseudoUnit(weight, *np.outer(extremes.pseudo_row(upper), one)) for upper in (False, True)
            )
            return lowest, highest
        if extremes:
            low, high = np.minimum(low, extremes.least_hits), np.maximum(high, extremes.most_hits)
        return PseudoUnit(weight, low, one), PseudoUnit(weight, high, one)

    def _of_rows(self) -> Basis:
        rows = self._rows
        weight = rows.unseen.w3 / rows.unseen.w2 if self.support.extremes else rows.powers.pseudo_weight
        return Basis.of(rows.powers, *self._pseudo_units(weight))

    def _of_classes(self) -> Basis:
        by_class = RowSums.from_columns(self.columns)
        shifts = class_shifts(by_class.powers, by_class.portion)
        units = PowerSums(*np.sum(by_class.powers.shifted(shifts), axis=1))
        pseudo = class_pseudo_units(self.support, self._ends, self._mean, shifts, self.class_weights)
        return replace(Basis.of(units, *pseudo), shifts=shifts)

    def _with_subjects(self, of_rows: Basis, subjects: Clusters) -> Basis:
        """Rows count for less by the design effect. But where that cannot be trusted, each subject is one unit.

        The pseudo-unit is then a whole subject at its worst. That is also taken where it is the narrower of the two.
        """
        effect, whole = self._subject_effect, self._of_subjects(subjects)
        light = whole.highest.weight <= effect.inflation(TAIL) * of_rows.highest.weight * (1 + 1e-9)
        by_subject = self._few_hold(subjects) | (light & (not self.sampling.by_class))
        basis = whole.where(by_subject, replace(of_rows, effect=effect))
        return replace(basis, by_subject=by_subject, effective_n=whole.effective_n)

    def _of_subjects(self, subjects: Clusters) -> Basis:
        add, rows, w, wx, own_weight, _ = subjects
        units = PowerSums.of_units(add, w, wx)
        if self.sampling.by_class:
            unshifted, many = np.zeros((2, add.size)), add(rows**3) / add(rows**2)
            pseudo = class_pseudo_units(self.support, self._ends, self._mean, unshifted, self.class_weights)
            return Basis.of(units, *(row._replace(weight=row.weight * many) for row in pseudo))
        weight = units.pseudo_weight if own_weight is None else add(own_weight**3) / add(own_weight**2)
        return Basis.of(units, *self._pseudo_units(weight))

    def _few_hold(self, subjects: Clusters) -> Mask:
        add, _, w, wx, _, peak = subjects
        if not self.support.is_share and peak is not None:
            holders = add(peak >= dear(self._ends, self._rows.stakes)[add.codes])
        else:  # a share that is estimated is never quite 0 or 1, and so does not say who holds it
            holders = np.minimum(add(wx > 0), add(wx < w * (1 - 1e-9))) * (self.support.extremes is None)
        return few_hold(holders, add(w > 0))
