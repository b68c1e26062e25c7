"""Lengths of time, and the span of time that a window means."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from decision_lib.core.errors import InputError
from decision_lib.core.prose import quoted
from decision_lib.core.said import tr
from decision_lib.spec.data import Window

_DURATION = re.compile(r"(\d+(?:\.\d+)?) *(minute|min|hour|h|day|d|week|w)s?")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
_LONGEST_DAYS = 36_500
_CALENDAR_MONTHS = {"month": 1, "quarter": 3}


class EmptyWindow(InputError):
    """No row lies in the source's window."""


def parse_duration(text: str) -> timedelta:
    """Return a length of time.

    >>> parse_duration("2 weeks").days
    14
    """
    found = _DURATION.fullmatch(text.strip().lower())
    if not found:
        raise InputError(
            f"{quoted(text)} is not a length of time. Write one such as `12 hours`, `30 days` or `2 weeks`."
        )
    count, unit = float(found[1]), _UNITS[found[2][0]]
    if count > timedelta(_LONGEST_DAYS) / unit:
        raise InputError(f"{quoted(text)} is too long: a length of time may be up to {_LONGEST_DAYS:,} days.")
    return count * unit


@dataclass(frozen=True)
class Span:
    """From `start` up to, and not including, `end`; both in UTC without a zone."""

    start: datetime
    end: datetime

    @property
    def words(self) -> str:
        start, end = (f"{edge:%Y-%m-%d %H:%M:%S}" for edge in (self.start, self.end))
        return tr("from {start} to before {end} UTC", start=start, end=end)

    def __str__(self) -> str:
        return self.words


def span_of(window: Window, as_of: datetime) -> Span:
    """Return the span of a window. The calendar of `as_of`'s own zone says which month is the last complete one."""
    lag = parse_duration(window.lag) if window.lag else timedelta()
    if months := _CALENDAR_MONTHS.get(window.last.strip().lower()):
        moment = as_of - lag
        end = (12 * moment.year + moment.month - 1) // months * months
        return Span(_first_day(end - months), _first_day(end))
    moment = in_utc(as_of) - lag
    return Span(moment - parse_duration(window.last), moment)


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _first_day(months: int) -> datetime:
    return datetime(months // 12, months % 12 + 1, 1)
