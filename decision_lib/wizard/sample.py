"""The first rows of a table, with each column read as what it looks like."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from decision_lib.core.arrays import Floats
from decision_lib.core.cached import cached_property
from decision_lib.core.errors import InputError
from decision_lib.core.labels import label_key, tidy
from decision_lib.core.rounding import out_of_bounds
from decision_lib.tables import Batch, Table, Wanted
from decision_lib.tables.dates import days_named, fits_format
from decision_lib.tables.lists import looks_like_list
from decision_lib.tables.looks import FEW_LEVELS, FirstCells, look_like_dates, mostly
from decision_lib.tables.numbers import looks_like_number
from decision_lib.wizard import vocabulary
from decision_lib.wizard.apart import read_apart
from decision_lib.wizard.korean import in_english

_ENOUGH_ROWS = 50_000
_LONGEST_UNNAMED_LIST = 300  # characters; a longer one holds features
_LOOKS_LIKE_CODE = re.compile(r"0\d+")
_WORD = re.compile(r"[^\W\d_]+(?:\d+[^\W\d_]+)*")


@dataclass(frozen=True, eq=False)
class SampledColumn:
    name: str
    cells: "pd.Series[Any]"

    @cached_property
    def is_number(self) -> bool:
        return self.cells.dtype.kind == "f"

    @property
    def is_time(self) -> bool:
        return self.cells.dtype.kind == "M"

    @cached_property
    def is_list(self) -> bool:
        return self.cells.dtype == object and isinstance(next(iter(self.cells.dropna()), None), tuple)

    @cached_property
    def numbers(self) -> Floats:
        return self.cells.to_numpy(float)

    @cached_property
    def keys(self) -> "pd.Series[Any]":
        """Each cell's key as a label."""
        return self.cells.map({cell: label_key(str(cell)) for cell in self.cells.dropna().unique()})

    @cached_property
    def words(self) -> frozenset[str]:
        return _words_of(self.name)

    @cached_property
    def variety(self) -> int:
        """How many different cells there are."""
        return self.cells.nunique()

    @cached_property
    def levels(self) -> dict[str, str]:
        """The commonest spelling of each label by its key, the commonest label first."""
        levels: dict[str, str] = {}
        for cell in self.cells.value_counts().index:
            levels.setdefault(label_key(str(cell)), tidy(str(cell)))
        return levels

    @cached_property
    def holds_shares(self) -> bool:
        return self.is_number and not out_of_bounds(self.numbers, 0, 1).any()

    @cached_property
    def holds_per_cents(self) -> bool:
        within = self.is_number and not out_of_bounds(self.numbers / 100, 0, 1).any()
        return within and self.variety > 2 and bool(self.cells.max() > 50)

    @property
    def is_never_negative(self) -> bool:
        return not out_of_bounds(self.numbers, 0).any()

    @cached_property
    def holds_fractions(self) -> bool:
        return self.is_number and bool(np.any(self.numbers[np.isfinite(self.numbers)] % 1))


def _words_of(name: str) -> frozenset[str]:
    return frozenset(_WORD.findall(re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID$)", " ", in_english(name)).casefold()))


def sample_columns(table: Table) -> tuple[list[SampledColumn], list[InputError]]:
    """Return the columns that hold anything, in the table's order, and the errors of those that cannot be read."""
    if next(table.batches(Wanted()), None) is None:
        raise table.no_rows()
    columns, errors = read_apart(_by_looks(table), lambda wanted: _first_rows(table, wanted))
    by_name = {column.name: column for column in columns if column.variety}
    return [by_name[name] for name in dict.fromkeys(table.columns) if name in by_name], errors


def _by_looks(table: Table) -> Wanted:
    kinds: dict[str | None, tuple[str, ...]] = defaultdict(tuple)
    first = FirstCells(table)
    filled = {name: first.filled(cells) for name, cells in first.preview.items()}
    stated = _in_format(filled, table.partitions[0].source.date_format)
    for name, cells in filled.items():
        kinds["times" if name in stated else _kind(name, cells, first)] += (name,)
    numbers, lists = kinds["numbers"], kinds["lists"]
    return Wanted(numbers, (), kinds["text"], kinds["times"], lists=lists, logarithms=frozenset(numbers + lists))


def _in_format(filled: dict[str, list[str]], date_format: str | None) -> list[str]:
    """Return the columns that a stated format is meant for. Wages fit Excel's days too, so names settle a doubt."""
    fitting = [name for name, cells in filled.items() if date_format and cells and fits_format(cells, date_format)]
    return [
        name
        for name in fitting
        if len(fitting) == 1 or _words_of(name) & vocabulary.TIME or not mostly(looks_like_number, filled[name])
    ]


def _kind(name: str, cells: list[str], first: FirstCells) -> str | None:
    words = _words_of(name)
    from_the_model = words & vocabulary.FROM_THE_MODEL
    if any(map(_LOOKS_LIKE_CODE.fullmatch, cells)) or (words & vocabulary.POSTCODE and _no_fractions(cells)):
        return "text"
    if mostly(looks_like_number, cells):
        return "numbers"
    if mostly(looks_like_list, cells) and (from_the_model or len(set(cells)) > FEW_LEVELS):  # not age bands
        return "lists" if from_the_model or max(map(len, cells)) <= _LONGEST_UNNAMED_LIST else None
    is_time = mostly(days_named, cells) and (words & vocabulary.TIME or look_like_dates(first.of(name)))
    return "times" if is_time else "text"


def _no_fractions(cells: list[str]) -> bool:
    return not any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells)


def _first_rows(table: Table, wanted: Wanted) -> list[SampledColumn]:
    batches = []
    for batch in table.batches(wanted):
        batches.append(batch)
        if sum(map(len, batches)) >= _ENOUGH_ROWS:
            break
    rows = Batch.concatenate(batches)
    text = {name: cells.to_numpy(zero_copy_only=False) for name, cells in rows.identifiers.items()}
    lists = {name: [each and tuple(each) for each in cells.to_pylist()] for name, cells in rows.lists.items()}
    read: dict[str, Any] = {**rows.numbers, **rows.times, **text, **lists}
    return [SampledColumn(name, pd.Series(cells)) for name, cells in read.items()]
