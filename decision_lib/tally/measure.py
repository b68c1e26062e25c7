"""One number for each row, whose mean the audit reports."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from decision_lib.arrays import Array, Floats, Mask
from decision_lib.intervals.means import Support


def both(*masks: Mask | None) -> Mask | None:
    """Return the rows in all of the masks, where None is every row."""
    given = [mask for mask in masks if mask is not None]
    return reduce(np.logical_and, given) if given else None


@dataclass(frozen=True)
class Measure:
    values: Array
    among: Mask | None = None
    support: Support | None = field(default_factory=lambda: Support(is_rate=True))  # None: no interval is needed

    @classmethod
    def amount(cls, values: Floats, among: Mask | None, low: float, high: float) -> Measure:
        """An infinite end is replaced by twice the most extreme value seen."""
        if np.isfinite(low) and np.isfinite(high):
            return cls(values, among, Support(low, high))
        reach = 2 * float(np.max(np.abs(values), where=True if among is None else among, initial=0))
        return cls(values, among, Support(max(low, -reach), min(high, reach), bounded=False))

    @classmethod
    def mean(cls, values: Floats, among: Mask | None = None) -> Measure:
        return cls(values, among, None)

    @cached_property
    def x(self) -> Array:
        """The values, with 0 outside `among`."""
        return self.values if self.among is None else self.values * self.among
