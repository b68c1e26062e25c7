"""Sums by cell and unit."""

from typing import NamedTuple, Self

import numpy as np

from decision_lib.core.arrays import Array, Hashes
from decision_lib.core.hashing import mix
from decision_lib.stats.accumulator import Accumulator
from decision_lib.stats.adding import Adder


class Sums(NamedTuple):
    cells: Hashes
    units: Hashes
    columns: Array  # by column, then entry
    peaks: Array | None = None  # likewise, but each is a maximum


class KeyedSums(Accumulator[Sums, Sums]):
    def __init__(self) -> None:
        self._chunks: list[Sums] = []

    def __bool__(self) -> bool:
        return bool(self._chunks)

    def add(self, sums: Sums) -> None:
        self._chunks.append(sums)
        # Compacting whenever the backlog outgrows the table keeps the work linear in the rows.
        if sum(len(chunk.cells) for chunk in self._chunks[1:]) > len(self._chunks[0].cells):
            self.result()

    def merge(self, other: Self) -> Self:
        for chunk in other._chunks:
            self.add(chunk)
        return self

    def result(self) -> Sums:
        if len(self._chunks) > 1:
            cells, units, columns, peaks = zip(*self._chunks, strict=True)
            joined = np.hstack(cells), np.hstack(units), np.hstack(columns)
            self._chunks = [_compacted(Sums(*joined, None if peaks[0] is None else np.hstack(peaks)))]
        return self._chunks[0]

    def relabelled(self, cells: Hashes, as_cell: np.uint64) -> "KeyedSums":
        """Return the sums with several cells taken for one."""
        pooled = KeyedSums()
        if self:
            sums = self.result()
            pooled.add(_compacted(sums._replace(cells=np.where(np.isin(sums.cells, cells), as_cell, sums.cells))))
        return pooled


def _compacted(sums: Sums) -> Sums:
    _, first, entry = np.unique(mix(sums.units, sums.cells), return_index=True, return_inverse=True)
    add = Adder(entry, len(first))
    peaks = None if sums.peaks is None else np.array([*map(add.peak, sums.peaks)]).reshape(-1, len(first))
    return Sums(sums.cells[first], sums.units[first], np.array([*map(add, sums.columns)]), peaks)
