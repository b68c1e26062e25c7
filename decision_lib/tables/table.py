"""All partitions of one source."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted_list
from decision_lib.core.said import tr
from decision_lib.record.provenance import Input
from decision_lib.tables.as_stored import read_otherwise
from decision_lib.tables.batch import Batch, Wanted
from decision_lib.tables.cells import RawCells, as_text, decoded, is_number, spell
from decision_lib.tables.grid import Grid, GridRequest
from decision_lib.tables.headers import find_columns
from decision_lib.tables.numbers import meaning_empty, numeric
from decision_lib.tables.partition import GridPartition
from decision_lib.tables.reading import Reading
from decision_lib.tables.selection import Condition, OneOf, Selection
from decision_lib.tables.window import EmptyWindow

_HASHING_THREADS = 4


@dataclass(frozen=True, eq=False)
class Table:
    role: str
    name: str  # for messages; it holds no credential
    partitions: tuple[GridPartition, ...]
    columns: tuple[str, ...]  # those of the first partition

    @staticmethod
    def of(role: str, name: str, partitions: tuple[GridPartition, ...]) -> "Table":
        return Table(role, name, partitions, tuple(filter(None, partitions[0].grid().headers)))

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """What was read. Files are hashed when this is first asked for."""
        first = self.partitions[0]
        parts = [condition.words for condition in first.selection.conditions]
        if skipped := first.source.skip_rows:
            parts.append(tr("without rows {skipped}", skipped=", ".join(map(str, skipped))))
        words = tr("{parts:semicolons}", parts=parts)
        with ThreadPoolExecutor(_HASHING_THREADS) as threads:
            fingerprints = list(threads.map(lambda partition: partition.fingerprint(), self.partitions))
        return tuple(
            Input(role=self.role, name=partition.name, sha256=sha256, bytes=size, filter=words or None)
            for partition, (sha256, size) in zip(self.partitions, fingerprints, strict=True)
        )

    def batches(self, wanted: Wanted) -> Iterator[Batch]:
        for partition in self.partitions:
            yield from partition.batches(wanted)

    def where(self, condition: Condition) -> "Table":
        """Return the rows that also meet this."""
        own = self.partitions[0].selection
        selection = replace(own, where=(condition, *own.where))
        return replace(self, partitions=tuple(replace(part, selection=selection) for part in self.partitions))

    def check_unchanged(self) -> None:
        for partition in self.partitions:
            partition.check_unchanged()

    def holds_text(self, column: str) -> bool:
        """Return whether a column has cells, and none of the first is a number."""
        grid = self._first_grid
        if find_columns([column], grid.headers, grid.origin, optional=[column]).get(column) in grid.typed_numbers:
            return False
        for values in self._looks_at(column):
            if is_number(kind := decoded(values.values).type) or pa.types.is_duration(kind):
                return False
            text = values.text()
            filled = ~meaning_empty(text, self.partitions[0].source.missing)
            if filled.any():
                return not (numeric(text) & filled).any()
        return False

    def _looks_at(self, column: str) -> Iterator[RawCells]:
        """Yield the first rows, and then all, for a column that starts with empty cells."""
        for partition in self.partitions:
            grid = self._first_grid if len(self.partitions) == 1 else partition.grid()
            index = find_columns([column], grid.headers, grid.origin, advice=grid.header_advice)[column]
            yield RawCells(grid.first_look([index])[index], column, Batch(grid.origin, np.arange(0)))
            for chunk in grid.chunks(GridRequest([index])):
                yield RawCells(chunk.columns[index], column, chunk.rows)

    @cached_property
    def _first_grid(self) -> Grid:
        """That of the first partition with rows: Spark often leaves the very first without."""
        grids = (partition.grid() for partition in self.partitions)
        filled = (grid for grid in grids if len(self.partitions) == 1 or len(grid.first_look([0], 1)[0]))
        return next(filled, None) or self.partitions[0].grid()

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_first_grid"}

    def preview(self, rows: int) -> dict[str, list[str | None]]:
        """Return the first rows of the first partition with any as text, before any filter; an empty cell is None."""
        headers = self._first_grid.headers
        first_rows = self._first_grid.first_look([index for index, header in enumerate(headers) if header], rows)
        return {headers[index]: _spelled(values) for index, values in first_rows.items()}

    def how_read(self) -> list[str]:
        """Return in words how the first partition with rows is read."""
        grid = self._first_grid
        mark = Reading(grid, self.partitions[0].source).shared_mark
        several = [f"{len(self.partitions):,} files, among them {grid.origin}"] * (len(self.partitions) > 1)
        return [*several, *grid.how_read(), *([f"decimal {'point' if mark == '.' else 'comma'}"] if mark else [])]

    def read_as_stored(self, wanted: Wanted) -> list[str]:
        """Return the columns that are read by their storage form, where that makes a difference."""
        first = self.partitions[0]
        return read_otherwise(self._first_grid, wanted, first.saved_as_stored) if first.as_stored else []

    def unmatched(self) -> dict[str, list[str]]:
        """Return by column the values under `where` that no row has, whatever the other conditions say of it."""
        listing = (each for each in self.partitions[0].selection.where if isinstance(each, OneOf))
        return {each.column: values for each in listing if (values := self._absent(each))}

    def _absent(self, condition: OneOf) -> list[str]:
        """Look among the rows that pass first: they usually have all, and the others may be many."""
        own, alone, absent = self.partitions[0].selection, Selection((condition,)), set(condition.keys)
        for selection in dict.fromkeys([own, alone]):
            for part in self.partitions:
                with suppress(InputError):  # the audit itself reports a fault among the rows that pass
                    for keys in replace(part, selection=selection).keys_found(condition):
                        if not (absent := absent - keys):
                            return []
        return [value for value in condition.values if condition.key_of(value) in absent]

    def no_rows(self) -> InputError:
        """Return the error that says why `batches` yielded nothing."""
        selection = self.partitions[0].selection
        if selection.span is not None:
            return EmptyWindow(
                f"{self.name}: the window is empty. No {self.role} row has {selection}.\n"
                "Check that new rows arrive, and the source's `window`."
            )
        if not self._any_row(Selection()):
            return InputError(f"{self.name}: it has a header and no rows.\nExport it again with its rows.")
        for condition in selection.where:
            if not self._any_row(Selection((condition,))):
                return InputError(
                    f"{self.name}: `where` matches no row, because in none {condition.words}.\n{self._hint(condition)}"
                )
        return InputError(
            f"{self.name}: `where` matches no row. Each condition does, but not all at once: {selection}."
        )

    def _any_row(self, selection: Selection) -> bool:
        return any(True for part in self.partitions for _ in replace(part, selection=selection).batches(Wanted()))

    def _hint(self, condition: Condition) -> str:
        for cells in self._looks_at(condition.column):
            if values := cells.text().drop_null().unique().to_pylist():
                return f"The column's first values are {quoted_list(values, 8)}."
        return "The column is empty, and an empty cell matches nothing."


def _spelled(values: pa.Array) -> list[str | None]:
    try:
        text = as_text(values).to_pylist()
    except pa.ArrowException:  # lists and the like
        text = map(spell, values.to_pylist())
    return [(cell or "").strip() or None for cell in text]
