"""A table of counts with too many columns to be held in full."""

from typing import Self

import numpy as np
import scipy

from decision_lib.core.arrays import Array, Mask
from decision_lib.core.census import Sparse
from decision_lib.stats.keyed import KeyedSums, Sums
from decision_lib.tables.groups import GroupCodes, occurring


class CellCounts:
    """Counts rows by cell and by unit: a subject's hash, or a small whole number such as a bin's."""

    def __init__(self) -> None:
        self._sums, self._keys = KeyedSums[Sums](), dict[str, int]()

    def add(self, cells: GroupCodes, units: Array, among: Mask) -> None:
        present = np.flatnonzero(np.bincount(cells.codes))
        self._keys.update(zip(np.array(cells.keys, object)[present], cells.hashes[present].tolist(), strict=True))
        if not among.any():
            return
        distinct, unit = occurring(units[among] if units.dtype == np.uint64 else units[among].astype(np.intp))
        pairs, entry = occurring(cells.codes[among] * len(distinct) + unit)
        cell, unit = np.divmod(pairs, len(distinct))
        self._sums.add(Sums(cells.hashes[cell], distinct[unit].astype(np.uint64), np.bincount(entry)[None, :]))

    def merge(self, other: Self) -> Self:
        self._sums.merge(other._sums)
        self._keys |= other._keys
        return self

    @property
    def keys(self) -> list[str]:
        """The cells that have rows, counted or not."""
        return sorted(self._keys)

    def result(self) -> Sparse:
        """Return a line for each of `keys`, and a column for each unit that was counted."""
        keys = self.keys
        if not self._sums:
            return scipy.sparse.csr_array((len(keys), 1), dtype=np.int64)
        sums, hashes = self._sums.result(), np.array([self._keys[key] for key in keys], np.uint64)
        order, (units, unit) = np.argsort(hashes), np.unique(sums.units, return_inverse=True)
        cell = order[np.searchsorted(hashes[order], sums.cells)]
        return scipy.sparse.csr_array((sums.columns[0].astype(np.int64), (cell, unit)), shape=(len(keys), len(units)))
