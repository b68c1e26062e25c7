"""What every format provides: headers, and chunks of cells."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_lib.core.arrays import Ints, Mask
from decision_lib.tables.batch import Batch

BATCH_ROWS = 131_072
BATCH_CELLS = 1 << 25  # so a wide table comes in fewer rows at a time
FIRST_LOOK_ROWS = 1_000
MAX_COLUMNS = 20_000
MAX_ROW_BYTES = 4 << 20
_VIEWED = {pa.string_view().id: pa.string(), pa.binary_view().id: pa.binary()}  # Polars writes views


@dataclass(frozen=True)
class Chunk:
    """Some rows of some columns, keyed by the index of their header."""

    rows: Batch  # it has no columns: it says where the rows are
    columns: Mapping[int, pa.Array]

    def __len__(self) -> int:
        return len(self.rows)

    def emptied(self, column: int, cells: Mask) -> Chunk:
        others = pa.array(np.arange(len(self)), mask=cells)
        return Chunk(self.rows, {**self.columns, column: self.columns[column].take(others)})

    def keep(self, mask: Mask) -> Chunk:
        if mask.all():
            return self
        flags = pa.array(mask)
        return Chunk(self.rows.take(mask), {index: column.filter(flags) for index, column in self.columns.items()})


@dataclass(frozen=True)
class GridRequest:
    """The columns to read, with hints that a format may use to go faster."""

    columns: Sequence[int]
    numbers: frozenset[int] = frozenset()  # needed only as numbers, whose decimal mark is known to be `decimal`
    labels: frozenset[int] = frozenset()  # needed only as labels
    # Given a column's least and greatest value in some rows, whether any of those rows can pass the filter.
    may_pass: Sequence[tuple[int, Callable[[pa.Array], bool]]] = field(default=())
    decimal: str = "."
    batch_rows: int = BATCH_ROWS


class Grid(ABC):
    """A table in one format."""

    origin: str
    headers: tuple[str, ...]
    usual_decimal: str | None = "."  # the mark to assume where no cell proves one
    holds_only_text = False
    header_advice = ""  # what to add to the message about a missing column
    counters: Mapping[str, range] = {}  # columns that the file describes instead of holding them
    typed_numbers: frozenset[int] = frozenset()  # columns that its schema says are numbers

    @abstractmethod
    def chunks(self, request: GridRequest) -> Iterator[Chunk]: ...

    def first_look(self, columns: Sequence[int], rows: int = FIRST_LOOK_ROWS) -> Mapping[int, pa.Array]:
        """Return the first rows of some columns."""
        first = next(self.chunks(GridRequest(columns, batch_rows=max(rows, 1))), None)
        return {column: first.columns[column][:rows] if first else pa.nulls(0) for column in columns}

    def stored_spellings(self, column: int, positions: Ints | slice) -> pa.Array | None:
        """Return these cells as version 0.1 spelled them, if any is an object that is now spelled otherwise."""
        return None

    def check_dates(self, column: int) -> None:  # noqa: B027 (most formats have nothing to check)
        """Refuse a column whose dates went wrong before they were stored."""

    @abstractmethod
    def how_read(self) -> list[str]: ...

    def rows_from(self, start: int, count: int) -> Batch:
        return Batch(self.origin, np.arange(start, start + count))


def arrow_stream(data: bytes) -> pa.BufferReader:
    """Return a copy in Arrow's own memory. One of its threads that frees Python's while Python exits aborts it."""
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return pa.BufferReader(copy)


def one_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return a column in one piece, and in a layout that all of Arrow's functions take."""
    if pa.types.is_run_end_encoded(column.type):
        column = pc.run_end_decode(column)
    if (usual := _usual_layout(column.type)) != column.type:
        column = column.cast(usual)
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _usual_layout(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        values = _usual_layout(kind.value_type)
        return kind if values == kind.value_type else pa.dictionary(pa.int32(), values)
    return _VIEWED.get(kind.id, kind)
