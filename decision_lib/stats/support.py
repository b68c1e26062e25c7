"""The values that a measure can take."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from decision_lib.core.arrays import Array, Mask
from decision_lib.stats.unseen import Extremes


class Range(NamedTuple):
    low: float
    high: float

    @staticmethod
    def of(values: Array, among: Mask | None = None) -> Range:
        values, where = np.asarray(values, float), True if among is None else among
        return Range(float(values.min(where=where, initial=np.inf)), float(values.max(where=where, initial=-np.inf)))

    def widened(self, other: Range) -> Range:
        return Range(min(self.low, other.low), max(self.high, other.high))

    def less(self, other: Range) -> Range:
        return Range(self.low - other.high, self.high - other.low)


NOTHING, ANYTHING, SHARES = Range(np.inf, -np.inf), Range(-np.inf, np.inf), Range(0.0, 1.0)


@dataclass(frozen=True)
class Support:
    """`low` and `high` hold whatever is decided. The narrower ranges say which rows could exist under one policy."""

    low: float = 0.0
    high: float = 1.0
    is_rate: bool = False  # of zeros and ones, which can be counted
    by_row: bool = False  # rows differ in what is at stake, so each cell's worst case is a guess from its own
    taken: Range = NOTHING  # under the actions that the rows got, whatever their outcomes
    by_class: tuple[Range, ...] = (ANYTHING, ANYTHING)  # under `prevalence`: for a negative, and for a positive
    extremes: Extremes | None = None  # where rows stand for others, and so can lie beyond the ends
    is_ratio: bool = False  # their part in the denominator is estimated too

    @property
    def is_share(self) -> bool:
        return (self.low, self.high) == SHARES and not self.by_row

    def widened(self, other: Support) -> Support:
        return replace(
            self,
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            by_row=self.by_row or other.by_row,
            taken=self.taken.widened(other.taken),
            by_class=tuple(map(Range.widened, self.by_class, other.by_class)),
            extremes=self.extremes and other.extremes and self.extremes.widened(other.extremes),
        )


NO_INTERVAL = Support(*ANYTHING)
