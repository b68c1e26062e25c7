"""Days, moments and periods as a reader sees them. All are in UTC."""

import math
from datetime import UTC, date, datetime

from decision_lib.core.language import spoken
from decision_lib.core.said import tr


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time


def day(time: date | str) -> str:
    """Text is in ISO's form, as a record holds it."""
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return spoken().day(_in_utc(time).date() if isinstance(time, datetime) else time)


def moment(time: datetime) -> str:
    return f"{day(time)} {_in_utc(time):%H:%M} UTC"


def epoch_day(days: float | None) -> str:
    """Write the date that is so many days after the start of 1970, within the calendar's years 1 to 9999.

    >>> epoch_day(20089.75), epoch_day(-0.5), epoch_day(1e9)
    ('2025-01-01', '1969-12-31', '9999-12-31')
    """
    ordinal = date(1970, 1, 1).toordinal() + math.floor(days or 0)
    return "" if days is None else day(date.fromordinal(min(max(ordinal, 1), date.max.toordinal())))


def period(key: str) -> str:
    names = {"day": tr("day"), "week": tr("week"), "month": tr("month"), "quarter": tr("quarter"), "year": tr("year")}
    return names[key]


def periods(key: str) -> str:
    names = {
        "day": tr("days"),
        "week": tr("weeks"),
        "month": tr("months"),
        "quarter": tr("quarters"),
        "year": tr("years"),
    }
    return names[key]
