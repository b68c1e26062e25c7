"""Parquet and Arrow files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from decision_lib.spec.data import Source
from decision_lib.tables.cells import is_number, is_text, is_time
from decision_lib.tables.files import File
from decision_lib.tables.grid import Chunk, Grid, GridRequest, one_array

_BUFFER_BYTES = 1 << 20  # without a buffer, a whole row group is read at once, however large

# Arrow learns pandas' own types when it first meets one. Until then, a file's months would be read as ordinals.
pa.array(pd.array([], pd.PeriodDtype("M")))


class ParquetGrid(Grid):
    def __init__(self, file: File, source: Source) -> None:
        self._file = file
        self.origin = file.name
        with file.open() as stream:
            parquet = pq.ParquetFile(stream)
            self._metadata, self._schema = parquet.metadata, parquet.schema_arrow
        self.headers, self.typed_numbers = tuple(self._schema.names), _numbers_in(self._schema)
        self.counters = _range_index(self._schema, lambda: self._metadata.num_rows)
        self._leaves = {self._metadata.schema.column(leaf).path: leaf for leaf in range(self._metadata.num_columns)}

    def chunks(self, request: GridRequest) -> Iterator[Chunk]:
        rows = request.batch_rows
        names = [self.headers[column] for column in request.columns]
        coded = [self.headers[column] for column in request.columns if self._coded(column, request)]
        with self._file.open() as stream:
            parquet = pq.ParquetFile(
                stream,
                metadata=self._metadata,
                read_dictionary=coded,
                buffer_size=_BUFFER_BYTES,
                pre_buffer=False,
                page_checksum_verification=True,
            )
            for start, groups in self._runs(request, rows):
                # A stream holds every column's pages at once, which is more than one batch takes when read whole.
                whole = sum(self._metadata.row_group(group).num_rows for group in groups) <= rows
                stored = (
                    parquet.read_row_groups(groups, names).to_batches()
                    if whole
                    else parquet.iter_batches(rows, groups, names)
                )
                for batch in _regrouped(stored, rows):
                    columns = {column: self._column(batch, column) for column in request.columns}
                    yield Chunk(self.rows_from(start, batch.num_rows), columns)
                    start += batch.num_rows

    def _coded(self, column: int, request: GridRequest) -> bool:
        return column in request.labels and is_text(self._schema.field(column).type)

    def _column(self, batch: pa.Table, column: int) -> pa.Array:
        return one_array(batch.column(batch.schema.get_all_field_indices(self.headers[column])[0]))

    def _runs(self, request: GridRequest, rows: int) -> Iterator[tuple[int, list[int]]]:
        """Yield each run of adjacent row groups that may hold passing rows, with its first row's position."""
        start = end = 0
        run: list[int] = []
        for number in range(self._metadata.num_row_groups):
            group = self._metadata.row_group(number)
            end += group.num_rows
            needed = group.num_rows > 0 and self._may_pass(group, request)
            run += [number] * needed
            if not needed or end - start >= rows:
                yield from [(start, run)] * bool(run)
                start, run = end, []
        yield from [(start, run)] * bool(run)

    def _may_pass(self, group: Any, request: GridRequest) -> bool:
        for column, may_pass in request.may_pass:
            kind, leaf = self._schema.field(column).type, self._leaves.get(self.headers[column])
            kind = kind.value_type if pa.types.is_dictionary(kind) else kind
            if leaf is None or kind == pa.float16() or not (is_number(kind) or is_text(kind) or is_time(kind)):
                continue
            statistics = group.column(leaf).statistics
            if statistics and statistics.has_min_max and not may_pass(pa.array([statistics.min, statistics.max], kind)):
                return False
        return True

    def how_read(self) -> list[str]:
        return [f"Parquet, {self._metadata.num_rows:,} rows"]


class ArrowGrid(Grid):
    def __init__(self, file: File, source: Source) -> None:
        self._file = file
        self.origin = file.name
        with file.open() as stream:
            self._seekable = stream.read(6) == b"ARROW1"  # else it is the streaming form
            schema = self._reader(stream).schema
        self.headers, self.typed_numbers = tuple(schema.names), _numbers_in(schema)
        self.counters = _range_index(schema, lambda: sum(map(len, self.chunks(GridRequest([0])))))

    def _reader(self, stream: Any, columns: Sequence[int] = ()) -> Any:
        stream.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=list(columns))
        return (pa.ipc.open_file if self._seekable else pa.ipc.open_stream)(stream, options=options)

    def chunks(self, request: GridRequest) -> Iterator[Chunk]:
        columns, start = sorted(request.columns) or [0], 0
        with self._file.open() as stream:
            reader = self._reader(stream, columns)
            stored = map(reader.get_batch, range(reader.num_record_batches)) if self._seekable else reader
            for batch in _regrouped(stored, request.batch_rows):
                batch.validate(full=True)  # the format has no checksum
                arrays = dict(zip(columns, map(one_array, batch.columns), strict=True))
                yield Chunk(self.rows_from(start, batch.num_rows), arrays)
                start += batch.num_rows

    def how_read(self) -> list[str]:
        return ["Arrow"]


def _numbers_in(schema: pa.Schema) -> frozenset[int]:
    return frozenset(column for column, kind in enumerate(schema.types) if is_number(kind))


def _range_index(schema: pa.Schema, count_rows: Callable[[], int]) -> dict[str, range]:
    """pandas stores an index of evenly spaced integers as a note, which another program may copy to fewer rows."""
    notes = (schema.pandas_metadata or {}).get("index_columns", ())
    named = [note for note in notes if isinstance(note, dict) and note.get("name") is not None]
    ranges = {str(note["name"]): range(note["start"], note["stop"], note["step"]) for note in named}
    return {name: steps for name, steps in ranges.items() if len(steps) == count_rows()}


def _regrouped(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Cut large batches and join small ones, so that all but the last have from `rows` / 2 to 1.5 `rows`."""
    held: list[pa.RecordBatch] = []
    count = 0
    for batch in batches:
        for start in range(0, batch.num_rows, rows):
            held.append(batch.slice(start, min(rows, batch.num_rows - start)))
            count += held[-1].num_rows
            if 2 * count >= rows:
                yield pa.Table.from_batches(held)
                held, count = [], 0
    if held:
        yield pa.Table.from_batches(held)
