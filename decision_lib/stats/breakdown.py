"""The means of some measures in each cell of one partition of the rows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Self

import numpy as np

from decision_lib.core.arrays import Array, Floats, Hashes, Ints
from decision_lib.core.hashing import hash_text
from decision_lib.stats.accumulator import Accumulator, Totals
from decision_lib.stats.adding import Adder, RowSums, extremes
from decision_lib.stats.design import Clusters, Tally
from decision_lib.stats.ends import Ends
from decision_lib.stats.group_means import GroupMeans
from decision_lib.stats.keyed import KeyedSums, SubjectSums, Sums, entries
from decision_lib.stats.measure import Measure, Measured, Sampling
from decision_lib.stats.support import NO_INTERVAL, Support
from decision_lib.tables.groups import GroupCodes, occurring
from decision_lib.tables.rows import Rows

_POOL = chr(0x10FFFF)  # the last of all keys


class Breakdown(Accumulator[Measured, GroupMeans]):
    def __init__(self) -> None:
        self._keys: dict[int, str] = {}
        self._supports: dict[str, Support | None] = {}
        self._sampling = Sampling()
        self._class_weights = Totals[int]()  # by power
        # A subject's rows may come in any batch, as may a period's, so each stays open.
        self._by_class, self._by_period = KeyedSums[Sums](), KeyedSums[Sums]()
        self.by_subject = KeyedSums[SubjectSums]()

    def __len__(self) -> int:
        return len(self._keys)

    def add(self, measured: Measured) -> None:
        rows, measures, cells, periods = measured
        self._widen({name: measure.support for name, measure in measures.items()})
        self._sampling = Sampling.of(measured)  # the same for every batch
        self._add_rows(cells, measures, rows)
        if rows.subjects is not None:
            self._add_subjects(cells.hashes[cells.codes], rows.subjects, measures, rows)
        if periods:
            self._add_periods(cells, periods.codes, measures, rows)

    def _add_rows(self, cells: GroupCodes, measures: Mapping[str, Measure], rows: Rows) -> None:
        width, add = len(cells.keys), Adder(cells.codes, len(cells.keys))
        if rows.portion is not None:
            add = Adder(cells.codes + width * (rows.outcome == 1), 2 * width)
            self._class_weights.merge({p: np.bincount(rows.outcome == 1, rows.weights**p, 2) for p in (2, 3)})
        present = np.flatnonzero(add.count(None))
        (stratum, cell), distinct = np.divmod(present, width), _distinct(measures)
        self._keys.update(zip(cells.hashes[cell].tolist(), np.array(cells.keys, object)[cell], strict=True))
        sums = {key: RowSums.of(add, each, rows).columns for key, each in distinct.items()}
        seen = {key: extremes(add, each) for key, each in distinct.items()}
        columns = [add.count(None), *(column for name in self._supports for column in sums[id(measures[name])])]
        peaks = [peak for name in self._supports for peak in seen[id(measures[name])]]
        own = (np.array(each)[:, present] for each in (columns, peaks))
        self._by_class.add(Sums(cells.hashes[cell], stratum.astype(np.uint64), *own))

    def _add_subjects(self, cells: Hashes, subjects: Hashes, measures: Mapping[str, Measure], rows: Rows) -> None:
        kept, add = entries(cells, subjects)
        own = [measures[name] for name, support in self._with_intervals.items() if not support.is_rate]
        peaks = (add.peak(np.abs(measure.x, dtype=float)) for measure in own)
        totals = self._totals(add, measures, rows, own_weights=True)
        self.by_subject.add(SubjectSums.of(cells[kept], subjects[kept], totals, peaks))

    def _add_periods(self, cells: GroupCodes, periods: Ints, measures: Mapping[str, Measure], rows: Rows) -> None:
        pairs, entry = occurring(periods * len(cells.keys) + cells.codes)
        period, cell = np.divmod(pairs, len(cells.keys))
        columns = self._totals(Adder(entry, len(pairs)), measures, rows)
        self._by_period.add(Sums(cells.hashes[cell], period.astype(np.uint64), np.array([*columns])))

    def _totals(
        self, add: Adder, measures: Mapping[str, Measure], rows: Rows, *, own_weights: bool = False
    ) -> Iterator[Floats]:
        """Yield the number of rows, and then of each measure Σw, Σwx and, if asked where w is an estimate, its own."""
        yield add.count(None)
        for name, support in self._with_intervals.items():
            yield from add.totals(measures[name], rows)
            if own_weights and support.extremes:
                yield add(measures[name].own_weights(rows))

    def merge(self, other: Self) -> Self:
        self._keys |= other._keys
        self._widen(other._supports)
        self._sampling = other._sampling if other else self._sampling
        for name in ("_class_weights", "_by_class", "by_subject", "_by_period"):
            getattr(self, name).merge(getattr(other, name))
        return self

    def pooled(self, keys: list[str]) -> Breakdown:
        """Return the breakdown with some cells as one, the last. A subject with rows in several is still one."""
        pool, hashes = copy(self), np.array([*map(hash_text, keys)], np.uint64)
        pool._keys = self._keys | {int(hash_text(_POOL)): _POOL}
        for name in ("_by_class", "by_subject", "_by_period"):
            setattr(pool, name, getattr(self, name).relabelled(hashes, np.uint64(hash_text(_POOL))))
        return pool

    def result(self) -> GroupMeans:
        """Return the cells that have rows, in the order of their keys."""
        sums = self._by_class.result()
        hashes, cell = np.unique(sums.cells, return_inverse=True)
        assert sums.peaks is not None
        columns = self._tabled(sums.columns, sums.units, cell, empty=0)
        peaks = self._tabled(sums.peaks, sums.units, cell, empty=-np.inf)
        by_measure = zip(*(np.split(own, len(self._supports)) for own in (columns[1:], peaks.max(axis=1))), strict=True)
        subjects, periods = (
            self._clusters(own.result(), hashes) if own else iter(()) for own in (self.by_subject, self._by_period)
        )
        with np.errstate(invalid="ignore"):
            class_weights = self._class_weights[3] / self._class_weights[2]
        means = {}
        for (name, support), (own, (least, most)) in zip(self._supports.items(), by_measure, strict=True):
            clusters = (next(subjects, None), next(periods, None)) if support else (None, None)
            tally = Tally(support or NO_INTERVAL, self._sampling, own, Ends(-least, most), class_weights, *clusters)
            means[name] = tally.means()
        keys = [self._keys[cell] for cell in hashes.tolist()]
        return GroupMeans(keys, columns[0].sum(axis=0).astype(int), means).of(sorted(keys))

    def _tabled(self, entries: Array, classes: Hashes, cells: Ints, empty: float) -> Array:
        """Return the columns by class, then cell. Without `prevalence`, all rows are of one class."""
        table = np.full((len(entries), 1 + self._sampling.by_class, cells.max() + 1), empty, float)
        table[:, classes, cells] = entries
        return table

    def _clusters(self, sums: Sums | SubjectSums, cells: Hashes) -> Iterator[Clusters]:
        add, totals = Adder(np.searchsorted(cells, sums.cells), len(cells)), iter(sums.columns)
        rows, peaks = next(totals), iter(() if sums.peaks is None else sums.peaks)
        for support in self._with_intervals.values():
            w, wx = next(totals), next(totals)
            own_weight = next(totals) if support.extremes and isinstance(sums, SubjectSums) else None
            yield Clusters(add, rows, w, wx, own_weight, None if support.is_rate else next(peaks, None))

    @property
    def _with_intervals(self) -> dict[str, Support]:
        return {name: support for name, support in self._supports.items() if support}

    def _widen(self, supports: Mapping[str, Support | None]) -> None:
        for name, support in supports.items():
            known = self._supports.get(name)
            self._supports[name] = known.widened(support) if known and support else support


def _distinct(measures: Mapping[str, Measure]) -> dict[int, Measure]:
    """Policies that agree share their measures."""
    return {id(measure): measure for measure in measures.values()}
