"""One number for each row, whose mean the audit reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from decision_lib.arrays import Array, Floats, Mask
from decision_lib.intervals.means import Support

REACH = 4  # with 2, a 95% interval on 20 rows of log-normal demand covers only 86%


def both(*masks: Mask | None) -> Mask | None:
    """Return the rows in all of the masks, where None is every row."""
    given = [mask for mask in masks if mask is not None]
    return reduce(np.logical_and, given) if given else None


@dataclass(frozen=True)
class Measure:
    values: Array
    among: Mask | None = None
    support: Support | None = field(default_factory=lambda: Support(is_rate=True))  # None: no interval is needed
    unseen: Floats | None = None  # of an unbounded amount: what each row might have been instead

    @classmethod
    def amount(
        cls, values: Floats, among: Mask | None, low: float, high: float, unseen: Floats | None = None
    ) -> Measure:
        """An infinite end is replaced by a multiple of the most extreme of the values, and of the `unseen` ones."""
        if np.isfinite(low) and np.isfinite(high):
            return cls(values, among, Support(low, high))
        sizes = np.abs(values) if unseen is None else np.maximum(np.abs(values), np.abs(unseen))
        reach = REACH * float(np.max(sizes, where=True if among is None else among, initial=0))
        return cls(values, among, Support(max(low, -reach), min(high, reach), bounded=False), unseen)

    @classmethod
    def mean(cls, values: Floats, among: Mask | None = None) -> Measure:
        return cls(values, among, None)

    @cached_property
    def x(self) -> Array:
        """The values, with 0 outside `among`."""
        return self.values if self.among is None else self.values * self.among
