"""What a gate's tests need beyond a mean: how the measure is distributed over the units of each cell."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from decision_lib.core.arrays import Array, Floats, Hashes, Mask
from decision_lib.core.hashing import hash_text, mix
from decision_lib.stats.accumulator import Accumulator
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import GroupMeans
from decision_lib.stats.keyed import KeyedSums, Sums, entries
from decision_lib.stats.means import Means
from decision_lib.stats.measure import Measured
from decision_lib.stats.tails import UnitBins
from decision_lib.tables.groups import rows_by_code

_DROPPED_BITS = np.uint64(48)  # leaves 16 bins for each power of two


@dataclass(frozen=True)
class Distributions:
    """One measure in each cell: its mean, and its units. A bin is a subject, or else rows that are nearly alike."""

    table: GroupMeans
    bins: Sums
    breakdown: Breakdown

    @property
    def means(self) -> Means:
        [means] = self.table.means.values()
        return means

    def units(self) -> list[UnitBins]:
        by_subject = self.means.basis.by_subject
        of_rows, of_subjects = self._by_cell(self.bins.cells, self.bins.columns), []
        if by_subject.any():
            subjects = self.breakdown.by_subject.result()
            of_subjects = self._by_cell(subjects.cells, np.array([*subjects.columns]))
        return [
            self._bins(_as_bins(of_subjects[cell]) if whole else of_rows[cell], cell)
            for cell, whole in enumerate(by_subject)
        ]

    def pooled(self, cells: Mask) -> Means:
        """Return the means of the other cells, and then the mean over these."""
        if not cells.any():
            return self.means
        [means] = self.breakdown.pooled(list(compress(self.table.keys, cells))).result().means.values()
        return means

    def _by_cell(self, cells: Hashes, columns: Array) -> list[Array]:
        hashes = np.array([hash_text(key) for key in self.table.keys], np.uint64)
        order = np.argsort(hashes)
        places = rows_by_code(order[np.searchsorted(hashes[order], cells)])
        return [columns[:, places[cell]] for cell in range(len(hashes))]

    def _bins(self, columns: Array, cell: int) -> UnitBins:
        count, w, s, ww, ws, ss, positives = columns[:, columns[0] > 0]
        return UnitBins(count, w, s, ww, ws, ss, (positives > 0).astype(np.intp), self.means.take(np.array([cell])))


def _as_bins(subjects: Array) -> Array:
    _, w, s, *_ = subjects
    return np.array([w != 0, w, s, w * w, w * s, s * s, 0 * w])


class UnitSums(Accumulator[Measured, Distributions]):
    """Takes one measure."""

    def __init__(self) -> None:
        self._breakdown, self._bins = Breakdown(), KeyedSums[Sums]()

    def __len__(self) -> int:
        return len(self._breakdown)

    def add(self, measured: Measured) -> None:
        self._breakdown.add(measured)
        rows, [measure], cells = measured.rows, measured.measures.values(), measured.groups
        w, s = measure.weights(rows), rows.weights * measure.x
        positive = (rows.outcome == 1) & (rows.portion is not None)
        units = mix(_bin(w), mix(_bin(s), positive.astype(np.uint64)))
        cell = cells.hashes[cells.codes]
        kept, add = entries(cell, units)
        columns = [add(column) for column in (w != 0, w, s, w * w, w * s, s * s, positive)]
        self._bins.add(Sums(cell[kept], units[kept], np.array(columns)))

    def result(self) -> Distributions:
        return Distributions(self._breakdown.result(), self._bins.result(), self._breakdown)


def _bin(values: Floats) -> Hashes:
    return np.asarray((values + 0.0).view(np.uint64) >> _DROPPED_BITS)
