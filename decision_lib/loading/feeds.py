"""Tables that know how to become rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from decision_lib.core.arrays import Mask
from decision_lib.core.errors import InputError
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.rows.actions import read_actions
from decision_lib.rows.reader import RowReader, in_validation_half
from decision_lib.rows.waiting import Arrivals, Strata
from decision_lib.rows.wanted import for_forecast, for_identity, for_outcome, union
from decision_lib.tables import Batch, Partition, Table, Wanted
from decision_lib.tables.rows import Rows


@dataclass(frozen=True)
class RowPartition:
    """One partition of the test rows. Any process can read it."""

    partition: Partition
    reader: RowReader
    shares_table: bool = False  # with the validation rows
    split: bool = False  # so that those are left out here

    @property
    def name(self) -> str:
        return self.partition.name

    def rows(self) -> Iterator[Rows]:
        for rows in self.reader.read(self.partition):
            yield rows.take(~in_validation_half(rows)) if self.split else rows

    def no_rows(self) -> Rows:
        return self.reader.rows(self.partition, Batch.empty(self.name, self.reader.columns))

    def narrowed(self, wanted: Wanted) -> RowPartition:
        """Return the same rows with fewer columns: the forecast's, the outcome, and these."""
        spec = self.reader.spec
        identity = for_identity(spec.columns) if self.shares_table or self.reader.late else Wanted()
        outcome = for_outcome(spec, needed=spec.columns.outcome not in self.reader.wanted.optional)
        wanted = union(for_forecast(spec), outcome, identity, wanted)
        return replace(self, reader=replace(self.reader, wanted=wanted))


def row_partitions(table: Table, reader: RowReader, prevalence: float | None) -> list[RowPartition]:
    reader = replace(reader, several_files=len(table.partitions) > 1)
    if prevalence is not None:
        reader = _restoring(table, reader, prevalence)
    if table.role != "validation":
        _check_current_is_not_the_draw(table, reader)
    hides = (log := reader.log) and log.past and log.settings.effect == "hides"
    if log and hides and not all(rows.labelled.all() for rows in _due(table, reader, Wanted())):
        strata = Strata.of(reader.spec)
        reader = replace(reader, log=replace(log, arrivals=Arrivals.among(_due(table, reader, strata.wanted), strata)))
    return [RowPartition(partition, reader) for partition in table.partitions]


def _restoring(table: Table, reader: RowReader, prevalence: float) -> RowReader:
    """Return a reader that restores the prevalence. A positive keeps its weight, and a negative stands for many."""
    weights, counts = np.zeros(2), np.zeros(2, int)
    for rows, predicted in _glance(table, reader, Wanted()):
        counted = rows.labelled & predicted & (rows.weights > 0)
        weights += np.bincount(classes := rows.outcome[counted].astype(np.intp), rows.weights[counted], 2)
        counts += np.bincount(classes, minlength=2)
    negatives, positives = weights.tolist()
    if not (negatives and positives):
        raise InputError(f"{table.name}: `prevalence` needs both outcomes among the {table.role} rows.")
    stands_for = positives / negatives * (1 - prevalence) / prevalence
    return replace(reader, class_weights=(stands_for, 1.0), class_rows=tuple(counts.tolist()))


def _check_current_is_not_the_draw(table: Table, reader: RowReader) -> None:
    """A copy of the logged actions would be priced by the very lots that chose the rows to judge it by."""
    log, current = reader.log, reader.spec.current
    if not (log and log.drawn_column and current and current.column and current.column != log.drawn_column):
        return
    counts = np.zeros(4, int)  # of the drawn rows: by whether the log has the action, then whether today's rule does
    for rows, _ in _glance(table, reader, Wanted(labels=(current.column,))):
        assert rows.chance is not None
        todays = read_actions(current.column, current.means, log.problem, rows.batch)
        cell = 2 * np.isin(log.taken(rows.batch).action, log.after) + np.isin(todays, log.after)
        counts += np.bincount(cell[(rows.chance > 0) & (rows.chance < 1)], minlength=4)
    agreeing, differing = counts[[0, 3]], counts[[1, 2]]
    if (agreeing > 9 * differing + 5).all():
        raise InputError(
            f'current.column: "{current.column}" follows the lots that were drawn, as "{log.drawn_column}" does.\n'
            f'Name "{log.drawn_column}" here too, or a column of the actions from before the draw.'
        )


def _due(table: Table, reader: RowReader, wanted: Wanted) -> Iterator[Rows]:
    """Yield the rows that were left alone, and are old enough for an outcome."""
    for rows, predicted in _glance(table, reader, wanted):
        assert reader.log and rows.unseen is not None
        decided = ~np.isnan(reader.log.taken(rows.batch).action)
        yield rows.take(predicted & decided & ~rows.unseen & (rows.too_young is None or ~rows.too_young))


def _glance(table: Table, reader: RowReader, wanted: Wanted) -> Iterator[tuple[Rows, Mask]]:
    """Yield the rows with few columns, and which of them have a prediction."""
    for partition in table.partitions:
        for rows in RowPartition(partition, reader).narrowed(wanted).rows():
            yield rows, has_prediction(reader.spec.prediction, rows.batch)
