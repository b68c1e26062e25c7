"""The days of one series, laid out by week."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import reduce
from itertools import compress, groupby
from typing import NamedTuple, Self, TypeVar

import numpy as np

from decision_lib.core.arrays import Floats
from decision_lib.methods.running.days import PANELS, Day, Moments
from decision_lib.stats.unseen import Extremes

Key = TypeVar("Key", str, date)

ARRIVED = 0.97  # of the share of outcomes that other weeks reach


def monday_of(day: date) -> date:
    return day - timedelta(day.weekday())


def widest(extremes: Iterable[tuple[float, float, float, float]]) -> Extremes:
    return reduce(Extremes.widened, (Extremes(*each) for each in set(extremes)))


class Parts(NamedTuple):
    """Weights and weighted values, by cluster, week and group."""

    w: Floats
    s: Floats


@dataclass(frozen=True)
class Weeks:
    mondays: list[date]
    groups: list[str]
    sums: Moments  # by week and group
    weekdays: Parts
    panels: Parts  # of subjects; empty where rows have none
    extremes: Extremes

    @classmethod
    def of(cls, days: Sequence[Day]) -> Self:
        weeks = _places(monday_of(day.date) for day in days)
        groups = _places(key for day in days for key in day.groups)
        sums, weekdays, panels = (
            np.zeros((*shape, len(weeks), len(groups))) for shape in ((len(Moments._fields),), (2, 7), (2, PANELS))
        )
        for day in days:
            week, cells, own = weeks[monday_of(day.date)], [groups[key] for key in day.groups], day.sums.unpack()
            sums[:, week, cells] += own
            weekdays[:, day.date.weekday(), week, cells] += Moments(*own).w, Moments(*own).s
            if day.panels:
                panels[:, :, week, cells] += day.panels.unpack()
        extremes = widest(day.extremes for day in days)
        return cls(list(weeks), list(groups), Moments(*sums), Parts(*weekdays), Parts(*panels), extremes)


def _places(keys: Iterable[Key]) -> dict[Key, int]:
    return {key: place for place, key in enumerate(sorted(set(keys)))}


def with_outcomes(days: Sequence[Day], window_start: date) -> list[Day]:
    """Leave out the weeks that lack outcomes which others have, and that a later review may yet complete.

    Events are often known before their absence is, so such a week would mislead. The days are in order.
    """
    weeks = [list(week) for _, week in groupby(days, lambda day: monday_of(day.date))]
    if not weeks:
        return []
    rows, waiting = np.array([np.sum([(day.rows, day.waiting) for day in week], axis=0) for week in weeks]).T
    share, overall = 1 - waiting / rows, 1 - waiting.sum() / rows.sum()
    noise = 2 * np.sqrt(overall * (1 - overall) / rows)
    complete = share + noise >= ARRIVED * np.max(share - noise)
    closed = np.array([week[0].date < monday_of(window_start) for week in weeks])
    return [day for week in compress(weeks, (complete | closed) & (share > 0)) for day in week]
