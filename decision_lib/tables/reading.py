"""From a grid's cells to a batch, with decimal marks and the order of dates settled once for the whole file."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

import pyarrow as pa

from decision_lib.core.arrays import Array, Floats
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.spec.data import Source
from decision_lib.tables.bad_rows import BadRows
from decision_lib.tables.batch import Batch, Labels, Wanted
from decision_lib.tables.cells import RawCells, typed_text
from decision_lib.tables.dates import ORDERS, narrow_orders, read_times
from decision_lib.tables.grid import Chunk, Grid, GridRequest
from decision_lib.tables.headers import header_key
from decision_lib.tables.lists import read_lists
from decision_lib.tables.names import MAX_LEVELS, read_identifiers, read_labels
from decision_lib.tables.numbers import DecimalMark, marks_shown, read_numbers


class Reading:
    """What is settled here depends on the file alone: not on the batch, the filter or the columns wanted."""

    def __init__(self, grid: Grid, source: Source, date_formats: Mapping[str, str] | None = None) -> None:
        """`date_formats` are a policy's: by column, a format or one of `ORDERS`. The source's own format wins."""
        self.grid = grid
        self.source = source
        self._remembered = {header_key(name): way for name, way in (date_formats or {}).items()}
        self._marks: dict[int, DecimalMark] = {}
        self._orders: dict[int, frozenset[str]] = {}
        self._sound_dates: set[int] = set()

    def batch(self, chunk: Chunk, wanted: Wanted, found: Mapping[str, int]) -> Batch:
        faults: dict[str, BadRows] = {}
        while True:
            try:
                return self._batch(chunk, wanted, found, tuple(faults.values()))
            except BadRows as bad:
                if not wanted.lenient or faults.setdefault(bad.reason, bad) is not bad:
                    raise
                chunk = chunk.emptied(self.grid.headers.index(bad.column), bad.among(chunk.rows.position))

    def _batch(self, chunk: Chunk, wanted: Wanted, found: Mapping[str, int], faults: tuple[BadRows, ...]) -> Batch:
        rows, logs = chunk.rows, wanted.logarithms
        return Batch(
            rows.origin,
            rows.position,
            rows.first_row,
            {name: self.numbers(chunk, found[name], name in logs) for name in wanted.numbers if name in found},
            {name: self.labels(chunk, found[name]) for name in wanted.labels if name in found},
            {name: self.identifiers(chunk, found[name]) for name in wanted.identifiers if name in found},
            {name: self.times(chunk, found[name]) for name in wanted.times if name in found},
            rows.passed_over,
            {name: self.lists(chunk, found[name], name in logs) for name in wanted.lists if name in found},
            faults,
        )

    def numbers(self, chunk: Chunk, column: int, logarithm: bool = False) -> Floats:
        return read_numbers(self._cells(chunk, column), lambda: self._decimal(column), self.source.missing, logarithm)

    def lists(self, chunk: Chunk, column: int, logarithm: bool) -> pa.Array:
        return read_lists(self._cells(chunk, column), self.source.missing, logarithm)

    def labels(self, chunk: Chunk, column: int, most: float = MAX_LEVELS) -> Labels:
        return read_labels(self._cells(chunk, column), self._decimal_commas, most=most)

    def identifiers(self, chunk: Chunk, column: int) -> pa.Array:
        return read_identifiers(self._cells(chunk, column), self._decimal_commas)

    def times(self, chunk: Chunk, column: int) -> Array:
        if column not in self._sound_dates:
            self.grid.check_dates(column)
            self._sound_dates.add(column)
        cells, remembered = self._cells(chunk, column), self._remembered_for(column)

        def by(date_format: str | None) -> Array:
            source = self.source.replace(date_format=date_format)
            return read_times(cells, lambda: self._date_orders(column), self._decimal_commas, source)

        if self.source.date_format or remembered in (None, *ORDERS):
            return by(self.source.date_format)
        try:
            return by(remembered)
        except InputError as error:
            if str(remembered).startswith("%Y-%m"):  # any other format takes ISO 8601 by itself, or contradicts it
                with suppress(InputError):
                    return by("ISO8601")
            raise InputError(
                f"{error}\nThat is the policy's format. For dates written otherwise, give `date_format` in the source "
                "or `--date-format` to `decide`; in a frame, give datetimes."
            ) from None

    def date_format(self, column: int) -> str | None:
        """Return the format that a column's dates are read by, or else their order, where one is settled."""
        if (stated := self.source.date_format or self._remembered_for(column)) and stated not in ORDERS:
            return stated
        orders = self._date_orders(column)
        return min(orders) if len(orders) == 1 else None

    def _remembered_for(self, column: int) -> str | None:
        return self._remembered.get(header_key(self.grid.headers[column]))

    def _cells(self, chunk: Chunk, column: int) -> RawCells:
        return RawCells(chunk.columns[column], self.grid.headers[column], chunk.rows)

    def early_mark(self, column: int) -> str | None:
        """Return a column's decimal mark, where the source or the first rows settle it."""
        if self.source.decimal:
            return self.source.decimal
        own = self._first_marks.get(column)
        # Where points are usual, a cell such as "1,2" in another column may be a list, and proves too little.
        borrowed = self.shared_mark if self.grid.usual_decimal in (None, self.shared_mark) else None
        return own[0] if own else borrowed

    @cached_property
    def shared_mark(self) -> str | None:
        """The decimal mark that the source sets, or that all columns with a mark agree on in the first rows."""
        if self.source.decimal:
            return self.source.decimal
        marks = {marks[0] for marks in self._first_marks.values() if marks}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _first_marks(self) -> dict[int, list[str]]:
        first_rows = self.grid.first_look(range(len(self.grid.headers)))
        return {column: marks_shown(typed_text(values)) for column, values in first_rows.items()}

    def _decimal_commas(self) -> bool:
        return self.source.decimal == "," or (self.grid.usual_decimal is None and self.shared_mark == ",")

    def _decimal(self, column: int) -> DecimalMark:
        if column not in self._marks:
            proofs = (mark for text in self._whole_column(column) for mark in marks_shown(text))
            mark = self.early_mark(column) or next(proofs, None)
            assumed = None if self.shared_mark else self.grid.usual_decimal
            self._marks[column] = DecimalMark(mark, certain=True) if mark else DecimalMark(assumed)
        return self._marks[column]

    def _date_orders(self, column: int) -> frozenset[str]:
        if column not in self._orders:
            orders = frozenset(ORDERS)
            for text in self._whole_column(column):
                orders = narrow_orders(orders, text)
                if len(orders) == 1:
                    break
            self._orders[column] = orders & {self._remembered_for(column)} or orders  # the file's own proof wins
        return self._orders[column]

    def _whole_column(self, column: int) -> Iterator[pa.Array]:
        for chunk in self.grid.chunks(GridRequest([column])):
            yield typed_text(chunk.columns[column])
