"""One measure's sums for each day, which a run keeps so that later reviews can add them to their own."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import ClassVar, NamedTuple, Self

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.core.packed import Packed
from decision_lib.core.value import Stored, Value

DAY = 86_400_000_000  # times are microseconds since 1970, in UTC
PANELS = 20  # a subject's hash puts it in one for good, so panels differ as subjects do, and no subject is stored
SAME_ROWS = 0.05  # the share by which two exports of one log may differ


class Moments(NamedTuple):
    """Over rows with a weight w and a weighted value s: `wws` is Σw²s. The last four are those of `UnseenSums`."""

    n: Floats
    w: Floats
    s: Floats
    ww: Floats
    ws: Floats
    ss: Floats
    www: Floats
    wws: Floats
    wss: Floats
    sss: Floats
    fewer_hits: Floats
    more_hits: Floats
    fewer_misses: Floats
    more_misses: Floats

    def squares(self, mean: Floats) -> Floats:
        """Return Σ(s − mean · w)²."""
        return np.asarray(np.maximum(self.ss - 2 * mean * self.ws + mean**2 * self.ww, 0))

    def cubes(self, mean: Floats) -> Floats:
        return np.asarray(self.sss - 3 * mean * self.wss + 3 * mean**2 * self.wws - mean**3 * self.www)


class Day(Value):
    """The rows of one day that one review saw, from the time of the `first` to that of the `last`."""

    first: int
    last: int
    rows: int
    waiting: int
    """Those that still lack an outcome."""
    extremes: tuple[float, float, float, float]
    groups: tuple[str, ...]
    sums: Packed
    """`Moments`, by group."""
    panels: Packed | None = None
    """Where rows have subjects: w and s, by panel and group."""

    @property
    def date(self) -> date:
        return date(1970, 1, 1) + timedelta(self.first // DAY)

    def overlaps(self, other: "Day") -> bool:
        return self.first <= other.last and other.first <= self.last


class ReviewDays(Stored):
    """A run's `days.json`."""

    NOUN: ClassVar[str] = "file of sums by day"

    until: date
    """The day on which its window ends."""
    source: str
    """The hash of its path or query."""
    series: dict[str, tuple[Day, ...]]
    """By the hash of all that gives a measure its meaning. The days are in order."""


class DaySeries:
    """All that reviews saw of one measure. It keeps days whose times do not overlap, so no row is in two of them."""

    def __init__(self, reviews: Iterable[Sequence[Day]]) -> None:
        self._by_date: dict[date, list[Day]] = {}
        self.start = date.min  # of the latest window
        for days in filter(None, reviews):
            self._add(days)

    @classmethod
    def up_to(cls, own: ReviewDays, earlier: Sequence[ReviewDays], key: str) -> Self:
        """A look back knows no later day.

        Each week's export may have a name of its own. But a table that disagrees with this one is of other rows.
        """

        def days(review: ReviewDays) -> list[Day]:
            return [day for day in review.series.get(key, ()) if review.until <= own.until or day.date < own.until]

        same = [*(days(review) for review in earlier if review.source == own.source), own.series[key]]
        others = (days(review) for review in earlier if review.source != own.source)
        return cls([*filter(cls(same).agrees_with, others), *same])

    def agrees_with(self, days: Sequence[Day]) -> bool:
        """Return whether both have about as many rows on the days that they share. A window cuts its first and last."""
        first, last = min(self._by_date), max(self._by_date)
        shared = [day for day in days[1:-1] if first < day.date < last]
        own = [sum(each.rows for each in self._by_date.get(day.date, ())) for day in shared]
        return sum(abs(n - day.rows) for n, day in zip(own, shared, strict=True) if n) <= SAME_ROWS * sum(own)

    def _add(self, days: Sequence[Day]) -> None:
        """Take in a later run. Its days replace earlier ones, unless it sees only part of one, or fewer outcomes."""
        self.start = max(self.start, days[0].date)
        for day in days:
            kept = self._by_date.setdefault(day.date, [])
            rivals = [other for other in kept if other.overlaps(day)]
            rows, waiting = sum(rival.rows for rival in rivals), sum(rival.waiting for rival in rivals)
            sees_all = all(days[0].first <= rival.first and rival.last <= days[-1].last for rival in rivals)
            if day.rows - day.waiting >= rows - waiting or (sees_all and day.waiting <= waiting):
                kept[:] = [*(other for other in kept if not other.overlaps(day)), day]

    @property
    def days(self) -> list[Day]:
        return sorted((day for kept in self._by_date.values() for day in kept), key=lambda day: day.first)
