"""One file or frame, read as batches of the rows that pass the filter."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from decision_lib.spec.data import Source
from decision_lib.tables.as_stored import StoredReading
from decision_lib.tables.batch import Batch, Wanted
from decision_lib.tables.grid import BATCH_CELLS, BATCH_ROWS, Chunk, Grid, GridRequest
from decision_lib.tables.headers import find_columns
from decision_lib.tables.reading import Reading
from decision_lib.tables.selection import NumberRange, OneOf, Selection, TimeRange


@dataclass(frozen=True, eq=False)
class GridPartition(ABC):
    name: str
    source: Source = field(repr=False)  # its path may hold a credential
    selection: Selection
    as_stored: bool = field(default=False, kw_only=True)  # for a policy of version 0.1
    saved_as_stored: frozenset[int] = field(default=frozenset(), kw_only=True)  # the columns respelled for it
    date_formats: Mapping[str, str] = field(default_factory=dict, kw_only=True)  # a policy's, by column

    @property
    @abstractmethod
    def identity(self) -> str: ...

    @abstractmethod
    def grid(self) -> Grid: ...

    @abstractmethod
    def fingerprint(self) -> tuple[str, int | None]:
        """Return the SHA-256, and the size in bytes where there is one."""

    @abstractmethod
    def check_unchanged(self) -> None: ...

    def batches(self, wanted: Wanted) -> Iterator[Batch]:
        grid = self.grid()
        reading = Reading(grid, self.source, self.date_formats)
        of_cells = StoredReading(grid, self.source, self.date_formats) if self.as_stored else reading
        filtered = [condition.column for condition in self.selection.conditions]
        optional = wanted.optional.difference(filtered)
        found = find_columns([*wanted.names, *filtered], grid.headers, grid.origin, optional, grid.header_advice)
        for chunk in grid.chunks(self._request(reading, wanted, found)):
            passing = self._passing(reading, chunk, found)
            if len(passing):
                yield of_cells.batch(passing, wanted, found)

    def keys_found(self, condition: OneOf) -> Iterator[set[str]]:
        """Yield the keys of the condition's column among the rows that pass, chunk by chunk."""
        grid = self.grid()
        reading = Reading(grid, self.source, self.date_formats)
        found = find_columns([each.column for each in self.selection.conditions], grid.headers, grid.origin)
        for chunk in grid.chunks(self._request(reading, Wanted(), found)):
            labels = condition.labels(reading, self._passing(reading, chunk, found), found[condition.column])
            yield {labels.keys[code] for code in np.unique(labels.codes[labels.codes >= 0])}

    def date_format(self, name: str) -> str | None:
        grid = self.grid()
        column = find_columns([name], grid.headers, grid.origin)[name]
        return Reading(grid, self.source, self.date_formats).date_format(column)

    def _passing(self, reading: Reading, chunk: Chunk, found: Mapping[str, int]) -> Chunk:
        for condition in self.selection.conditions:
            if len(chunk):
                chunk = chunk.keep(condition.passes(reading, chunk, found[condition.column]))
        return chunk

    def _request(self, reading: Reading, wanted: Wanted, found: Mapping[str, int]) -> GridRequest:
        conditions = self.selection.conditions

        def needed(names: tuple[str, ...], kind: type[OneOf | NumberRange | TimeRange]) -> frozenset[int]:
            names += tuple(condition.column for condition in conditions if isinstance(condition, kind))
            return frozenset(found[name] for name in names if name in found)

        numbers, labels = needed(wanted.numbers, NumberRange), needed(wanted.labels, OneOf)
        others = needed(wanted.identifiers + wanted.times, TimeRange)
        only_numbers = numbers - labels - others if reading.grid.holds_only_text else frozenset()
        decimal = (reading.shared_mark if only_numbers else None) or "."
        return GridRequest(
            sorted(set(found.values())),
            frozenset(column for column in only_numbers if reading.early_mark(column) == decimal),
            labels - numbers - others,
            [(found[condition.column], condition.may_pass) for condition in conditions],
            decimal,
            min(BATCH_ROWS, BATCH_CELLS // max(len(found), 1)),
        )
