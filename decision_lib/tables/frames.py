"""A pandas frame as a table, and a Polars or Arrow table as such a frame."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyarrow as pa

from decision_lib.core.arrays import Array, Ints
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.spec.data import Source
from decision_lib.tables.as_stored import StoredReading, respelled
from decision_lib.tables.batch import Batch, Wanted
from decision_lib.tables.cells import from_python
from decision_lib.tables.dates import signs_of_swapping, swapped_dates
from decision_lib.tables.grid import FIRST_LOOK_ROWS, Chunk, Grid, GridRequest, one_array
from decision_lib.tables.headers import find_columns, header_key
from decision_lib.tables.partition import GridPartition
from decision_lib.tables.reading import Reading

if TYPE_CHECKING:
    import pandas as pd

NO_SETTINGS = Source.model_construct()


def is_frame(table: object) -> bool:
    """Return whether `as_pandas` takes it."""
    return _is_pandas(table) or _is_polars(table) or isinstance(table, pa.Table | pa.RecordBatch)


def as_pandas(table: Any, origin: str = "the frame") -> pd.DataFrame:
    """Return a pandas frame as it is, and a Polars or Arrow table as one whose columns keep their Arrow types.

    NumPy's types would round a long id beside an empty cell.

    >>> as_pandas(pa.table({"id": [2**62 + 1, None]}))["id"].tolist()
    [4611686018427387905, <NA>]
    """
    import pandas as pd

    if not is_frame(table):
        raise InputError(
            f"{origin}: expected a pandas DataFrame, a Polars frame or an Arrow table, and got {type(table).__name__}."
            "\nMake one with named columns, as `pandas.DataFrame(…)` does."
        )
    if _is_polars(table):
        table = (table.collect() if hasattr(table, "collect") else table).to_arrow()
    if not _is_pandas(table):
        fields = [field.with_type(_without_views(field.type)) for field in table.schema]
        table = table.cast(pa.schema(fields, table.schema.metadata)).to_pandas(types_mapper=pd.ArrowDtype)
    return cast(pd.DataFrame, table)


def _is_pandas(table: Any) -> bool:
    return hasattr(table, "iloc") and getattr(table, "ndim", None) == 2


def _is_polars(table: object) -> bool:
    """By name, since Polars need not be installed."""
    kinds = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(table).__mro__}
    return bool(kinds & {("polars", "DataFrame"), ("polars", "LazyFrame")})


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Few of Arrow's functions take text that is laid out as views."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind


def read_frame(frame: pd.DataFrame, wanted: Wanted, *, as_stored: bool = False) -> Batch:
    """Return all rows of a frame at once. Number columns of float64 are read-only views of it."""
    grid = FrameGrid(frame, "the frame")
    found = find_columns(wanted.names, grid.headers, grid.origin, wanted.optional)
    chunk = Chunk(grid.rows_from(0, len(frame)), {column: grid.array(grid.series(column)) for column in found.values()})
    return (StoredReading if as_stored else Reading)(grid, NO_SETTINGS).batch(chunk, wanted, found)


class FrameGrid(Grid):
    """The frame's columns, and then those levels of its index that have a name of their own."""

    def __init__(self, frame: pd.DataFrame, origin: str) -> None:
        frame = as_pandas(frame, origin)
        self.frame, self.origin = frame, origin
        self._names = frame.columns.tolist()
        own = tuple(map(str, self._names))
        named = {level: str(name) for level, name in enumerate(frame.index.names) if name is not None}
        self._levels = [level for level, name in named.items() if header_key(name) not in map(header_key, own)]
        self.headers = (*own, *(named[level] for level in self._levels))

    def series(self, column: int) -> pd.Series[Any]:
        if column >= len(self._names):
            return self.frame.index.get_level_values(self._levels[column - len(self._names)]).to_series()
        by_name = self.frame[self._names[column]]  # much quicker than by position
        return by_name if by_name.ndim == 1 else self.frame.iloc[:, column]

    def array(self, series: pd.Series[Any]) -> pa.Array:
        typed = self._typed(series)
        return from_python(_objects(series)) if typed is None else typed

    def stored_spellings(self, column: int, positions: Ints | slice) -> pa.Array | None:
        series = self.series(column)
        if self._typed(series.iloc[:1]) is not None:
            return None
        spelled = respelled(_objects(series.iloc[positions]))
        return None if spelled is None else from_python(spelled)

    def _typed(self, series: pd.Series[Any]) -> pa.Array | None:
        dtype = series.dtype
        if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
            usual = dtype.newbyteorder("=") if dtype.itemsize <= 8 else np.float64
            return pa.array(series.to_numpy().astype(usual, copy=False))
        if dtype.name.startswith("Sparse"):
            return self._typed(series.sparse.to_dense())  # type: ignore[attr-defined]
        if not _holds_objects(series):
            with suppress(pa.ArrowException, TypeError):  # such as categories of several types
                return one_array(pa.array(series.array))
        return None

    def chunks(self, request: GridRequest) -> Iterator[Chunk]:
        for start in range(0, len(self.frame), request.batch_rows):
            count = min(request.batch_rows, len(self.frame) - start)
            yield Chunk(self.rows_from(start, count), self._slice(request.columns, start, count))

    def first_look(self, columns: Sequence[int], rows: int = FIRST_LOOK_ROWS) -> Mapping[int, pa.Array]:
        return self._slice(columns, 0, rows)

    def _slice(self, columns: Sequence[int], start: int, count: int) -> dict[int, pa.Array]:
        return {column: self.array(self.series(column).iloc[start : start + count]) for column in columns}

    def check_dates(self, column: int) -> None:
        """pandas.read_excel keeps each cell's own type."""
        if _holds_objects(series := self.series(column)):
            dates, texts = signs_of_swapping(cells := series.tolist())
            if len(dates) and len(texts):
                raise swapped_dates(self.origin, texts[0] + 1, self.headers[column], cells[texts[0]])

    def how_read(self) -> list[str]:
        return ["a data frame"]


def _objects(series: pd.Series[Any]) -> list[Any]:
    cells: list[Any] = np.where(series.isna(), None, series.to_numpy(dtype=object)).tolist()  # type: ignore[call-overload]
    return cells


def _holds_objects(series: pd.Series[Any]) -> bool:
    return isinstance(series.dtype, np.dtype) and series.dtype.kind in "OS"


@dataclass(frozen=True, eq=False)
class FramePartition(GridPartition):
    frame: pd.DataFrame = field(repr=False)

    @property
    def identity(self) -> str:
        return f"frame:{self._sha256}"

    def grid(self) -> Grid:
        return FrameGrid(self.frame, self.name)

    def fingerprint(self) -> tuple[str, None]:
        return self._sha256, None

    def check_unchanged(self) -> None:
        """Nothing else runs while its owner waits for the audit."""

    @cached_property
    def _sha256(self) -> str:
        grid, digest = FrameGrid(self.frame, self.name), hashlib.sha256()
        for column, name in enumerate(grid.headers):
            digest.update(f"{name}\0".encode())
            digest.update(_hashes(grid.series(column)).data)
        return digest.hexdigest()


def _hashes(series: pd.Series[Any]) -> Array:
    import pandas as pd

    with suppress(TypeError, ValueError, NotImplementedError):  # pandas cannot hash every type that it can hold
        hashable = series.astype(str) if series.dtype == np.dtype(object) else series
        return pd.util.hash_pandas_object(hashable, index=False).to_numpy()
    cells = pa.array(series.array).to_pylist() if isinstance(series.dtype, pd.ArrowDtype) else series
    return np.asarray(pd.util.hash_array(np.array([str(cell) for cell in cells], object)))
