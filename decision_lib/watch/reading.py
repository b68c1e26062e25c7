"""The newest rows as the watch reads them: without the lag, and with no outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from decision_lib.core.errors import InputError
from decision_lib.loading.feeds import row_partitions
from decision_lib.loading.sources import read_classes
from decision_lib.methods.forecasts.reading import has_prediction
from decision_lib.policy import Policy
from decision_lib.policy.contents import wanted_to_decide
from decision_lib.rows.late import read_late_outcomes
from decision_lib.rows.outcomes import OutcomeReader
from decision_lib.rows.reader import RowReader
from decision_lib.rows.versions import of_version
from decision_lib.rows.wanted import for_drift, for_identity, for_outcome, named, union
from decision_lib.spec import Spec
from decision_lib.spec.data import Source, Window
from decision_lib.tables import EmptyWindow, Table, Wanted, open_source
from decision_lib.tables.codes import with_codes
from decision_lib.tables.rows import Rows
from decision_lib.tables.selection import TimeRange
from decision_lib.tables.window import in_utc


@dataclass(frozen=True)
class Watched:
    """The rows of a spec's test source that a policy decides."""

    spec: Spec
    policy: Policy
    scratch: Path | None = None

    @property
    def source(self) -> Source:
        source = self.spec.data.test or self.spec.data.table
        if source is None or self.policy.drift is None:
            raise InputError(
                f"{self.spec.name}: watching for drift needs test rows, and a policy fitted on validation rows."
            )
        return source

    def newest(self, as_of: datetime) -> Iterator[Rows]:
        """Those of the watch's window that are later than all that the policy was fitted on."""
        window, time, fitted = self.source.window, self.spec.columns.time, self.policy.fitted_on.last_time
        table = self._table(self.spec.review.watch.last or (window.last if window else None), as_of)
        if time and fitted and in_utc(fitted) < max(in_utc(as_of), in_utc(datetime.now(UTC))):  # or else it is a typo
            first = in_utc(fitted) + timedelta(microseconds=1)
            table = table.where(TimeRange(time, f"{time} is after {first:%Y-%m-%d %H:%M:%S}", first, datetime.max))
        return self._rows(table, as_of)

    def of_days(self, days: int, until: datetime) -> Iterator[Rows]:
        return self._rows(self._table(f"{days} days", until), until)

    def _table(self, last: str | None, as_of: datetime) -> Table:
        policy = self.policy
        table = self._open(self.source.replace(window=Window(last=last) if last else None), "test", as_of)
        table = with_codes(table, policy.missing, policy.date_formats)
        column, version = policy.columns.model_version, policy.model_version
        return of_version(table, column, version) if column and version else table

    def _open(self, source: Source, role: str, as_of: datetime) -> Table:
        time, as_stored = self.spec.columns.time, self.policy.fitted_on.as_stored
        return open_source(source, role=role, time_column=time, as_of=as_of, scratch=self.scratch, as_stored=as_stored)

    def _rows(self, table: Table, as_of: datetime) -> Iterator[Rows]:
        if next(table.batches(Wanted()), None) is None:
            raise EmptyWindow(
                f"{table.name}: the watch has no rows to look at. None has {table.partitions[0].selection}."
            )
        reader, prevalence = self._reader(table, as_of), self.source.prevalence
        if prevalence and not any(rows.labelled.any() for part in table.partitions for rows in reader.read(part)):
            prevalence = None  # rows that have no outcome yet cannot have been sampled by it
        for part in row_partitions(table, reader, prevalence):
            for rows in part.rows():
                if len(predicted := rows.take(has_prediction(self.policy.prediction, rows.batch))):
                    yield replace(predicted, outcome=np.full(len(predicted), np.nan))

    def _reader(self, table: Table, as_of: datetime) -> RowReader:
        """Down-sampled rows must have their outcomes read after all, to be weighted back."""
        spec, policy = self.spec, self.policy
        columns = policy.columns.replace(outcome=spec.columns.outcome, time=spec.columns.time)
        own = spec.replace(
            columns=columns, prediction=policy.prediction, decision=policy.decision, challengers={}, logged=None
        )
        others = Wanted(numbers=named(columns.weight), identifiers=named(columns.subject), times=named(columns.time))
        wanted = union(wanted_to_decide(policy), for_drift(columns), others)
        if self.source.prevalence is None:
            return RowReader(own, wanted, OutcomeReader("", policy.classes))
        listed = {"outcomes": self._open(spec.data.outcomes, "outcomes", as_of)} if spec.data.outcomes else {}
        outcomes = read_classes(spec, {"test": table} | listed, policy.classes)
        late = read_late_outcomes(spec, listed["outcomes"], outcomes, as_of) if listed else None
        wanted = union(wanted, for_outcome(spec), for_identity(columns) if late else Wanted())
        return RowReader(own, wanted, outcomes, self.source.missing, late)
