"""Which period each row is in."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np

from decision_lib.core.arrays import Array, Floats
from decision_lib.tables.groups import GroupCodes

Length: TypeAlias = Literal["day", "week", "month", "quarter", "year"]
Span: TypeAlias = tuple[np.datetime64, np.datetime64]

# Each length, and the most days that it serves for.
TREND: dict[Length, float] = {"day": 31, "week": 26 * 7, "month": 3 * 366, "quarter": 10 * 366, "year": np.inf}
CLUSTERS: dict[Length, float] = {"day": 92, "week": 2 * 366, "month": np.inf}

STRAYS = 0.01  # of the rows, at either end


def rows_by_day(times: Array) -> dict[int, int]:
    days = times.astype("M8[D]").view(np.int64)
    first = days.min()
    rows = np.bincount(days - first)
    return {int(first + day): rows[day] for day in np.flatnonzero(rows)}


def busy_days(rows: Mapping[int, Floats]) -> int:
    """Return the days from the first row to the last, but for a few whose dates may be mistyped.

    >>> busy_days({0: 1, 3650: 500, 3680: 500})
    30
    """
    days = sorted(rows) or [0]
    so_far = np.cumsum([rows.get(day, 0) for day in days])
    first, last = np.searchsorted(so_far, so_far[-1] * np.array([STRAYS, 1 - STRAYS]))
    return int(days[last] - days[first])


def length_for(days: float, up_to_days: Mapping[Length, float]) -> Length:
    return next(length for length, most in up_to_days.items() if days <= most)


def periods_of(times: Array, span: Span, length: Length) -> GroupCodes:
    """A period's key is its first day. The rows without a time come first, under an empty key."""
    starts = np.unique(period_starts(np.arange(span[0].astype("M8[D]"), span[1].astype("M8[D]") + 1), length))
    later = np.searchsorted(starts.astype(times.dtype).view(np.int64), times.view(np.int64), "right")  # NaT is least
    return GroupCodes(later, ("", *map(str, starts)))


def period_starts(days: Array, length: Length) -> Array:
    """
    >>> [str(period_starts(np.datetime64("2025-08-14"), length)) for length in ("week", "quarter")]
    ['2025-08-11', '2025-07-01']
    """
    if length == "week":
        return np.asarray(days - (days.astype(int) + 3) % 7)  # 1970 began on a Thursday
    starts = days.astype({"day": "M8[D]", "year": "M8[Y]"}.get(length, "M8[M]"))
    return np.asarray(starts - starts.astype(int) % (3 if length == "quarter" else 1)).astype("M8[D]")
