"""The audited policy's figures by period."""

import numpy as np

from decision_lib.evaluation.batch import BatchEvaluation, Topic
from decision_lib.evaluation.periods import TREND, Length, Span, length_for, periods_of
from decision_lib.record.figures import Period
from decision_lib.record.model import Trend
from decision_lib.stats.breakdown import Breakdown
from decision_lib.stats.group_means import under
from decision_lib.stats.measure import Measured
from decision_lib.tables.groups import GroupCodes


class Periods(Topic[Trend | None]):
    def start(self) -> None:
        self._breakdown = Breakdown()

    def add(self, batch: BatchEvaluation) -> None:
        if (periods := trend_periods(batch)) is None:
            return
        measures = under("figures", batch.figures(batch.audited) | batch.flagged) | batch.yardstick
        self._breakdown.add(Measured(batch.rows, measures, periods))

    def result(self) -> Trend | None:
        if (span := self.overview.span) is None:
            return None
        table = self._breakdown.result()
        figures = dict(zip(table.keys, table.under("figures").figures(table.means.get("yardstick")), strict=True))
        undated = figures.pop("", {"rows": 0})["rows"]
        periods = tuple(Period(start=start, **fields) for start, fields in figures.items())
        return Trend(period=_length(span), periods=periods, undated_rows=undated)


def trend_periods(batch: BatchEvaluation) -> GroupCodes | None:
    if (span := batch.overview.span) is None:
        return None
    return periods_of(batch.rows.batch.times[str(batch.plan.spec.columns.time)], span, _length(span))


def _length(span: Span) -> Length:
    return length_for((span[1] - span[0]) / np.timedelta64(1, "D"), TREND)
