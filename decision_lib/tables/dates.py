"""Cells as moments in UTC, from the usual spellings of a date."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from decision_lib.core.arrays import Array, Floats, Ints, Mask
from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted
from decision_lib.spec.data import Source
from decision_lib.tables.cells import RawCells, as_mask, decoded, is_time, map_distinct
from decision_lib.tables.numbers import meaning_empty

ORDERS = ("dmy", "mdy", "ymd")
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_PART = r"(\d+|[a-z]+)(?:st|nd|rd|th)?"
_DAY = re.compile(rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_PART}([-/., ]+){_PART}[-/., ]+(\d{{1,4}})\.?", re.A)
_COMPACT_DAY = re.compile(r"([12]\d{3})(?:(\d\d)(\d\d)|-(\d\d))", re.A)
_IN_NUMBERS = re.compile(r"\s*\d\d?([-/.])\d\d?\1(\d\d|\d{4})\b")
_SAS_DAY = re.compile(r"(\d\d?)([a-z]{3})(\d\d|\d{4})", re.A)
_CLOCK = r"(?:t|:|,? +)(?P<clock>\d{1,2}:\d\d(?::\d\d)?)"
_ANY_CLOCK = re.compile(rf"{_CLOCK}|(?<=\d{{4}}-\d\d-\d\d)[t ]\d\d$", re.A)  # ISO 8601 allows an hour alone
_MOMENT = (
    rf"^(?P<day>.*?)(?:{_CLOCK}"
    r"(?:[.,](?P<fraction>\d+))?"
    r"[ \x{202f}]?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?$"
)


class Count(NamedTuple):
    """Dates as a number of units since some day."""

    since: str
    microseconds: float  # in a unit
    least: float = -np.inf
    resolution: int = 1  # in microseconds

    def moments(self, numbers: Floats) -> Array:
        with np.errstate(over="ignore"):
            elapsed = np.rint(numbers * (self.microseconds / self.resolution)) * self.resolution
        elapsed[~((numbers >= self.least) & (np.abs(elapsed) < _MOST_MICROSECONDS))] = np.nan
        return np.asarray(np.datetime64(self.since, "us") + elapsed.astype("timedelta64[us]"))


_MOST_MICROSECONDS = 9e15  # 285 years; beyond that, the unit is another
_COUNTS = {
    "%s": Count("1970-01-01", 1e6),
    "epoch_ms": Count("1970-01-01", 1e3),
    "epoch_us": Count("1970-01-01", 1),
    "epoch_ns": Count("1970-01-01", 1e-3),
    "excel": Count("1899-12-30", 864e8, least=61, resolution=1000),  # Excel believes in 29 February 1900
    "sas_date": Count("1960-01-01", 864e8),
    "sas_datetime": Count("1960-01-01", 1e6),
}
_OTHER_ORDER = "has its day and month in another order than the dates above it"
_AMBIGUOUS = "is ambiguous: the order of day and month is not clear"


def read_times(
    cells: RawCells, orders: Callable[[], frozenset[str]], decimal_commas: Callable[[], bool], source: Source
) -> Array:
    """Return datetime64[us], NaT for an empty cell. `orders` is asked only where a date can be read two ways."""
    values = decoded(cells.values)
    if is_time(values.type):
        return _from_times(values)
    text, date_format = cells.text(), source.date_format
    if source.missing:
        text = pc.if_else(meaning_empty(text, source.missing), pa.scalar(None, text.type), text)
    if date_format is None:
        for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                text.drop_null()[:1].cast(iso)  # a cast is slow to fail on every cell
                return _from_times(text.cast(iso))
    moments = _by_format(text, date_format, decimal_commas) if date_format else _by_usual_spellings(text, orders)
    wrong = np.isnat(moments) & ~meaning_empty(text, ("nat",))
    if wrong.any():
        complaint, mend = _complaint(text, wrong, date_format, orders)
        in_doubt = complaint in (_OTHER_ORDER, _AMBIGUOUS)  # and with it the whole column
        raise cells.refusal(wrong, complaint, mend, fault=None if in_doubt else "not_a_date")
    return moments


def _from_times(values: pa.Array) -> Array:
    return np.asarray(values.to_numpy(zero_copy_only=False).astype("datetime64[us]", copy=False))


def _by_format(text: pa.Array, date_format: str, decimal_commas: Callable[[], bool]) -> Array:
    """Read by a format, and where that fails as ISO 8601, which is how a workbook's own dates arrive."""
    import pandas as pd

    cells = pd.Series(text.to_numpy(zero_copy_only=False))
    if count := _COUNTS.get(date_format.lower()):
        cells = cells.str.replace(",", ".") if pc.match_substring(text, ",").true_count and decimal_commas() else cells
        moments = count.moments(pd.to_numeric(cells, errors="coerce").to_numpy(float))
    else:
        try:
            if "%" not in date_format and date_format not in ("ISO8601", "mixed"):  # pandas' own two names
                raise ValueError(f'write one such as "%d/%m/%Y", or {" or ".join(_COUNTS)}')
            parsed = pd.to_datetime(cells, format=date_format, utc=True, errors="coerce")
        except (ValueError, re.error) as error:
            raise InputError(f"`date_format: {quoted(date_format)}` is not a format ({error}).") from None
        moments = parsed.dt.tz_localize(None).to_numpy().astype("datetime64[us]")
    iso = np.isnat(moments) & as_mask(pc.match_substring_regex(text, r"^\d{4}-\d\d-\d\d"))
    if iso.any() and not date_format.startswith("%Y-"):
        moments[iso] = _by_usual_spellings(text.filter(iso), frozenset)
    return moments


def _by_usual_spellings(text: pa.Array, orders: Callable[[], frozenset[str]]) -> Array:
    day, clock, fraction, half, offset = _parts(text)
    days = map_distinct(day, lambda spelling: _one_reading(spelling, orders), None, "datetime64[us]")
    clocks = map_distinct(pc.binary_join_element_wise(clock, half, " "), _seconds, None, "timedelta64[s]")
    offsets = map_distinct(offset, _offset_minutes, None, "timedelta64[m]")
    microseconds = pc.utf8_slice_codeunits(pc.utf8_rpad(fraction, 6, "0"), 0, 6).cast(pa.int64()).fill_null(0)
    return np.asarray(days + clocks - offsets + microseconds.to_numpy().astype("timedelta64[us]"))


def _parts(text: pa.Array) -> list[pa.Array]:
    return list(pc.extract_regex(pc.utf8_lower(text), _MOMENT).flatten())


def _seconds(clock_and_half: str) -> int | None:
    clock, half = clock_and_half.split(" ")
    hour, minute, second = [*map(int, (clock or "0").split(":")), 0, 0][:3]
    if hour > (12 if half else 23) or minute > 59 or second > 59:
        return None
    hour = hour % 12 + 12 * (half == "pm") if half else hour
    return 3600 * hour + 60 * minute + second


def _offset_minutes(offset: str) -> int:
    digits = offset[1:].replace(":", "").ljust(4, "0")
    return (-1 if offset.startswith("-") else 1) * (60 * int(digits[:2]) + int(digits[2:]))


def _one_reading(day: str, orders: Callable[[], frozenset[str]]) -> date | None:
    possible = readings(day)
    if _depends_on_order(day):
        # Dates with dots put the day first wherever they are usual.
        allowed = {"dmy"} if "." in day and "dmy" in orders() else orders()
        possible = {order: value for order, value in possible.items() if order in allowed}
    dates = set(possible.values())
    return dates.pop() if len(dates) == 1 else None


def _depends_on_order(day: str) -> bool:
    return re.fullmatch(r"\d\d?[-/., ]+\d\d?[-/., ]+\d+\.?", day) is not None


def readings(day: str) -> dict[str, date]:
    """Return the date that a spelling means under each order of day, month and year that fits it.

    >>> sorted(readings("03/04/2025")), sorted(readings("3/14/25")), readings("4 mar 2025")
    (['dmy', 'mdy'], ['mdy'], {'dmy': datetime.date(2025, 3, 4)})
    """
    if compact := _COMPACT_DAY.fullmatch(day):
        day = f"{compact[1]}-{compact[2] or compact[4]}-{compact[3] or 1}"
    if sas := _SAS_DAY.fullmatch(day):
        day = "-".join(sas.groups())
    found = _DAY.fullmatch(day)
    if not found:
        return {}
    parts = found[1], found[3], found[4]
    dates = {order: _date(*(parts[order.index(part)] for part in "ymd")) for order in ORDERS}
    if parts[1] in _MONTHS and dates["dmy"]:  # 04-Mar-25, as spreadsheets write it
        del dates["ymd"]
    return {order: value for order, value in dates.items() if value}


def days_named(cell: str) -> dict[str, date]:
    """Return the readings of a cell's day, whatever follows its clock."""
    return readings(_ANY_CLOCK.split(cell.strip().lower(), maxsplit=1)[0])


def fits_format(cells: Sequence[str], date_format: str) -> bool:
    """Return whether most cells are dates of these decades under a format. Nearly any number is a date of some age."""
    moments = _by_format(pa.array(cells, pa.string()), date_format, lambda: True)
    return 2 * int(_of_these_decades(moments).sum()) > len(cells)


def _of_these_decades(moments: Array) -> Mask:
    return np.asarray((moments >= np.datetime64("1980")) & (moments < np.datetime64("2100")))


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # as POSIX has it
        return date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return None


def narrow_orders(orders: frozenset[str], text: pa.Array) -> frozenset[str]:
    """Return the orders that these cells leave possible. The earliest proof counts, and a later misfit is refused."""
    for day in _parts(pc.unique(text.drop_null()))[0].drop_null().unique().to_pylist():
        if _depends_on_order(day):
            orders = orders.intersection(readings(day)) or orders
    return orders


def _complaint(
    text: pa.Array, wrong: Mask, date_format: str | None, orders: Callable[[], frozenset[str]]
) -> tuple[str, str]:
    counts = _counts_that_fit(text[int(np.argmax(wrong))].as_py())
    if date_format:
        return f"does not fit `date_format: {quoted(date_format)}`", counts or "Correct the cell or the format."
    if counts:
        return "is not a date", counts
    day, clock, _, half, _ = (part[0].as_py() or "" for part in _parts(text.slice(int(np.argmax(wrong)), 1)))
    possible = readings(day)
    if not possible or _one_reading(day, orders):
        return "is not a date", 'Correct the cell, or say how dates are written, such as `date_format: "%d/%m/%Y"`.'
    if not orders().intersection(possible):
        return _OTHER_ORDER, "Write all dates one way."
    formats = [f'`date_format: "{_format(order, day, clock, half)}"`' for order in ORDERS if order in possible]
    return _AMBIGUOUS, f"Write {' or '.join(formats)} for this source."


def _counts_that_fit(cell: str) -> str | None:
    """Return the advice for a bare number: the formats under which it is a date of these decades."""
    if not re.fullmatch(r"\d+([.,]\d+)?", cell, re.A):
        return None
    number = np.array([float(cell.replace(",", "."))])
    days = {name: count.moments(number)[0].astype("datetime64[D]") for name, count in _COUNTS.items()}
    ways = [f"`date_format: {quoted(name)}` if it is {day}" for name, day in days.items() if _of_these_decades(day)]
    return f"Correct the cell, or write {', or '.join(ways)}." if ways else None


def signs_of_swapping(cells: Sequence[Any]) -> tuple[Ints, Ints]:
    """Return the places of the dates that could be read with day and month swapped, and of text such as 13/03/2025.

    A spreadsheet that expects the other order swaps the dates that it can, and leaves the rest as text.
    """
    dates = [n for n, cell in enumerate(cells) if isinstance(cell, date) and cell.month != cell.day <= 12]
    texts = [n for n, cell in enumerate(cells) if isinstance(cell, str) and _IN_NUMBERS.match(cell)] if dates else []
    return np.array(dates, int), np.array(texts, int)


def swapped_dates(origin: str, row: int, header: str, text: str) -> InputError:
    return InputError(
        f'{origin}, row {row}, column "{header}": {quoted(text)} is text among date cells, so a spreadsheet has '
        "probably swapped the day and month of those.\n"
        "Audit the file that was imported into it; or import that again, with this column as text."
    )


def _format(order: str, day: str, clock: str, half: str) -> str:
    codes = {"d": "%d", "m": "%m", "y": "%Y" if re.search(r"\d{4}", day) else "%y"}
    separator = re.split(r"\d+", day)[1]
    time = ":".join(["%I" if half else "%H", "%M", "%S"][: clock.count(":") + 1]) if clock else ""
    return " ".join(filter(None, [separator.join(codes[part] for part in order), time, "%p" if half else ""]))
