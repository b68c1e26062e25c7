"""One sheet of an Excel or OpenDocument workbook, which is read whole."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from decision_lib.core.arrays import Ints, Mask
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted, quoted_list
from decision_lib.spec.data import Source
from decision_lib.tables.cells import RawCells, as_text, from_python, spell
from decision_lib.tables.dates import signs_of_swapping, swapped_dates
from decision_lib.tables.files import File
from decision_lib.tables.formats.layout import LAST_ROWS, CellBlock, Row, SheetGrid
from decision_lib.tables.formats.workbook_archive import MAX_BYTES, WorkbookArchive, check_cells, too_large
from decision_lib.tables.grid import BATCH_ROWS, FIRST_LOOK_ROWS, Chunk, GridRequest
from decision_lib.tables.headers import header_key


@dataclass(frozen=True)
class _Sheet:
    """A sheet as it is kept between passes: Python's own cells take ten times the memory."""

    name: str
    top: Sequence[Row]
    last_rows: Sequence[Row]
    empty: Mask
    columns: Sequence[pa.Array]
    signs_of_swapping: Sequence[tuple[Ints, Ints]]  # by column
    never_calculated: Mapping[int, Sequence[int]]  # by column, the rows from 0


class WorkbookGrid(SheetGrid):
    usual_decimal = None  # of cells that hold a number as text

    def __init__(self, file: File, source: Source) -> None:
        self.origin = file.name
        self._sheet = _load(file, source.sheet, FIRST_LOOK_ROWS + (source.header_row or 0))
        self.settle_header(self._sheet.top, source)

    def blocks(self, request: GridRequest) -> Iterator[CellBlock]:
        sheet = self._sheet
        for start in range(self.header_row, len(sheet.empty), BATCH_ROWS):
            rows = slice(start, start + BATCH_ROWS)
            filled = int((~sheet.empty[self.header_row :]).sum())
            last_rows = sheet.last_rows[-filled:] if filled and rows.stop >= len(sheet.empty) else ()
            yield CellBlock(
                {column: sheet.columns[column][rows] for column in request.columns}, sheet.empty[rows], last_rows
            )

    def chunks(self, request: GridRequest) -> Iterator[Chunk]:
        for chunk in super().chunks(request):
            for column in self._sheet.never_calculated.keys() & request.columns:
                rows = chunk.rows.position + self.header_row + (0 if (gaps := chunk.rows.passed_over) is None else gaps)
                if (wrong := np.isin(rows, self._sheet.never_calculated[column])).any():
                    raise RawCells(chunk.columns[column], self.headers[column], chunk.rows).refusal(
                        wrong,
                        "is a formula that was never calculated",
                        "Open the workbook, have it recalculate all formulas, and save it; or write values instead.",
                    )
            yield chunk

    @cached_property
    def _data_rows(self) -> Ints:
        """The sheet's rows, from 0, below the header."""
        numbers = np.flatnonzero(~self._sheet.empty) + 1
        return numbers[(numbers > self.header_row) & ~np.isin(numbers, self._skipped)] - 1

    def first_look(self, columns: Sequence[int], rows: int = FIRST_LOOK_ROWS) -> Mapping[int, pa.Array]:
        return {column: self._sheet.columns[column].take(self._data_rows[:rows]) for column in columns}

    def check_dates(self, column: int) -> None:
        dates, texts = (np.intersect1d(rows, self._data_rows) for rows in self._sheet.signs_of_swapping[column])
        if len(dates) and len(texts):
            text = as_text(self._sheet.columns[column])[texts[0]].as_py()
            raise swapped_dates(self.origin, texts[0] + 1, self.headers[column], text)

    def how_read(self) -> list[str]:
        return [f"a workbook, sheet {quoted(self._sheet.name)}", f"header in row {self.header_row}"]


@lru_cache(maxsize=4)
def _load(file: File, setting: str | None, top_rows: int) -> _Sheet:
    with file.unpacked() as stream:
        if (file.size or 0) > MAX_BYTES or len(content := stream.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise too_large(file.name, f"is larger than {MAX_BYTES // 10**6} MB")
        archive = WorkbookArchive(content, file.name)
        try:
            sheet = _choose(CalamineWorkbook.from_filelike(io.BytesIO(content)), archive, setting)
        except PasswordError:
            raise InputError(f"{file.name}: this workbook has a password.\nSave a copy without one.") from None
        formulas = archive.never_calculated(sheet.name)
        rows = _rows_of(sheet, archive.errors(sheet.name) | formulas, file.name)
    never_calculated: dict[int, list[int]] = {}
    for row, column in formulas:
        never_calculated.setdefault(column, []).append(row)
    empty = np.array([all(cell is None for cell in row) for row in rows], bool)
    filled = np.flatnonzero(~empty)
    rows = rows[: filled.max(initial=-1) + 1]
    return _Sheet(
        sheet.name,
        [_spelled(row) for row in islice(rows, top_rows)],
        [_spelled(rows[index]) for index in filled[-LAST_ROWS:]],
        empty[: len(rows)],
        [from_python(cells) for cells in zip(*rows, strict=True)],
        [signs_of_swapping(cells) for cells in zip(*rows, strict=True)],
        never_calculated,
    )


def _choose(book: CalamineWorkbook, archive: WorkbookArchive, setting: str | None) -> CalamineSheet:
    def load(name: str) -> CalamineSheet:
        archive.check_extent(name)
        return book.get_sheet_by_name(name)

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if setting is not None:
        for name in sorted(names, key=lambda name: name != setting):
            if header_key(name) == header_key(setting):
                return load(name)
        raise InputError(
            f"{archive.origin}: there is no sheet {quoted(setting)}.\nIts sheets are {quoted_list(names)}."
        )
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    used = list(islice((sheet for sheet in map(load, visible) if sheet.end is not None), 2))
    if len(used) > 1:
        raise InputError(
            f"{archive.origin}: several of its sheets hold cells. They are {quoted_list(visible)}.\n"
            f"Name one for this source, such as `sheet: {quoted(used[0].name)}`."
        )
    if not used:
        raise InputError(f"{archive.origin}: the workbook is empty.\nExport it again.")
    return used[0]


def _rows_of(sheet: CalamineSheet, without_value: Mapping[tuple[int, int], str], origin: str) -> list[list[Any]]:
    """Return the cells from A1 on as the sheet shows them, None for empty."""
    last_row, last_column = sheet.end or (0, 0)
    check_cells(last_row + 1, last_column + 1, origin)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for cells in rows:
        cells[:] = [cell if type(cell) is not str or cell.strip() else None for cell in cells]
    for (row, column), text in without_value.items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = text
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        for cells in rows[first + 1 : last + 1] if column <= last_column else ():
            if any(cell is not None for cell in cells):
                cells[column] = rows[first][column]  # a merged cell counts for each row beside it
    return rows


def _spelled(row: Sequence[Any]) -> Row:
    return [(spell(cell) or "").strip() for cell in row]
