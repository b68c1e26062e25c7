"""Which period each row is in."""

from collections.abc import Mapping
from typing import Literal, TypeAlias

import numpy as np

from decision_lib.core.arrays import Array
from decision_lib.tables.groups import GroupCodes

Length: TypeAlias = Literal["day", "week", "month", "quarter", "year"]
Span: TypeAlias = tuple[np.datetime64, np.datetime64]

# Each length, and the most days that it serves for.
TREND: dict[Length, float] = {"day": 31, "week": 26 * 7, "month": 3 * 366, "quarter": 10 * 366, "year": np.inf}
CLUSTERS: dict[Length, float] = {"day": 92, "week": 2 * 366, "month": np.inf}


def length_for(span: Span, up_to_days: Mapping[Length, float]) -> Length:
    days = (span[1] - span[0]) / np.timedelta64(1, "D")
    return next(length for length, most in up_to_days.items() if days <= most)


def periods_of(times: Array, span: Span, up_to_days: Mapping[Length, float]) -> tuple[Length, GroupCodes]:
    """A period's key is its first day. The rows without a time come first, under an empty key."""
    length = length_for(span, up_to_days)
    starts = np.unique(period_starts(np.arange(span[0].astype("M8[D]"), span[1].astype("M8[D]") + 1), length))
    later = np.searchsorted(starts.astype(times.dtype).view(np.int64), times.view(np.int64), "right")  # NaT is least
    return length, GroupCodes(later, ("", *map(str, starts)))


def period_starts(days: Array, length: Length) -> Array:
    """
    >>> [str(period_starts(np.datetime64("2025-08-14"), length)) for length in ("week", "quarter")]
    ['2025-08-11', '2025-07-01']
    """
    if length == "week":
        return np.asarray(days - (days.astype(int) + 3) % 7)  # 1970 began on a Thursday
    starts = days.astype({"day": "M8[D]", "year": "M8[Y]"}.get(length, "M8[M]"))
    return np.asarray(starts - starts.astype(int) % (3 if length == "quarter" else 1)).astype("M8[D]")
