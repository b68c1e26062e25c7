"""What one batch adds to the sums of one measure."""

from __future__ import annotations

from itertools import islice
from typing import NamedTuple

import numpy as np

from decision_lib.core.arrays import Array, Floats, Ints
from decision_lib.stats.bounds import PowerSums
from decision_lib.stats.ends import Ends, StakeSums
from decision_lib.stats.measure import Measure
from decision_lib.stats.unseen import UnseenSums
from decision_lib.tables.rows import Rows


class Adder:
    """Sums columns by code. Measures share their masks, so each mask is counted once."""

    def __init__(self, codes: Ints, size: int) -> None:
        self.codes, self.size = codes, size
        self._counts: dict[int, tuple[Array | None, Floats]] = {}

    def __call__(self, column: Array, times: Floats | None = None) -> Array:
        if times is not None:
            return np.array([column @ times]) if self.size == 1 else self(column * times)
        if self.size == 1:
            return np.array([np.count_nonzero(column) if column.dtype == bool else column.sum()], float)
        if column.dtype == bool:  # most measures are rates, and counting their few hits is much quicker
            return np.bincount(self.codes.compress(column), minlength=self.size).astype(float)
        return np.bincount(self.codes, column, self.size)

    def count(self, mask: Array | None) -> Floats:
        if id(mask) not in self._counts:
            self._counts[id(mask)] = mask, self._rows() if mask is None else self(mask)
        return self._counts[id(mask)][1]

    def _rows(self) -> Floats:
        return np.array([len(self.codes)] if self.size == 1 else np.bincount(self.codes, minlength=self.size), float)

    def peak(self, column: Floats) -> Floats:
        peaks = np.full(self.size, -np.inf)
        np.maximum.at(peaks, self.codes, column)
        return peaks

    def totals(self, measure: Measure, rows: Rows) -> tuple[Floats, Floats]:
        """Return Σw and Σwx."""
        if rows.weight is None and measure.denominators is None:
            return self.count(measure.among), self(measure.x)
        return self(measure.weights(rows)), self(rows.weights, measure.x)


class RowSums(NamedTuple):
    n: Floats
    hits: Floats  # of a rate
    portion: Floats  # under `prevalence`: of the class's rows
    powers: PowerSums
    unseen: UnseenSums
    stakes: StakeSums

    @staticmethod
    def of(add: Adder, measure: Measure, rows: Rows) -> RowSums:
        n, zero, support = add.count(measure.among), np.zeros(add.size), measure.support
        hits = add(measure.x) if support and support.is_rate else zero
        portion = zero if rows.portion is None else add(rows.portion * (measure.weights(rows) > 0))
        powers = _powers(add, measure, rows, hits)
        return RowSums(n, hits, portion, powers, _unseen(add, measure, rows), _stakes(add, measure))

    @property
    def columns(self) -> list[Floats]:
        return [self.n, self.hits, self.portion, *self.powers, *self.unseen, *self.stakes]

    @staticmethod
    def from_columns(columns: Array) -> RowSums:
        own = iter(columns)
        n, hits, portion = islice(own, 3)
        powers, unseen = (islice(own, len(sums._fields)) for sums in (PowerSums, UnseenSums))
        return RowSums(n, hits, portion, PowerSums(*powers), UnseenSums(*unseen), StakeSums(*own))


def extremes(add: Adder, measure: Measure) -> Ends:
    """Return the least value negated, and the greatest: both merge by their maximum."""
    if measure.leeway is None:
        return Ends(*np.zeros((2, add.size)))
    both_ways = (-measure.values, measure.values)
    return Ends(
        *(add.peak(own if measure.among is None else np.where(measure.among, own, -np.inf)) for own in both_ways)
    )


def _powers(add: Adder, measure: Measure, rows: Rows, hits: Floats) -> PowerSums:
    n, x = add.count(measure.among), measure.x
    if measure.support is None:  # a bare mean needs two
        w, wx = add.totals(measure, rows)
        return PowerSums.unweighted(*np.zeros((4, add.size)))._replace(w=w, wx=wx)
    if rows.weight is not None or measure.denominators is not None:
        return PowerSums.of_units(add, measure.weights(rows), x if rows.weight is None else rows.weight * x)
    if measure.support.is_rate:  # zeros and ones are their own powers
        return PowerSums.unweighted(n, hits, hits, hits)
    return PowerSums.unweighted(n, add(x), add(squared := x * x), add(squared, x))


def _stakes(add: Adder, measure: Measure) -> StakeSums:
    if measure.leeway is None or measure.support is None:
        return StakeSums(*np.zeros((len(StakeSums._fields), add.size)))
    least, most = measure.leeway
    stake = most - least if measure.among is None else (most - least) * measure.among
    squared, errors = stake * stake, (measure.values >= most) & (stake > 0)
    return StakeSums(add(stake), add(squared), add(squared, least), add(squared, most), add(errors))


def _unseen(add: Adder, measure: Measure, rows: Rows) -> UnseenSums:
    if not (measure.support and measure.support.extremes):
        return UnseenSums(*np.zeros((len(UnseenSums._fields), add.size)))
    gaps = list(np.zeros((4, add.size)))
    if measure.possible and measure.possible.blind.any():
        blind, room = measure.blind_room
        gaps = list(map(Adder(add.codes[blind], add.size), rows.weights[blind] * np.array(room)))
    if rows.weight is None:
        return UnseenSums(*gaps, *[add.count(measure.among)] * 2)
    weight = measure.own_weights(rows)
    return UnseenSums(*gaps, *(add(weight, power) for power in (weight, weight * weight)))
