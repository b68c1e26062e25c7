"""A numeric column: its validation quantiles, and later rows counted at them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from decision_lib.arrays import Floats
from decision_lib.domain.packed import Packed
from decision_lib.drift.significance import Sizes, kolmogorov_smirnov
from decision_lib.record.figures import Number
from decision_lib.value import Value

KNOTS = 512
KNOT_ERROR = 0.5 / KNOTS  # the most by which the knots' distribution function misses the rows'


def _ascending(values: Floats, weight: Floats | None) -> tuple[Floats, Floats | None]:
    """Return the values that are there in order, and with weights the weight before each and after the last."""
    if weight is None:
        ascending = np.sort(values)
        return ascending[: np.searchsorted(ascending, np.nan)], None
    there = np.flatnonzero(~np.isnan(values))
    order = there[np.argsort(values[there])]
    return values[order], np.append(0, np.cumsum(weight[order]))


def _total(ascending: Floats, cumulative: Floats | None) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        return float(ascending.sum() if cumulative is None else (ascending * np.diff(cumulative)).sum())


class Quantiles(Value):
    knots: Packed
    """Ascending values that each stand for an equal share of the cells that are not empty."""
    mean: Number
    empty: float
    """The share of empty cells."""

    @classmethod
    def learn(cls, values: Floats, weight: Floats | None) -> Self:
        ascending, cumulative = _ascending(values, weight)
        present = len(ascending) if cumulative is None else cumulative[-1]
        if not present:
            return cls(knots=Packed.of(ascending[:0], "<f8"), mean=None, empty=1)
        count = min(len(ascending), KNOTS) if cumulative is None else KNOTS
        middles = (np.arange(count) + 0.5) / count * present
        index = middles.astype(int) if cumulative is None else np.searchsorted(cumulative, middles) - 1
        return cls(
            knots=Packed.of(ascending[index], "<f8"),
            mean=_total(ascending, cumulative) / present,
            empty=np.average(np.isnan(values), weights=weight),
        )


@dataclass(frozen=True)
class NumberShift:
    distance: float
    p_value: float
    before: float | None
    after: float


class KnotCounts:
    def __init__(self, reference: Quantiles) -> None:
        self.reference = reference
        self._knots = reference.knots.unpack()
        self._counts = np.zeros((2, len(self._knots)))  # the weight below each knot, and up to it
        self._sums = np.zeros(3)

    @property
    def weight(self) -> float:
        return float(self._sums[0] + self._sums[1])

    @property
    def empty(self) -> float:
        return float(self._sums[1]) / self.weight

    def add(self, values: Floats, weight: Floats | None) -> None:
        ascending, cumulative = _ascending(values, weight)
        ranks = self._ranks(ascending)
        if weight is None or cumulative is None:
            counts, present, empty = ranks, len(ascending), len(values) - len(ascending)
        else:
            counts, present, empty = cumulative[ranks], cumulative[-1], weight.sum(where=np.isnan(values))
        self._counts += counts
        self._accumulate(np.array([present, empty, _total(ascending, cumulative)]))

    def absorb(self, other: Self) -> None:
        self._counts += other._counts
        self._accumulate(other._sums)

    def _accumulate(self, sums: Floats) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            self._sums += sums

    def _ranks(self, ascending: Floats) -> Floats:
        return np.array([np.searchsorted(ascending, self._knots), np.searchsorted(ascending, self._knots, "right")])

    def shift(self, sizes: Sizes) -> NumberShift | None:
        """Compare the cells that are not empty, if both sides have some."""
        present, _, total = self._sums.tolist()
        if not present or not len(self._knots):
            return None
        distance = float(np.abs(self._counts / present - self._ranks(self._knots) / len(self._knots)).max())
        sizes = sizes.part(1 - self.reference.empty, present / self.weight)
        p_value = kolmogorov_smirnov(distance - KNOT_ERROR, sizes)
        return NumberShift(distance, p_value, self.reference.mean, total / present)
