"""From rows to their sums by day."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from decision_lib.core.arrays import Array, Ints
from decision_lib.core.packed import Packed
from decision_lib.methods.running.days import DAY, PANELS, Day, Moments
from decision_lib.stats.accumulator import Accumulator, Collected
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.keyed import KeyedSums, Sums
from decision_lib.stats.means import Means
from decision_lib.stats.measure import Measure, Measured
from decision_lib.stats.unseen import Extremes
from decision_lib.tables.groups import GroupCodes, rows_by_code
from decision_lib.tables.rows import Rows


class _GroupKeys(dict[int, str]):
    def merge(self, other: "_GroupKeys") -> "_GroupKeys":
        self.update(other)
        return self


class DaySums(Accumulator[Measured, tuple[Day, ...]]):
    """Takes one measure. Rows without a time are left out, since no other review could tell that it has them too."""

    def __init__(self, time: str) -> None:
        self.settings = time
        self._sums, self._keys = KeyedSums[Sums](), _GroupKeys()
        self._ends, self._whole = Collected[Ints](), Breakdown()

    def add(self, measured: Measured) -> None:
        rows, [measure], groups = measured.rows, measured.measures.values(), measured.groups
        times = rows.batch.times[self.settings].astype("M8[us]")
        if (undated := np.isnat(times)).all():
            return
        dated = np.flatnonzero(~undated) if undated.any() else slice(None)
        times = times.view(np.int64)[dated]
        entry, pairs = pd.factorize(times // DAY * len(groups.keys) + groups.codes[dated])
        columns = [np.bincount(entry, column[dated]) for column in _columns(measure, rows)]
        if rows.subjects is not None:
            in_panel = (rows.subjects[dated] % PANELS).astype(np.intp) * len(pairs) + entry
            for column in (measure.weights(rows), rows.weights * measure.x):
                columns += list(np.bincount(in_panel, column[dated], PANELS * len(pairs)).reshape(PANELS, -1))
        days, cells = np.divmod(pairs, len(groups.keys))
        self._sums.add(Sums(groups.hashes[cells], days.view(np.uint64), np.array(columns)))
        self._keys.update(zip(groups.hashes.tolist(), groups.keys, strict=True))
        self._ends.append(np.concatenate(_first_and_last(times)))
        self._whole.add(Measured(replace(rows, subjects=None), measured.measures, GroupCodes.whole(len(rows))))

    def result(self) -> tuple[Day, ...]:
        if not self._sums:
            return ()
        cells, days, columns, _ = self._sums.result()
        order, [whole] = np.argsort(cells), self._whole.result().means.values()
        extremes = _extremes(whole)
        (rows, waiting), sums, panels = np.split(columns[:, order], [2, 2 + len(Moments._fields)])
        by_day = rows_by_code(np.unique(days.view(np.int64)[order], return_inverse=True)[1])
        return tuple(
            Day(
                first=first,
                last=last,
                rows=round(rows[own].sum()),
                waiting=round(waiting[own].sum()),
                extremes=extremes,
                groups=tuple(self._keys[cell] for cell in cells[order[own]].tolist()),
                sums=Packed.of(sums[:, own], "<f8"),
                panels=Packed.of(panels[:, own].reshape(2, PANELS, -1), "<f8") if len(panels) else None,
            )
            for own, first, last in zip(by_day.values(), *_first_and_last(np.concatenate(self._ends)), strict=True)
        )


def _columns(measure: Measure, rows: Rows) -> Iterator[Array]:
    """Yield each row's part in a day's `rows`, in its `waiting`, and in its `Moments`."""
    w, s = measure.weights(rows), rows.weights * measure.x
    ww, ss, every = w * w, s * s, np.ones(len(rows))
    yield from (every, ~rows.settled, every if measure.among is None else measure.among)
    yield from (w, s, ww, w * s, ss, ww * w, ww * s, w * ss, ss * s)
    gaps = np.zeros((4, len(rows)))
    if measure.possible and measure.possible.blind.any():
        blind, room = measure.blind_room
        gaps[:, blind] = rows.weights[blind] * np.array(room)
    yield from gaps


def _extremes(whole: Means) -> Extremes:
    """Return the review's own pseudo-rows, each as a row of the usual pseudo-weight that would pull as hard."""
    if whole.support.is_ratio and whole.support.extremes:
        return whole.support.extremes
    if not whole.sums.w.all():
        return Extremes.between(np.inf, -np.inf)
    ends = whole.basis.lowest, whole.basis.highest
    pulls = (end.weight / whole.sums.pseudo_weight * (end.value - whole.value) for end in ends)
    return Extremes.between(*((whole.value + pull).item() for pull in pulls))


def _first_and_last(times: Ints) -> tuple[Ints, Ints]:
    """Return them for each day, in order."""
    ordered = np.sort(times)
    starts = np.flatnonzero(np.diff(ordered // DAY)) + 1
    return ordered[np.append(0, starts)], ordered[np.append(starts - 1, -1)]
