"""Sums by cell and unit."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import Generic, NamedTuple, Self, TypeVar
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from decision_lib.core.arrays import Array, Floats, Hashes, Ints
from decision_lib.core.hashing import mix
from decision_lib.stats.accumulator import Accumulator
from decision_lib.stats.adding import Adder
from decision_lib.stats.narrow import NarrowColumns


def entries(cells: Hashes, units: Hashes) -> tuple[Ints, Adder]:
    """Return one place of each distinct pair, and what adds up by pair."""
    pairs, entry = np.unique(mix(units, cells), return_inverse=True)
    places = np.empty(len(pairs), np.intp)
    places[entry] = np.arange(len(entry))
    return places, Adder(entry, len(pairs))


class Sums(NamedTuple):
    cells: Hashes
    units: Hashes
    columns: Array  # by column, then entry
    peaks: Array | None = None  # likewise, but each is a maximum

    @staticmethod
    def joined(chunks: Sequence[Sums]) -> Sums:
        cells, units, columns, peaks = zip(*chunks, strict=True)
        every_cell, every_unit = np.hstack(cells), np.hstack(units)
        kept, add = entries(every_cell, every_unit)
        order = np.argsort(add.codes, kind="stable")
        starts = np.searchsorted(add.codes, np.arange(add.size), sorter=order)
        totals = np.add.reduceat(np.hstack(columns)[:, order], starts, axis=1)
        highest = None if peaks[0] is None else np.maximum.reduceat(np.hstack(peaks)[:, order], starts, axis=1)
        return Sums(every_cell[kept], every_unit[kept], totals, highest)

    def in_cells(self, cells: Hashes) -> Sums:
        return self._replace(cells=cells)


class SubjectSums(NamedTuple):
    """The same for units that may be as many as the rows. Most of their sums are small counts, and many are equal."""

    distinct_cells: Hashes
    cell_codes: Ints
    units: Hashes
    columns: NarrowColumns
    peaks: NarrowColumns

    @staticmethod
    def of(cells: Hashes, units: Hashes, columns: Iterable[Floats], peaks: Iterable[Floats]) -> SubjectSums:
        return SubjectSums(*_coded(cells), _shared(units), NarrowColumns(columns), NarrowColumns(peaks))

    @property
    def cells(self) -> Hashes:
        return self.distinct_cells[self.cell_codes]

    @staticmethod
    def joined(chunks: Sequence[SubjectSums]) -> SubjectSums:
        cells, units = np.hstack([own.cells for own in chunks]), np.hstack([own.units for own in chunks])
        kept, add = entries(cells, units)
        coded, units = _coded(cells[kept]), _shared(units[kept])
        del cells, kept  # the audit's peak of memory is here
        columns = NarrowColumns.joined([own.columns for own in chunks], add)
        peaks = NarrowColumns.joined([own.peaks for own in chunks], add.peak)
        return SubjectSums(*coded, units, columns, peaks)

    def in_cells(self, cells: Hashes) -> SubjectSums:
        return SubjectSums(*_coded(cells), self.units, self.columns, self.peaks)


_units_in_use = WeakValueDictionary[bytes, Hashes]()


def _shared(units: Hashes) -> Hashes:
    """Many tables list the same subjects, and one copy serves them all."""
    return _units_in_use.setdefault(hashlib.sha256(units.data).digest(), units)


def _coded(cells: Hashes) -> tuple[Hashes, Ints]:
    codes, distinct = pd.factorize(cells)
    return distinct, codes.astype(np.min_scalar_type(len(distinct)))


Chunk = TypeVar("Chunk", Sums, SubjectSums)


class KeyedSums(Accumulator[Chunk, Chunk], Generic[Chunk]):
    def __init__(self) -> None:
        self._chunks: list[Chunk] = []

    def __bool__(self) -> bool:
        return bool(self._chunks)

    def add(self, sums: Chunk) -> None:
        self._chunks.append(sums)
        # Compacting whenever the backlog outgrows a share of the table keeps the work linear in the rows.
        if sum(len(chunk.units) for chunk in self._chunks[1:]) > len(self._chunks[0].units) / 4:
            self.result()

    def merge(self, other: Self) -> Self:
        while other._chunks:  # moved, so that each is freed as soon as it is joined
            self.add(other._chunks.pop(0))
        return self

    def result(self) -> Chunk:
        if len(self._chunks) > 1:
            self._chunks = [self._chunks[0].joined(self._chunks)]
        return self._chunks[0]

    def relabelled(self, cells: Hashes, as_cell: np.uint64) -> KeyedSums[Chunk]:
        """Return the sums with several cells taken for one."""
        pooled = KeyedSums[Chunk]()
        if self:
            sums = self.result()
            pooled.add(sums.joined([sums.in_cells(np.where(np.isin(sums.cells, cells), as_cell, sums.cells))]))
        return pooled
