"""A file as a partition, with the columns that folders such as year=2025, or its own notes, add to it."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from decision_lib.core.arrays import Ints
from decision_lib.core.credentials import bare_url, is_url
from decision_lib.tables.batch import Batch, Wanted
from decision_lib.tables.files import File, sha256_of
from decision_lib.tables.formats import open_grid
from decision_lib.tables.grid import FIRST_LOOK_ROWS, Chunk, Grid, GridRequest
from decision_lib.tables.headers import header_key
from decision_lib.tables.partition import GridPartition

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_WORTH_A_THREAD_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class FilePartition(GridPartition):
    file: File

    @property
    def identity(self) -> str:
        place = bare_url(self.location) if is_url(self.location) else os.path.realpath(self.location)
        if is_url(place) and place != self.location:  # a user or a query may choose other rows, or be a mere key
            place += f" {sha256_of(self.file)}"
        return place + (f"#{header_key(self.source.sheet)}" if self.source.sheet else "")

    @property
    def location(self) -> str:
        return self.file.location

    def grid(self) -> Grid:
        self.file.check_unchanged()
        grid = open_grid(self.file, self.source)
        own = set(map(header_key, grid.headers))
        implied: dict[str, str | range | None] = {**self._folder_values(), **grid.counters}
        added = {name: value for name, value in implied.items() if header_key(name) not in own}
        return WithImpliedColumns(grid, added) if added else grid

    def _folder_values(self) -> dict[str, str | None]:
        """Read the folders within the source, and those right above it that are of the same form."""
        folders = bare_url(self.location).replace("\\", "/").split("/")[:-1]
        start = len(folders) - self.file.name.count("/")
        while start > 0 and "=" in folders[start - 1]:
            start -= 1
        pairs = [folder.split("=", 1) for folder in folders[start:] if "=" in folder]
        return {unquote(name): None if value == _NO_VALUE else unquote(value) for name, value in pairs}

    def batches(self, wanted: Wanted) -> Iterator[Batch]:
        batches = super().batches(wanted)
        yield from _read_ahead(batches) if (self.file.size or 0) > _WORTH_A_THREAD_BYTES else batches
        self.file.check_unchanged()

    def fingerprint(self) -> tuple[str, int | None]:
        return sha256_of(self.file), self.file.size

    def check_unchanged(self) -> None:
        self.file.check_unchanged()


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read the next batch while the caller works on this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, batches, None)
            yield batch


class WithImpliedColumns(Grid):
    """Adds a folder's value for all rows, or a counter."""

    def __init__(self, inner: Grid, values: Mapping[str, str | range | None]) -> None:
        self._inner = inner
        self._values = dict(enumerate(values.values(), len(inner.headers)))
        self.origin, self.headers = inner.origin, (*inner.headers, *values)
        self.usual_decimal, self.holds_only_text = inner.usual_decimal, inner.holds_only_text
        self.header_advice, self.typed_numbers = inner.header_advice, inner.typed_numbers

    def chunks(self, request: GridRequest) -> Iterator[Chunk]:
        for column, may_pass in request.may_pass:
            if column in self._values and not self._may_pass(column, may_pass):
                return
        own = [column for column in request.columns if column not in self._values]
        tests = [test for test in request.may_pass if test[0] not in self._values]
        for chunk in self._inner.chunks(replace(request, columns=own, may_pass=tests)):
            yield Chunk(chunk.rows, {**chunk.columns, **self._implied(request.columns, chunk.rows.position)})

    def _may_pass(self, column: int, may_pass: Callable[[pa.Array], bool]) -> bool:
        value = self._values[column]
        if isinstance(value, range):
            return True
        if not value:
            return False
        if re.fullmatch(r"0|[1-9]\d{0,17}", value):
            return may_pass(pa.array([int(value)] * 2))
        return may_pass(pa.array([value] * 2))

    def first_look(self, columns: Sequence[int], rows: int = FIRST_LOOK_ROWS) -> Mapping[int, pa.Array]:
        own = self._inner.first_look([column for column in columns if column not in self._values] or [0], rows)
        both = {**own, **self._implied(columns, np.arange(len(next(iter(own.values())))))}
        return {column: both[column] for column in columns}

    def _implied(self, columns: Sequence[int], positions: Ints) -> dict[int, pa.Array]:
        def cells(value: str | range | None) -> pa.Array:
            if isinstance(value, range):
                return pa.array(value.start + value.step * positions)
            return pa.DictionaryArray.from_arrays(np.zeros(len(positions), np.int32), pa.array([value or ""]))

        return {column: cells(self._values[column]) for column in columns if column in self._values}

    def check_dates(self, column: int) -> None:
        if column not in self._values:
            self._inner.check_dates(column)

    def how_read(self) -> list[str]:
        names = ", ".join(
            self.headers[column] for column, value in self._values.items() if not isinstance(value, range)
        )
        return [*self._inner.how_read(), *[f"from folder names: {names}"] * bool(names)]
