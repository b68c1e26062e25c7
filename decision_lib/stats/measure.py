"""One number for each row, whose mean the audit reports."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.stats.ends import Ends
from decision_lib.stats.support import NOTHING, Range, Support
from decision_lib.stats.unseen import Extremes, Possible
from decision_lib.tables.groups import GroupCodes
from decision_lib.tables.rows import Rows


def both(*masks: Mask | None) -> Mask | None:
    """Return the rows in all of the masks, where None is every row."""
    given = [mask for mask in masks if mask is not None]
    return reduce(np.logical_and, given) if given else None


@dataclass(frozen=True)
class Measure:
    values: Array
    among: Mask | None = None
    support: Support | None = field(default_factory=lambda: Support(is_rate=True))  # None: no interval is needed
    leeway: Ends | None = None  # where rows differ in what is at stake: the least and the most that each might be
    denominators: Floats | None = None  # of a ratio: each row's part in it, in place of 1
    possible: Possible | None = None  # where not every outcome could be seen

    @classmethod
    def amount(
        cls,
        values: Floats,
        among: Mask | None,
        low: float,
        high: float,
        might_be: Floats | None = None,
        *,
        by_row: bool = False,
    ) -> Measure:
        """`might_be` is what each row would have been under other outcomes, by outcome and then row."""
        if not by_row and np.isfinite(high - low):
            taken = NOTHING if might_be is None else Range.of(might_be, among)
            return cls(values, among, Support(low, high, taken=taken))
        might_be = np.array([np.zeros(len(values)), values]) if might_be is None else might_be
        return cls(values, among, Support(low, high, by_row=True), Ends(might_be.min(axis=0), might_be.max(axis=0)))

    @classmethod
    def share(cls, values: Array, among: Mask | None = None) -> Measure:
        """Of yes and no, or of each row's chance of a yes."""
        return cls(values, among, Support(is_rate=values.dtype == bool))

    @classmethod
    def mean(cls, values: Floats, among: Mask | None = None) -> Measure:
        return cls(values, among, None)

    def estimated(self, possible: Possible | None, denominators: Floats | None = None) -> Measure:
        """Return it as a measure in which some rows' values are estimates, and could have been `possible` instead."""
        if possible is None or self.support is None:
            return self
        extremes = Extremes.of(possible.among(self.among), ratio=(is_ratio := denominators is not None))
        support = replace(self.support, is_rate=False, extremes=extremes, is_ratio=is_ratio)
        return replace(self, support=support, denominators=denominators, possible=possible)

    def by_class(self, ranges: Iterable[Range]) -> Measure:
        """Return it with what a negative and a positive can be. Only `prevalence` asks."""
        return replace(self, support=self.support and replace(self.support, by_class=tuple(ranges)))

    @cached_property
    def x(self) -> Array:
        """The values, with 0 outside `among`."""
        return self.values if self.among is None else self.values * self.among

    def weights(self, rows: Rows) -> Floats:
        """Return each row's weight in the denominator."""
        if self.denominators is not None and self.among is None and rows.weight is None:
            return self.denominators
        weights = self.own_weights(rows)
        return weights if self.denominators is None else weights * self.denominators

    def own_weights(self, rows: Rows) -> Floats:
        return rows.weights if self.among is None else rows.weights * self.among

    @cached_property
    def blind_room(self) -> tuple[Ints, list[Floats]]:
        """The blind rows, and how far their hits and then their misses may lie below and above the values taken."""
        assert self.possible
        blind = self.possible.take(np.flatnonzero(self.possible.blind)).among(self.among)
        hits = self.values[rows := blind.rows]
        taken = hits, (1 if self.denominators is None else self.denominators[rows]) - hits
        ends = [(part.min(axis=0), part.max(axis=0)) for part in blind.parts]
        return rows, [gap for own, (low, high) in zip(taken, ends, strict=True) for gap in (own - low, high - own)]

    def within(self, rows: Mask) -> Measure:
        return replace(self, among=both(self.among, rows))


class RowPeriods(NamedTuple):
    """The day, week or month that each row is in."""

    length: str
    codes: Ints


class Measured(NamedTuple):
    """Some rows, their measures by name, and the group that each is in."""

    rows: Rows
    measures: Mapping[str, Measure]
    groups: GroupCodes
    periods: RowPeriods | None = None  # given where the figures are to hold for other periods too


class Sampling(NamedTuple):
    """How the rows were come by."""

    weighted: bool = False  # by the user's own weights
    by_class: bool = False  # under `prevalence`
    subjects: bool = False
    period: str = ""

    @staticmethod
    def of(measured: Measured) -> Sampling:
        rows, period = measured.rows, measured.periods.length if measured.periods else ""
        by_class = rows.portion is not None
        return Sampling(rows.weight is not None and not by_class, by_class, rows.subjects is not None, period)

    @property
    def plain(self) -> bool:
        return not (self.weighted or self.by_class or self.subjects)
