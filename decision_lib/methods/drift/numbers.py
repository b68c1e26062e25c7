"""A numeric column: its validation quantiles, and later rows counted at them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import Field

from decision_lib.core.arrays import Array, Floats, Ints
from decision_lib.core.cached import cached_property
from decision_lib.core.packed import Packed
from decision_lib.core.rounding import LAST_BITS, slack
from decision_lib.core.value import Value
from decision_lib.record.figures import Number
from decision_lib.stats.two_sample import Sizes, kolmogorov_smirnov

KNOTS = 512
GRID_CELLS = 1 << 15


def _present(values: Floats, weight: Floats | None) -> tuple[Floats, Floats | None, Floats]:
    """Return the values that are there and their weights; and their weight, the empty cells' and their sum."""
    there = ~np.isnan(values)
    empty = len(values) - np.count_nonzero(there) if weight is None else weight.sum(where=~there)
    if not there.all():
        values, weight = values[there], None if weight is None else weight[there]
    with np.errstate(over="ignore", invalid="ignore"):
        present, total = (len(values), values.sum()) if weight is None else (weight.sum(), (values * weight).sum())
    return values, weight, np.array([present, empty, total], float)


def _ranks(values: Floats, weight: Floats | None, knots: Floats) -> Array:
    """Return the weight below each knot, and up to it."""
    order = None if weight is None else np.argsort(values)
    ascending = np.sort(values) if order is None else values[order]
    ranks = np.array([np.searchsorted(ascending, knots), np.searchsorted(ascending, knots, "right")])
    return ranks if weight is None else np.append(0, np.cumsum(weight[order]))[ranks]


class _Grid:
    """Exact ranks of the knots without sorting every value: only those that share a cell with a knot are sorted."""

    def __init__(self, knots: Floats) -> None:
        self._knots = knots
        outer = len(knots) // 100
        self._low, self._high = np.clip(np.sort(knots)[[outer, -1 - outer]], -1e300, 1e300).tolist()
        self._per_unit = (GRID_CELLS - 1) / max(self._high - self._low, 1e-300)
        self._knot_cells = self._cells(knots)

    def _cells(self, values: Floats) -> Ints:
        cells: Floats = np.clip(values, self._low, self._high, dtype=np.float64)
        cells -= self._low
        cells *= self._per_unit
        return cells.astype(np.intp)

    def ranks(self, values: Floats, weight: Floats | None) -> Floats:
        has_knot = np.zeros(GRID_CELLS, bool)
        has_knot[self._knot_cells] = True
        cells = self._cells(values)
        clear = np.cumsum(np.bincount(cells, weight, GRID_CELLS) * ~has_knot)[self._knot_cells]
        close = np.flatnonzero(has_knot[cells])
        return np.add(clear, _ranks(values[close], None if weight is None else weight[close], self._knots), dtype=float)


class Quantiles(Value):
    knots: Packed
    """Ascending values that each stand for an equal share of the cells that are not empty."""
    mean: Number
    empty: float
    """The share of empty cells."""
    tolerance: float = 0
    """The share of a knot by which a value may miss it, and still count as equal. Version 0.1 allowed none."""
    most_knots: int = Field(default=KNOTS, gt=0)
    """There are fewer only where every value is one."""

    @property
    def error(self) -> float:
        """The most by which the knots' distribution function misses the rows'."""
        return 0.5 / self.most_knots

    @cached_property
    def around_knots(self) -> Floats:
        """For each knot, the least and the greatest value that count as equal to it."""
        knots = self.knots.unpack()
        with np.errstate(over="ignore"):
            return knots[:, None] + slack(knots, self.tolerance)[:, None] * [-1, 1]

    @classmethod
    def learn(cls, values: Floats, weight: Floats | None, most_knots: int = KNOTS) -> Self:
        values, weight, sums = _present(values, weight)
        present, empty, total = sums.tolist()
        if not present:
            return cls(knots=Packed.of(values[:0], "<f8"), mean=None, empty=1)
        count = min(len(values), most_knots) if weight is None else most_knots
        middles = (np.arange(count) + 0.5) / count * present
        if weight is None:
            knots = np.sort(values)[middles.astype(int)]
        else:
            order = np.argsort(values)
            knots = values[order[np.searchsorted(np.cumsum(weight[order]), middles)]]
        empty_share = empty / (present + empty)
        return cls(
            knots=Packed.of(knots, "<f8"),
            mean=total / present,
            empty=empty_share,
            tolerance=LAST_BITS,
            most_knots=most_knots,
        )


@dataclass(frozen=True)
class NumberShift:
    distance: float
    p_value: float
    before: float | None
    after: float


def _outer(ranks: Array) -> Array:
    """From the ranks of the marks around each knot, return the weight below the first, and up to the second."""
    return np.array([ranks[0, 0::2], ranks[1, 1::2]])


class KnotCounts:
    """The distribution function of later rows, at each knot of the reference."""

    def __init__(self, reference: Quantiles) -> None:
        self.reference = reference
        self._knots, self._marks = reference.knots.unpack(), reference.around_knots.ravel()
        self._counts = np.zeros((2, len(self._knots)))  # the weight below each knot, and up to it
        self._sums = np.zeros(3)  # as `_present` returns them

    @property
    def weight(self) -> float:
        return float(self._sums[0] + self._sums[1])

    @property
    def empty(self) -> float:
        return float(self._sums[1]) / self.weight

    def add(self, values: Floats, weight: Floats | None) -> None:
        values, weight, sums = _present(values, weight)
        self._accumulate(sums)
        if len(self._knots):
            self._counts += _outer(_Grid(self._marks).ranks(values, weight))

    def merge(self, other: Self) -> Self:
        self._counts += other._counts
        self._accumulate(other._sums)
        return self

    def _accumulate(self, sums: Floats) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            self._sums += sums

    def shift(self, sizes: Sizes) -> NumberShift | None:
        """Compare the cells that are not empty, if both sides have some.

        The distance is Kolmogorov and Smirnov's, max |F_after − F_before|, taken on both sides of every knot. The test
        takes the knots' `error` off it, so that the summary's coarseness cannot pass for drift.
        """
        present, _, total = self._sums.tolist()
        if not present or not len(self._knots):
            return None
        before = _outer(_ranks(self._knots, None, self._marks)) / len(self._knots)
        distance = float(np.abs(self._counts / present - before).max())
        sizes = sizes.part(1 - self.reference.empty, present / self.weight)
        p_value = kolmogorov_smirnov(distance - self.reference.error, sizes)
        return NumberShift(distance, p_value, self.reference.mean, total / present)
