"""Cells as numbers: decimal commas, grouped thousands, percent signs, and the spellings of "empty"."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_lib.core.arrays import Floats, Mask
from decision_lib.core.prose import quoted
from decision_lib.tables.bad_rows import Fault
from decision_lib.tables.cells import (
    MIXED,
    RawCells,
    as_mask,
    decoded,
    is_narrow,
    is_number,
    is_text,
    stripped,
    typed_text,
)
from decision_lib.tables.narrow import shortest_decimals

EMPTY_WORDS = ("nan", "na", "n/a", "#n/a", "null", "\\n")
_SPACES = " \u00a0\u202f\u2009"
_AMOUNT_SIGN = re.compile(r"[$¢-¥₠-₿]|^\(.*\)$")
_MARK_NAMES = {".": "point", ",": "comma"}


def _pattern(mark: str | None, *, thousands: bool) -> str:
    """Return what a number looks like under one decimal mark; `thousands` lets the other mark group its digits."""
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{_SPACES}'’]\d{{3}})+"
    if mark and thousands:
        other = "," if mark == "." else r"\."
        whole += rf"|[1-9]\d{{0,2}}(?:{other}\d{{2,3}})*{other}\d{{3}}"  # in India, 12,34,567
    digits = rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)" if mark else f"(?:{whole})"
    return rf"^[-+−]?{digits}(?:[eE][-+]?\d+|[{_SPACES}]?%)?$"


_UNDER = {mark: _pattern(mark, thousands=True) for mark in ".,"}
_ANY_NUMBER = "|".join(_UNDER.values())
looks_like_number = re.compile(_ANY_NUMBER, re.ASCII).match


@dataclass(frozen=True)
class DecimalMark:
    mark: str | None
    certain: bool = False  # set or shown, not assumed: only then does the other mark group thousands


def marks_shown(text: pa.Array) -> list[str]:
    """Return the decimal marks that some cell proves, the earliest first.

    >>> marks_shown(pa.array(["12", "1,234", "0,5"])), marks_shown(pa.array(["1,234"]))
    ([','], [])
    """
    point, comma = (as_mask(pc.match_substring_regex(text, _UNDER[mark])) for mark in ".,")
    proofs = {".": point & ~comma, ",": comma & ~point}
    return sorted((mark for mark in proofs if proofs[mark].any()), key=lambda mark: int(np.argmax(proofs[mark])))


def numeric(text: pa.Array) -> Mask:
    """Return which cells are a number under some decimal mark."""
    return as_mask(pc.match_substring_regex(text, _ANY_NUMBER + "|^(?i:true|false)$"))


def meaning_empty(text: pa.Array, missing: Sequence[str]) -> Mask:
    words = pa.array([*EMPTY_WORDS, *(word.strip().lower() for word in missing)], text.type)
    return as_mask(pc.or_kleene(text.is_null(), pc.is_in(pc.utf8_lower(text), words)))


def read_numbers(
    cells: RawCells, decimal: Callable[[], DecimalMark], missing: Sequence[str], logarithm: bool = False
) -> Floats:
    """Return numbers, finite but for a `logarithm`, and NaN for an empty cell. `decimal` is asked only for a mark."""
    values = decoded(cells.values)
    numbers = as_floats(values) if is_number(values.type) else _from_cells(cells, values, decimal, missing)
    for code in numbers_among(missing):
        numbers = np.where(numbers == _as_held(code, values.type), np.nan, numbers)
    infinite = np.isinf(numbers)
    if infinite.any() and not logarithm:
        raise cells.refusal(
            infinite, "is not a finite number", "Correct the cell, or leave it empty.", fault="not_finite"
        )
    return numbers


def numbers_among(words: Sequence[str]) -> list[float]:
    numbers = []
    for word in words:
        with suppress(ValueError):
            numbers.append(float(word))
    return numbers


def _as_held(code: float, kind: pa.DataType) -> float:
    """A code may have more digits than the column does: in float32, -999999999 comes back as -1e9."""
    if not is_narrow(kind):
        return code
    with np.errstate(over="ignore"):
        return float(shortest_decimals(np.array([code], kind.to_pandas_dtype()))[0])


def as_floats(values: pa.Array) -> Floats:
    """Return cells of a number type as the numbers that they mean."""
    if pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    numbers = values.to_numpy(zero_copy_only=False)
    return shortest_decimals(numbers) if is_narrow(values.type) else np.asarray(numbers, np.float64)


def _from_cells(
    cells: RawCells, values: pa.Array, decimal: Callable[[], DecimalMark], missing: Sequence[str]
) -> Floats:
    if values.type == MIXED:
        stored = as_floats(values.flatten()[1])
        return np.where(np.isnan(stored), _from_text(cells, typed_text(values), decimal, missing), stored)
    if pa.types.is_duration(values.type):
        return np.asarray(values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pa.types.is_decimal(values.type):  # through text, which rounds as a CSV file's number does
        return as_floats(values.cast(pa.string()).cast(pa.float64()))
    return _from_text(cells, stripped(values) if is_text(values.type) else cells.text(), decimal, missing)


def _from_text(cells: RawCells, text: pa.Array, decimal: Callable[[], DecimalMark], missing: Sequence[str]) -> Floats:
    empty = meaning_empty(text, missing)
    text = pc.if_else(empty, pa.scalar(None, text.type), text) if empty.any() else text
    points, commas = (pc.match_substring(text, mark).true_count for mark in ".,")
    settled = decimal() if points or commas else DecimalMark(None)
    if not (commas and settled.mark != ",") and not (points and settled.mark != "."):
        with suppress(pa.ArrowInvalid):
            return as_floats((pc.replace_substring(text, ",", ".") if commas else text).cast(pa.float64()))
    text = pc.replace_substring_regex(pc.replace_substring_regex(text, "^(?i:true)$", "1"), "^(?i:false)$", "0")
    wrong = ~empty & ~as_mask(pc.match_substring_regex(text, _pattern(settled.mark, thousands=settled.certain)))
    if wrong.any():
        # Where a mark is in doubt, so is the whole column.
        fault: Fault | None = None if (wrong & numeric(text)).any() else "not_a_number"
        raise cells.refusal(wrong, *_complaint(cells, text, wrong, settled), fault=fault)
    return as_floats(_plain(text, settled.mark).cast(pa.float64()))


def _plain(text: pa.Array, mark: str | None) -> pa.Array:
    text = pc.replace_substring_regex(text, f"[{_SPACES}'’+{'.' if mark == ',' else ','}]", "")
    for written, plain in ((",", "."), ("−", "-"), ("%", "e-2")):  # 7e-2 is exactly 0.07, which 7 * 0.01 is not
        text = pc.replace_substring(text, written, plain)
    return text


def _complaint(cells: RawCells, text: pa.Array, wrong: Mask, settled: DecimalMark) -> tuple[str, str]:
    first = int(np.argmax(wrong))
    value = text[first].as_py()
    if looks_like_number(value) and settled.mark and settled.certain:
        return (
            f"does not fit the decimal {_MARK_NAMES[settled.mark]} that this column is read with",
            'Write all of its numbers one way, or correct `decimal` (`"."` or `","`) for this source.',
        )
    if looks_like_number(value):
        return (
            "is ambiguous: its mark may be a decimal mark or group thousands",
            'Say which is the decimal mark: write `decimal: "."` or `decimal: ","` for this source.',
        )
    with suppress(ValueError):
        if math.isinf(float(value)):
            return "is not a finite number", "Correct the cell, or leave it empty."
    if _AMOUNT_SIGN.search(value) and re.search(r"\d", value):
        mend = "Write it as a plain number, such as -1234.5, with no currency, unit or brackets."
    elif re.search(r"\d", value) and not value.startswith("#"):  # such as 12 kg or SW1A 1AA, which are not missing
        mend = (
            "If the column holds codes, such as postcodes, list it under `columns.features` as "
            f"`{{column: {quoted(cells.header)}, categorical: true}}`. If it holds amounts, write bare numbers."
        )
    else:
        mend = f"Correct the cell or, if it means no value, write `missing: [{quoted(value)}]` for this source."
    if cells.rows.first_row > 1 and (cells.rows.position[first] == 0 or value == cells.header):
        mend += f" If the row holds units or headers, write `skip_rows: [{cells.rows.row_number(first)}]`."
    return "is not a number", mend
