"""The audited policy's figures by period."""

from __future__ import annotations

from typing import Literal, TypeAlias

import numpy as np

from decision_lib.arrays import Array
from decision_lib.evidence.scene import Scene
from decision_lib.evidence.survey import Survey
from decision_lib.record.figures import Period
from decision_lib.record.model import Trend
from decision_lib.rows.groups import Cells
from decision_lib.tally.accumulator import Accumulator
from decision_lib.tally.breakdown import Breakdown
from decision_lib.tally.table import under

Length: TypeAlias = Literal["day", "week", "month", "quarter", "year"]
_UP_TO_DAYS: dict[Length, float] = {"day": 31, "week": 26 * 7, "month": 3 * 366, "quarter": 10 * 366, "year": np.inf}


class Periods(Accumulator):
    def __init__(self) -> None:
        self._breakdown = Breakdown()

    def add(self, scene: Scene) -> None:
        if (span := scene.survey.span) is None:
            return
        times, length = scene.rows.batch.times[str(scene.plan.spec.columns.time)], _length(span)
        starts = np.unique(period_starts(np.arange(span[0].astype("M8[D]"), span[1].astype("M8[D]") + 1), length))
        later = np.searchsorted(
            starts.astype(times.dtype).view(np.int64), times.view(np.int64), "right"
        )  # NaT is least
        measures = under("figures", scene.figures(scene.audited) | scene.flagged) | scene.yardstick
        self._breakdown.add(Cells(later, ("", *map(str, starts))), measures, scene.rows)

    def result(self, survey: Survey) -> Trend | None:
        if survey.span is None:
            return None
        table = self._breakdown.result()
        figures = dict(zip(table.keys, table.under("figures").figures(table.means.get("yardstick")), strict=True))
        undated = figures.pop("", {"rows": 0})["rows"]
        periods = tuple(Period(start=start, **fields) for start, fields in figures.items())
        return Trend(period=_length(survey.span), periods=periods, undated_rows=undated)


def _length(span: tuple[np.datetime64, np.datetime64]) -> Length:
    days = (span[1] - span[0]) / np.timedelta64(1, "D")
    return next(length for length, most in _UP_TO_DAYS.items() if days <= most)


def period_starts(days: Array, length: Length) -> Array:
    """
    >>> [str(period_starts(np.datetime64("2025-08-14"), length)) for length in ("week", "quarter")]
    ['2025-08-11', '2025-07-01']
    """
    if length == "week":
        return np.asarray(days - (days.astype(int) + 3) % 7)  # 1970 began on a Thursday
    starts = days.astype({"day": "M8[D]", "year": "M8[Y]"}.get(length, "M8[M]"))
    return np.asarray(starts - starts.astype(int) % (3 if length == "quarter" else 1)).astype("M8[D]")
